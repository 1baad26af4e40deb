#include "rekeysim/embedded/packet_bytes.h"

#include "rekeysim/core/ipsec/wire/ip_packet.h"

namespace rekeysim::embedded {
namespace {

using core::wire::append;

core::Bytes transportMessage(const Packet& packet) {
    core::Bytes bytes;
    if (packet.flow.protocol == core::IpProtocol::icmp) {
        // RFC 792: type, code and checksum, and then identifier and sequence number.
        append(bytes, static_cast<std::uint32_t>(packet.icmpType) << 24U);
        append(bytes, packet.pingNumber);
    } else {
        append(bytes, packet.flow.source.port);
        append(bytes, packet.flow.destination.port);
        if (packet.flow.protocol == core::IpProtocol::tcp) {
            append(bytes, core::tcp::bytesAfterPorts(packet.tcp));
        } else {
            append(bytes, static_cast<std::uint16_t>(packet.transportBytes));  // RFC 768
            append(bytes, std::uint16_t{0});
        }
    }
    append(bytes, packet.payload);
    bytes.resize(packet.transportBytes, core::wire::filler);
    return bytes;
}

}  // namespace

core::Bytes bytesOf(const Packet& packet) {
    const Fragment& part = packet.inner;
    core::wire::IpHeader header{packet.flow.source.address, packet.flow.destination.address,
                                packet.flow.protocol, static_cast<std::uint16_t>(part.identification)};
    core::Bytes whole = core::wire::ipPacket(header, transportMessage(packet));
    if (!part.isCut()) {
        return whole;
    }
    core::wire::setTransportChecksum(whole);
    const bool isLast = part.offset + part.bytes == packet.transportBytes;
    header.fragment =
        static_cast<std::uint16_t>((part.offset / 8) + (isLast ? 0 : core::wire::moreFragments));
    const auto start = whole.begin() + core::ipv4HeaderBytes + part.offset;
    return core::wire::ipPacket(header, {start, start + part.bytes});
}

}  // namespace rekeysim::embedded
