#pragma once

#include <cstdint>
#include <utility>

#include "rekeysim/core/host.h"
#include "rekeysim/core/ipsec/ipsec.h"

namespace rekeysim::embedded {

inline constexpr int udpHeaderBytes = 8;

/// Sequence numbers count from 0 in 64 bits, so they never wrap.
struct TcpHeader {
    std::int64_t sequence = 0;
    std::int64_t acknowledged = 0;
    int window = 0;
    /// The option that a SYN carries.
    int mss = 0;
    bool syn = false;
    bool ack = false;
    bool rst = false;

    int bytes() const { return syn ? 24 : 20; }
};

/// An IPv4 packet.
struct Packet {
    core::Flow flow;
    /// The length of the TCP segment or UDP datagram.
    int transportBytes = 0;
    bool isProtected = false;
    core::Envelope envelope;
    TcpHeader tcp;
    /// Empty for the traffic sources, whose payload is only a length.
    core::Bytes payload;

    int bytes() const { return core::ipv4HeaderBytes + (isProtected ? envelope.bytes : transportBytes); }
    /// Whether it is a data packet that the packet ledger follows.
    bool measuredBy(const core::Metrics& metrics) const {
        return envelope.isData && metrics.measures(envelope.sentAt);
    }
};

inline Packet tcpSegment(const core::Flow& flow, const TcpHeader& header, core::Bytes payload) {
    Packet packet;
    packet.flow = flow;
    packet.transportBytes = header.bytes() + static_cast<int>(payload.size());
    packet.tcp = header;
    packet.payload = std::move(payload);
    return packet;
}

/// Where a layer hands its packets.
class PacketSink {
  public:
    virtual ~PacketSink() = default;
    virtual void take(Packet&& packet) = 0;
};

}  // namespace rekeysim::embedded
