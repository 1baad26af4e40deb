#pragma once

#include <chrono>
#include <ctime>

namespace rekeysim {

/// OMNeT++ calls `finish()` however a run ends, so one that was cut off would look complete.
class RunEnd {
  public:
    /// Throws if the run has stopped before its `sim-time-limit` or, without one, at a limit on its cost.
    void requireReached() const;

  private:
    std::clock_t cpuStart_ = std::clock();
    std::chrono::steady_clock::time_point realStart_ = std::chrono::steady_clock::now();
};

}  // namespace rekeysim
