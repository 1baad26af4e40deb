#pragma once

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/rate_profile.h"

namespace rekeysim::core {

/// The key rates of ReplayKeySource.ned. The first row of its log is time 0, and each rate holds until the
/// next row.
RateProfile rateLogIn(const Parameters& parameters);

}  // namespace rekeysim::core
