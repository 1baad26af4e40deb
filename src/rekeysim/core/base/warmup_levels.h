#pragma once

#include <map>
#include <utility>

#include "rekeysim/core/base/host.h"

namespace rekeysim::core {

/// Vectors leave out the warm-up, so a level would be unknown until it next changes. This keeps the last
/// value of each, for an engine to record at the time when the warm-up ended.
class WarmupLevels {
  public:
    void keep(SignalId level, double value) { kept_[level] = value; }

    /// For the first sample after the warm-up, and for the end of the run.
    template <typename Record>
    void release(const Record& record) {
        if (!kept_.empty()) {
            for (const auto& [level, value] : std::exchange(kept_, {})) {
                record(level, value);
            }
        }
    }

  private:
    std::map<SignalId, double> kept_;
};

}  // namespace rekeysim::core
