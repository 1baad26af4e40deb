#pragma once

#include <cstdint>
#include <utility>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/transport/tcp/header.h"

namespace rekeysim::embedded {

inline constexpr int udpHeaderBytes = 8;
inline constexpr int icmpHeaderBytes = 8;

/// RFC 792.
enum class IcmpType : std::uint8_t { echoReply = 0, echoRequest = 8, timeExceeded = 11 };

/// As a source address, it leaves the choice to IP, which takes that of the outgoing link.
inline constexpr core::Address anyAddress = 0;

using TcpHeader = core::tcp::Header;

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
    /// INET's default, and that of a tunnel's outer header.
    static constexpr std::uint8_t firstTimeToLive = 32;
    static constexpr std::uint8_t firstOuterTimeToLive = 64;

    core::Flow flow;
    /// The length of the TCP segment, UDP datagram or ICMP message.
    int transportBytes = 0;
    bool isProtected = false;
    IcmpType icmpType = IcmpType::echoRequest;
    std::uint8_t timeToLive = firstTimeToLive;
    std::uint8_t outerTimeToLive = firstOuterTimeToLive;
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
    bool isTunnelled() const { return isProtected && envelope.tunnelled(); }
    /// That of the outermost header.
    core::Address destination() const {
        return isTunnelled() ? envelope.outerDestination : flow.destination.address;
    }
    /// What a policy sees at a node that cannot look inside.
    core::Flow outerFlow() const {
        const core::Address source = isTunnelled() ? envelope.outerSource : flow.source.address;
        return isProtected ? core::Flow{{source, 0}, {destination(), 0}, envelope.protocol, outer.isLater()}
                           : visibleFlow();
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
