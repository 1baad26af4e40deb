#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

/// A scalar that only some protocols have, over all who add to it. Their NED type declares it as `@metric`.
class Tally {
  public:
    /// A `total` is a sum that includes the warm-up period, for what must never go unrecorded.
    enum class Kind : std::uint8_t { sum, total, mean, max };

    Tally(Kind kind, Time warmup) : kind_(kind), from_(kind == Kind::total ? Time(0) : warmup) {}

    void add(Time now, double value = 1) {
        if (now >= from_) {
            value_ = kind_ == Kind::max && count_ > 0 ? std::max(value_, value) : value_ + value;
            ++count_;
        }
    }

    /// A mean or maximum of nothing is NaN.
    double value() const {
        if (count_ == 0 && (kind_ == Kind::mean || kind_ == Kind::max)) {
            return std::numeric_limits<double>::quiet_NaN();
        }
        return kind_ == Kind::mean ? value_ / static_cast<double>(count_) : value_;
    }

  private:
    Kind kind_;
    Time from_;
    double value_ = 0;
    std::int64_t count_ = 0;
};

}  // namespace rekeysim::core
