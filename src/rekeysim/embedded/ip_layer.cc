#include "rekeysim/embedded/ip_layer.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "rekeysim/embedded/packet_bytes.h"

namespace rekeysim::embedded {

IpLayer::IpLayer(Scheduler& scheduler, core::Address address, core::Ipsec* ipsec, const Module& ppp,
                 PacketSink& link, Digest& digest)
    : scheduler_(scheduler),
      ipsec_(ipsec),
      outside_(ppp, link),
      digest_(digest),
      own_(address),
      processedAlarm_(scheduler, [this] { processed(); }),
      loopAlarm_(scheduler, [this] { loopBack(); }) {}

void IpLayer::connect(PacketSink& udp, PacketSink& tcp, PacketSink* icmp) {
    udp_ = &udp;
    tcp_ = &tcp;
    icmp_ = icmp;
}

void IpLayer::addHost(core::Address host, const Module& ppp, PacketSink& link) {
    inside_.try_emplace(host, ppp, link);
}

void IpLayer::addSideLink(core::Address own, std::unordered_set<core::Address> destinations,
                          const Module& ppp, PacketSink& link) {
    side_.emplace(SideLink{own, std::move(destinations), {ppp, link}});
}

Interface* IpLayer::insideLinkFor(const Packet& packet) {
    const auto host = inside_.find(packet.flow.destination.address);
    return host == inside_.end() ? nullptr : &host->second;
}

Interface* IpLayer::sideLinkFor(const Packet& packet) {
    return side_->destinations.count(packet.flow.destination.address) != 0 ? &side_->interface : nullptr;
}

Interface& IpLayer::wayOut(const Packet& packet) {
    Interface* side = side_ ? sideLinkFor(packet) : nullptr;
    return side == nullptr ? outside_ : *side;
}

void IpLayer::take(Packet&& packet) {
    packet.inner.identification = ++lastIdentification_;
    if (packet.flow.source.address == anyAddress) {
        packet.flow.source.address = side_ && sideLinkFor(packet) != nullptr ? side_->own : own_;
    }
    if (isOwn(packet)) {
        loop(std::move(packet));
    } else {
        route(std::move(packet));
    }
}

// In an event of its own, as a socket's listener may not be called from inside `send`.
void IpLayer::loop(Packet&& packet) {
    looped_.push_back(std::move(packet));
    loopAlarm_.startAt(scheduler_.now());
}

void IpLayer::loopBack() {
    for (Packet& packet : std::exchange(looped_, {})) {
        accept(std::move(packet));
    }
}

void IpLayer::route(Packet&& packet) {
    if (Interface* host = inside_.empty() ? nullptr : insideLinkFor(packet)) {
        host->take(std::move(packet));
    } else if (ipsec_ == nullptr) {
        wayOut(packet).take(std::move(packet));
    } else {
        sendOutside(std::move(packet));
    }
}

void IpLayer::sendOutside(Packet&& packet) {
    const Time now = scheduler_.now();
    Interface& way = wayOut(packet);
    const core::Verdict departure =
        ipsec_->depart(now, packet.visibleFlow(), packet.plainBytes(), way.mtu(), packet.envelope);
    if (departure.action == core::Verdict::Action::drop) {
        return;
    }
    if (ipsec_->hasRealCrypto()) {
        putOnWire(departure, packet);
    }
    packet.isProtected = departure.action == core::Verdict::Action::sendProtected;
    if (&way != &outside_ && packet.isProtected) {
        throw std::runtime_error(
            "A packet for the server entered a tunnel, and the server has no IPsec. "
            R"(Start ipsec.policies with "BYPASS remote=server".)");
    }
    if (departure.readyAt == now) {
        way.take(std::move(packet));
    } else {
        process(departure.readyAt, Next::leave, std::move(packet));
    }
}

void IpLayer::putOnWire(core::Verdict verdict, Packet& packet) {
    ipsec_->putOnWire(scheduler_.now(), packet.visibleFlow(), verdict, packet.envelope, bytesOf(packet));
}

void IpLayer::receive(Packet&& packet) {
    const Time now = scheduler_.now();
    const core::MaybeTime readyAt = packet.isProtected || ipsec_ == nullptr ? now : ipsec_->admitPlain(now);
    if (readyAt == now) {
        check(std::move(packet));
    } else if (readyAt) {
        process(*readyAt, Next::check, std::move(packet));
    }
}

void IpLayer::check(Packet&& packet) {
    // A policy sees whole packets where they end, and fragments where they pass through.
    if (!packet.isProtected && isOwn(packet) && !isWhole(packet)) {
        return;
    }
    const Time now = scheduler_.now();
    core::MaybeTime readyAt;
    if (packet.isProtected) {
        readyAt = ipsec_->receiveProtected(now, packet.visibleFlow(), packet.envelope);
    } else if (ipsec_ == nullptr || ipsec_->receivePlain(now, packet.visibleFlow())) {
        readyAt = now;
    }
    digest_.add(now.count());
    digest_.add((std::uint64_t{packet.envelope.spi} << 32U) | (packet.bytes() * 2U) | (readyAt ? 1U : 0U));
    if (!isOwn(packet) && insideLinkFor(packet) == nullptr) {
        return;  // no node has this address
    }
    if (readyAt == now) {
        accept(std::move(packet));
    } else if (readyAt) {
        process(*readyAt, Next::accept, std::move(packet));
    }
}

void IpLayer::accept(Packet&& packet) {
    if (!isOwn(packet)) {
        forward(std::move(packet));
    } else if (isWhole(packet)) {
        const core::IpProtocol protocol = packet.flow.protocol;
        PacketSink* transport = protocol == core::IpProtocol::tcp ? tcp_ : udp_;
        (protocol == core::IpProtocol::icmp ? icmp_ : transport)->take(std::move(packet));
    }
}

void IpLayer::forward(Packet&& packet) {
    if (ipsec_ == nullptr || ipsec_->mayForward(scheduler_.now(), packet.visibleFlow())) {
        packet.isProtected = false;
        packet.envelope = {};
        route(std::move(packet));
    }
}

bool IpLayer::completes(Packet& packet) {
    const Fragment fragment = std::exchange(packet.inner, {});
    return reassembly_.completes(scheduler_.now(), packet.flow.source.address, fragment.identification,
                                 fragment.bytes, packet.transportBytes);
}

void IpLayer::process(Time readyAt, Next next, Packet&& packet) {
    if (inProcess_.empty()) {
        processedAlarm_.startAt(readyAt);
    }
    inProcess_.push_back({readyAt, next, std::move(packet)});
}

void IpLayer::processed() {
    InProcess done = std::move(inProcess_.front());
    inProcess_.pop_front();
    if (!inProcess_.empty()) {
        processedAlarm_.startAt(inProcess_.front().readyAt);
    }
    if (done.next == Next::leave) {
        wayOut(done.packet).take(std::move(done.packet));
    } else if (done.next == Next::check) {
        check(std::move(done.packet));
    } else {
        accept(std::move(done.packet));
    }
}

core::InFlight IpLayer::inFlight(const core::Metrics& metrics) const {
    core::InFlight count;
    for (const InProcess& waiting : inProcess_) {
        if (waiting.next == Next::leave && waiting.packet.measuredBy(metrics)) {
            count.add(waiting.packet.envelope.direction);
        }
    }
    return count;
}

}  // namespace rekeysim::embedded
