#pragma once

#include <cstdint>
#include <optional>

#include "rekeysim/core/ipsec/sa_database.h"
#include "rekeysim/core/ipsec/wire/ip_packet.h"
#include "rekeysim/core/ipsec/wire/transform.h"

namespace rekeysim::core::wire {

/// The Next Header of tunnel mode.
inline constexpr auto ipInIp = static_cast<IpProtocol>(4);

/// What ESP or AH carries: a transport message, or in tunnel mode an IP packet.
struct Plaintext {
    IpProtocol nextHeader = IpProtocol::udp;
    Bytes bytes;

    bool operator==(const Plaintext& other) const {
        return nextHeader == other.nextHeader && bytes == other.bytes;
    }
};

/// The IPv4 packet with ESP (RFC 4303) or AH (RFC 4302). The suite sets the header's protocol.
Bytes seal(const Transform& transform, IpHeader header, Spi spi, std::uint32_t sequence,
           const Plaintext& plaintext);

/// What stands for ESP or AH of `length` bytes without real encryption: true headers, and filler for the
/// rest. AH's payload stays readable.
Bytes outline(IpProtocol protocol, Spi spi, std::uint32_t sequence, std::size_t length,
              const Plaintext& plaintext);

/// The reverse of `seal`, or nothing if the packet is malformed or not authentic.
std::optional<Plaintext> unseal(const Transform& transform, const Bytes& packet);

}  // namespace rekeysim::core::wire
