#pragma once

#include <utility>

#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/embedded/packet.h"
#include "rekeysim/embedded/scheduler.h"

namespace rekeysim::embedded {

/// ICMP's echo (RFC 792) for one host. `take` is for messages that arrive.
class Icmp : public PacketSink {
  public:
    Icmp(const Scheduler& clock, core::Metrics& metrics, PacketSink& ip)
        : clock_(clock), metrics_(metrics), ip_(ip) {}

    void ping(core::Address destination, int payloadBytes) {
        metrics_.pingSent(clock_.now());
        send(anyAddress, destination, icmpHeaderBytes + payloadBytes, clock_.now(), ++lastNumber_, false);
    }

    void take(Packet&& packet) override {
        if (packet.isEchoReply) {
            metrics_.pingAnswered(packet.pingSentAt, clock_.now());
        } else {
            send(packet.flow.destination.address, packet.flow.source.address, packet.transportBytes,
                 packet.pingSentAt, packet.pingNumber, true);
        }
    }

  private:
    void send(core::Address source, core::Address destination, int bytes, Time pingSentAt,
              std::uint32_t number, bool isReply) {
        Packet packet;
        packet.flow = {{source, 0}, {destination, 0}, core::IpProtocol::icmp};
        packet.transportBytes = bytes;
        packet.isEchoReply = isReply;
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
