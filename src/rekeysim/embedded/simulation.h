#pragma once

#include <vector>

#include "rekeysim/embedded/plan.h"

namespace rekeysim::embedded {

/// Carries out one plan, and gives the fields of one of these answers:
///
///     ok EVENTS DIGEST [WARNING...]
///         The number of events, and the `Digest` in hexadecimal. Both are 0 after `check`. The warnings are
///         about trains.
///     error PATH NAME MESSAGE
///         PATH and NAME give the parameter at fault, or are empty.
Fields simulate(const std::vector<Fields>& planLines);

}  // namespace rekeysim::embedded
