#include "rekeysim/core/ipsec/wire/ip_packet.h"

#include <optional>
#include <stdexcept>
#include <string>

namespace rekeysim::core::wire {
namespace {

std::optional<std::size_t> checksumOffset(IpProtocol protocol) {
    switch (protocol) {
        case IpProtocol::icmp:
            return 2;  // RFC 792
        case IpProtocol::udp:
            return 6;  // RFC 768
        case IpProtocol::tcp:
            return 16;  // RFC 9293 section 3.1
        default:
            return std::nullopt;
    }
}

}  // namespace

Bytes ipPacket(const IpHeader& header, const Bytes& payload) {
    const std::size_t length = ipv4HeaderBytes + payload.size();
    if (length > 0xffff) {
        throw std::runtime_error("A packet of " + std::to_string(length) +
                                 " B does not fit IPv4's length field. Send shorter messages.");
    }
    Bytes packet{0x45, header.typeOfService};
    packet.reserve(length);
    append(packet, static_cast<std::uint16_t>(length));
    append(packet, header.identification);
    append(packet, header.fragment);
    append(packet, header.timeToLive);
    append(packet, static_cast<std::uint8_t>(header.protocol));
    append(packet, std::uint16_t{0});
    append(packet, header.source);
    append(packet, header.destination);
    writeBigEndian(internetChecksum(packet), &packet[10]);
    append(packet, payload);
    return packet;
}

IpHeader headerOf(const Bytes& packet) {
    if (packet.size() < ipv4HeaderBytes) {
        throw std::logic_error("An engine gave a packet without its IP header");
    }
    return {readBigEndian<Address>(&packet[12]),
            readBigEndian<Address>(&packet[16]),
            static_cast<IpProtocol>(packet[9]),
            readBigEndian<std::uint16_t>(&packet[4]),
            readBigEndian<std::uint16_t>(&packet[6]),
            packet[8],
            packet[1]};
}

std::uint16_t internetChecksum(const Bytes& bytes) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        sum += std::uint64_t{bytes[i]} << (i % 2 == 0 ? 8U : 0U);
    }
    while (sum > 0xffff) {
        sum = (sum & 0xffffU) + (sum >> 16U);
    }
    return static_cast<std::uint16_t>(~sum);
}

void setTransportChecksum(Bytes& packet) {
    const IpHeader header = headerOf(packet);
    const std::size_t start = std::size_t{4} * (packet[0] % 16);
    const auto offset = checksumOffset(header.protocol);
    const bool isFragment = header.fragment % (2 * moreFragments) != 0;
    if (!offset || isFragment || packet.size() < start + *offset + 2) {
        return;
    }
    std::uint8_t* field = &packet[start + *offset];
    writeBigEndian(std::uint16_t{0}, field);
    Bytes covered;
    if (header.protocol != IpProtocol::icmp) {
        append(covered, header.source);
        append(covered, header.destination);
        append(covered, static_cast<std::uint16_t>(header.protocol));
        append(covered, static_cast<std::uint16_t>(packet.size() - start));
    }
    covered.insert(covered.end(), &packet[start], packet.data() + packet.size());
    const std::uint16_t sum = internetChecksum(covered);
    // To UDP, zero means that there is no checksum.
    writeBigEndian<std::uint16_t>(sum == 0 && header.protocol == IpProtocol::udp ? 0xffff : sum, field);
}

}  // namespace rekeysim::core::wire
