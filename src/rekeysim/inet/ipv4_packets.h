#pragma once

#include <inet/common/packet/Packet.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>

#include "rekeysim/core/address.h"
#include "rekeysim/inet/protected_packet.h"

namespace rekeysim {

/// What a policy sees of a packet that starts with its IPv4 header. Later fragments have no ports.
core::Flow flowOf(const inet::Packet& packet);

inline bool isIpsec(const inet::Ipv4Header& header) {
    return header.getProtocolId() == inet::IP_PROT_ESP || header.getProtocolId() == inet::IP_PROT_AH;
}

/// The ESP or AH packet that follows the IPv4 header, of which this may be a fragment.
inet::Ptr<const ProtectedPacket> protectedContent(const inet::Packet& packet);

/// Moves the packet's payload, or in tunnel mode all of it, into `wrapper`, and puts that in its place.
/// `identification` is for the outer header of a tunnel.
void wrap(inet::Packet* packet, const inet::Ptr<ProtectedPacket>& wrapper, std::uint16_t identification);
/// Makes the packet what it was before `wrap`.
void unwrap(inet::Packet* packet, const ProtectedPacket& wrapper);

}  // namespace rekeysim
