#pragma once

#include "rekeysim/core/keys/rate_profile.h"
#include "rekeysim/core/parameters.h"

namespace rekeysim::core {

/// The key rates in a string parameter that holds a CSV log. Its first row is time 0, and each rate holds
/// until the next row.
RateProfile rateLogIn(const Parameters& parameters, const char* name);

}  // namespace rekeysim::core
