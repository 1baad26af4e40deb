#pragma once

#include <string>
#include <vector>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/rate_profile.h"

namespace rekeysim::core {

/// The key rate of each QKD link between the peers, by the model that a NED type names in `@core`.
std::vector<RateProfile> hopRates(const std::string& model, const Parameters& parameters,
                                  const std::vector<Period>& outages);

}  // namespace rekeysim::core
