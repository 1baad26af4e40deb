#pragma once

#include <cstdint>
#include <optional>

namespace rekeysim::core {

/// The ECN field of an IP header (RFC 3168 section 5).
enum class Ecn : std::uint8_t { notEct = 0, ect1 = 1, ect0 = 2, congestion = 3 };

/// The field of a packet that leaves a tunnel, or nothing to drop it (RFC 6040 section 4.2).
inline std::optional<Ecn> ecnAfterTunnel(Ecn inner, Ecn outer) {
    if (inner == Ecn::notEct) {
        return outer == Ecn::congestion ? std::nullopt : std::optional(inner);
    }
    return outer == Ecn::congestion || (outer == Ecn::ect1 && inner == Ecn::ect0) ? outer : inner;
}

}  // namespace rekeysim::core
