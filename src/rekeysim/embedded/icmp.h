#pragma once

#include <utility>

#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/embedded/packet.h"
#include "rekeysim/embedded/packet_bytes.h"
#include "rekeysim/embedded/scheduler.h"

namespace rekeysim::embedded {

/// Tells the source of a packet that its fragments did not all come. It quotes the start of the first.
inline Packet timeExceeded(const Packet& firstFragment) {
    constexpr int quotedBytes = core::ipv4HeaderBytes + 8;
    Packet packet;
    packet.flow = {{anyAddress, 0}, {firstFragment.flow.source.address, 0}, core::IpProtocol::icmp};
    packet.transportBytes = icmpHeaderBytes + quotedBytes;
    packet.icmpType = IcmpType::timeExceeded;
    packet.payload = bytesOf(firstFragment);
    packet.payload.resize(quotedBytes);
    return packet;
}

/// ICMP's echo (RFC 792) for one host. `take` is for messages that arrive. No application heeds errors.
class Icmp : public PacketSink {
  public:
    Icmp(const Scheduler& clock, core::Metrics& metrics, PacketSink& ip)
        : clock_(clock), metrics_(metrics), ip_(ip) {}

    void ping(core::Address destination, int payloadBytes) {
        metrics_.pingSent(clock_.now());
        send(anyAddress, destination, icmpHeaderBytes + payloadBytes, clock_.now(), ++lastNumber_,
             IcmpType::echoRequest);
    }

    void take(Packet&& packet) override {
        if (packet.icmpType == IcmpType::echoReply) {
            metrics_.pingAnswered(packet.pingSentAt, clock_.now());
        } else if (packet.icmpType == IcmpType::echoRequest) {
            send(packet.flow.destination.address, packet.flow.source.address, packet.transportBytes,
                 packet.pingSentAt, packet.pingNumber, IcmpType::echoReply);
        }
    }

  private:
    void send(core::Address source, core::Address destination, int bytes, Time pingSentAt,
              std::uint32_t number, IcmpType type) {
        Packet packet;
        packet.flow = {{source, 0}, {destination, 0}, core::IpProtocol::icmp};
        packet.transportBytes = bytes;
        packet.icmpType = type;
        packet.pingSentAt = pingSentAt;
        packet.pingNumber = number;
        ip_.take(std::move(packet));
    }

    const Scheduler& clock_;
    core::Metrics& metrics_;
    PacketSink& ip_;
    std::uint32_t lastNumber_ = 0;
};

}  // namespace rekeysim::embedded
