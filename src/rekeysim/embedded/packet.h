#pragma once

#include <cstdint>
#include <utility>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/ipsec.h"

namespace rekeysim::embedded {

inline constexpr int udpHeaderBytes = 8;
inline constexpr int icmpHeaderBytes = 8;

/// As a source address, it leaves the choice to IP, which takes that of the outgoing link.
inline constexpr core::Address anyAddress = 0;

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

/// What an IP header says of fragmentation.
struct Fragment {
    std::uint32_t identification = 0;
    /// The length without the IP header, or 0 for a whole packet.
    std::uint16_t bytes = 0;
    std::uint16_t offset = 0;

    bool isLater() const { return offset != 0; }
    bool isCut() const { return bytes != 0; }
};

/// An IPv4 packet. A fragment is a copy of the whole that takes less room on a link.
struct Packet {
    core::Flow flow;
    /// The length of the TCP segment, UDP datagram or ICMP message.
    int transportBytes = 0;
    bool isProtected = false;
    bool isEchoReply = false;
    /// Fragmentation before protection, or without it, and after protection.
    Fragment inner;
    Fragment outer;
    core::Envelope envelope;
    core::Time pingSentAt{0};
    std::uint32_t pingNumber = 0;
    TcpHeader tcp;
    /// Empty for the traffic sources, whose payload is only a length.
    core::Bytes payload;

    /// What follows the IP header when the packet is not protected.
    int plainBytes() const { return inner.isCut() ? inner.bytes : transportBytes; }
    int bytes() const {
        const int protectedBytes = outer.isCut() ? outer.bytes : envelope.bytes;
        return core::ipv4HeaderBytes + (isProtected ? protectedBytes : plainBytes());
    }
    /// What a policy sees. Only the first fragment has the ports.
    core::Flow visibleFlow() const {
        return inner.isLater()
                   ? core::Flow{{flow.source.address, 0}, {flow.destination.address, 0}, flow.protocol, true}
                   : flow;
    }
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
