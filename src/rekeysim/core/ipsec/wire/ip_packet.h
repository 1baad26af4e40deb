#pragma once

#include <cstddef>
#include <cstdint>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/base/host.h"

namespace rekeysim::core::wire {

/// Fills a payload that the model knows by its length alone. INET fills with the same.
inline constexpr std::uint8_t filler = '?';

template <typename Unsigned>
void append(Bytes& bytes, Unsigned value) {
    bytes.resize(bytes.size() + sizeof value);
    writeBigEndian(value, &bytes[bytes.size() - sizeof value]);
}

inline void append(Bytes& bytes, const Bytes& more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

inline constexpr std::uint16_t dontFragment = 0x4000;
inline constexpr std::uint16_t moreFragments = 0x2000;

/// An IPv4 header without options (RFC 791 section 3.1).
struct IpHeader {
    Address source = 0;
    Address destination = 0;
    IpProtocol protocol = IpProtocol::udp;
    std::uint16_t identification = 0;
    /// The flags and the fragment offset.
    std::uint16_t fragment = 0;
    std::uint8_t timeToLive = 64;
    std::uint8_t typeOfService = 0;
};

/// The header, with its length and checksum, and the payload. Throws if IPv4 cannot hold that much.
Bytes ipPacket(const IpHeader& header, const Bytes& payload);

IpHeader headerOf(const Bytes& packet);

/// The checksum of RFC 1071.
std::uint16_t internetChecksum(const Bytes& bytes);

/// Sets the UDP, TCP or ICMP checksum in an IPv4 packet. Leaves fragments and other protocols alone.
void setTransportChecksum(Bytes& packet);

}  // namespace rekeysim::core::wire
