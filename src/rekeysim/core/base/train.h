#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

/// The times of evenly spaced packets that are all alike. See docs/guides/trains.md.
struct Train {
    Time first{0};
    /// In picoseconds.
    double spacing = 0;
    std::int64_t count = 1;

    Time at(double index) const { return first + Time(std::llround(index * spacing)); }
    Time last() const { return count == 1 ? first : at(static_cast<double>(count - 1)); }

    /// How many come at `time` or before.
    std::int64_t countBy(Time time) const {
        if (time < first || time >= last()) {
            return time < first ? 0 : count;
        }
        return 1 + static_cast<std::int64_t>(static_cast<double>((time - first).count()) / spacing);
    }

    /// Removes the first so many, and gives them.
    Train takeFront(std::int64_t packets) {
        const Train front{first, spacing, packets};
        *this = {at(static_cast<double>(packets)), spacing, count - packets};
        return front;
    }
};

}  // namespace rekeysim::core
