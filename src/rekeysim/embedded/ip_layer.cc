#include "rekeysim/embedded/ip_layer.h"

#include <algorithm>
#include <string>
#include <utility>

namespace rekeysim::embedded {

IpLayer::IpLayer(Scheduler& scheduler, core::Ipsec& ipsec, const Module& ppp, PacketSink& link,
                 Digest& digest)
    : scheduler_(scheduler),
      ipsec_(ipsec),
      ppp_(ppp),
      mtu_(static_cast<int>(ppp.integer("mtu"))),
      link_(link),
      digest_(digest),
      processedAlarm_(scheduler, [this] { processed(); }) {}

void IpLayer::connect(PacketSink& udp, PacketSink& tcp) {
    udp_ = &udp;
    tcp_ = &tcp;
}

std::string IpLayer::tooLong(int packetBytes) const {
    return "a packet of " + std::to_string(packetBytes) + " B exceeds the MTU of " + std::to_string(mtu_) +
           " B, and the embedded engine does not fragment. Send less, raise the MTU, or use --engine inet.";
}

void IpLayer::take(Packet&& packet) {
    const core::Departure departure = ipsec_.send(scheduler_.now(), packet.flow, packet.transportBytes);
    if (departure.action == core::Departure::Action::drop) {
        return;
    }
    packet.isProtected = departure.action == core::Departure::Action::sendProtected;
    packet.envelope = departure.envelope;
    if (!fits(packet.bytes())) {
        ppp_.reject("mtu", tooLong(packet.bytes()));
    }
    release(departure.readyAt, link_, std::move(packet));
}

void IpLayer::receive(Packet&& packet) {
    const Time now = scheduler_.now();
    std::optional<Time> readyAt;
    if (packet.isProtected) {
        readyAt = ipsec_.receiveProtected(now, packet.flow, packet.envelope);
    } else if (ipsec_.receivePlain(now, packet.flow)) {
        readyAt = now;
    }
    digest_.add(now.count());
    digest_.add((std::uint64_t{packet.envelope.spi} << 32U) | (packet.bytes() * 2U) | (readyAt ? 1U : 0U));
    if (readyAt) {
        release(*readyAt, packet.flow.protocol == core::IpProtocol::tcp ? *tcp_ : *udp_, std::move(packet));
    }
}

void IpLayer::release(Time readyAt, PacketSink& next, Packet&& packet) {
    if (readyAt == scheduler_.now()) {
        next.take(std::move(packet));
        return;
    }
    if (inProcess_.empty()) {
        processedAlarm_.startAt(readyAt);
    }
    inProcess_.push_back({readyAt, &next, std::move(packet)});
}

void IpLayer::processed() {
    InProcess done = std::move(inProcess_.front());
    inProcess_.pop_front();
    if (!inProcess_.empty()) {
        processedAlarm_.startAt(inProcess_.front().readyAt);
    }
    done.next->take(std::move(done.packet));
}

std::int64_t IpLayer::inFlight(const core::Metrics& metrics) const {
    return std::count_if(inProcess_.begin(), inProcess_.end(), [&](const InProcess& waiting) {
        return waiting.next == &link_ && waiting.packet.measuredBy(metrics);
    });
}

}  // namespace rekeysim::embedded
