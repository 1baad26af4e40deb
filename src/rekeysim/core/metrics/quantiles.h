#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

/// Quantiles of any number of time spans, in bounded memory.
///
/// Each doubling of the span has 512 bins of equal width. A quantile is the mean of the bin that holds it, so
/// it is off by less than 1/512 of itself, and exact if that bin holds only one value.
class Quantiles {
  public:
    void add(Time span);
    /// The least span that `percent` of all do not exceed, in seconds. NaN if there is none.
    double seconds(int percent) const;

  private:
    struct Bin {
        std::int64_t count = 0;
        /// Of the ticks above the bin's lower edge, which keeps the sum exact.
        double excess = 0;
    };

    /// The bins of a doubling take memory from its first span on.
    std::array<std::vector<Bin>, 64> doublings_;
    std::int64_t count_ = 0;
};

}  // namespace rekeysim::core
