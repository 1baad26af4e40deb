#pragma once

#include <inet/common/packet/Packet.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>

#include <optional>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/ipsec/ecn.h"
#include "rekeysim/inet/protected_packet.h"

namespace rekeysim {

/// What a policy sees of a packet that starts with its IPv4 header. Later fragments have no ports.
core::Flow flowOf(const inet::Packet& packet);

inline bool isIpsec(const inet::Ipv4Header& header) {
    const auto protocol = static_cast<core::IpProtocol>(header.getProtocolId());
    return protocol == core::IpProtocol::esp || protocol == core::IpProtocol::ah;
}

/// The ESP or AH packet that follows the IPv4 header, of which this may be a fragment.
inet::Ptr<const ProtectedPacket> protectedContent(const inet::Packet& packet);

/// Moves the packet's payload, or in tunnel mode all of it, into `wrapper`, and puts that in its place.
/// The last two are for the outer header of a tunnel.
void wrap(inet::Packet* packet, const inet::Ptr<ProtectedPacket>& wrapper, std::uint16_t identification,
          bool copiesDontFragment);
/// The ECN field that the payload gets if `wrapper` arrives with `outer`, or nothing to drop it.
std::optional<core::Ecn> ecnOfPayload(const ProtectedPacket& wrapper, core::Ecn outer);
/// Makes the packet what it was before `wrap`, but for its ECN field.
void unwrap(inet::Packet* packet, const ProtectedPacket& wrapper, core::Ecn ecn);

/// A router's word that an ESP or AH packet did not fit the way to `peer`.
struct MtuReport {
    core::Address peer;
    int mtu;
};

/// The report in a packet that starts with its IPv4 header, if it holds one.
std::optional<MtuReport> mtuReportIn(const inet::Packet& packet);

}  // namespace rekeysim
