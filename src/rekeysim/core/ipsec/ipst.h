#pragma once

#include "rekeysim/core/ipsec/suite.h"

namespace rekeysim::core {

/// A rule is the least protection that a datagram must have had (Cheng et al., section 3.2).
inline bool protectsNoLess(const Suite& given, const Suite* required) {
    return required == nullptr || (required->format.standsIn == given.format.standsIn &&
                                   (given.encrypts() || !required->encrypts()) &&
                                   (given.authenticates() || !required->authenticates()));
}

/// The IP secure tunnel of Cheng et al., which always wraps a whole datagram and has no sequence number.
inline constexpr Format ipst{/*isStandard=*/false, /*numbersPackets=*/false, /*alwaysWraps=*/true,
                             protectsNoLess};

}  // namespace rekeysim::core
