#pragma once

#include <vector>

#include "rekeysim/embedded/plan.h"

namespace rekeysim::embedded {

/// Carries out one plan, and gives the fields of the answer, an error included.
Fields simulate(const std::vector<Fields>& planLines);

}  // namespace rekeysim::embedded
