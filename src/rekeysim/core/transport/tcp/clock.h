#pragma once

#include <chrono>
#include <cstdint>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/random_word.h"
#include "rekeysim/core/base/time.h"

namespace rekeysim::core::tcp {

/// The time, and a kernel's timers, which count in ticks and are never early.
class Clock {
  public:
    /// No two hosts tick together.
    Clock(Time tick, Address host)
        : tick_(tick), phase_(static_cast<std::int64_t>(randomWord(host, 0) % (512 * tick.count()))) {}

    Time now{0};

    std::uint32_t timestamp() const { return static_cast<std::uint32_t>(now / std::chrono::milliseconds(1)); }
    Time wholeTicks(Time span) const { return ticks(span) * tick_; }

    /// When a timer that is set now for `span` fires. Linux keeps those of 63 ticks or more on coarser
    /// wheels, each 8 times as coarse as the last.
    Time expiry(Time span) const {
        const std::int64_t count = ticks(span);
        std::int64_t grain = 1;
        while (count >= 63 * grain) {
            grain *= 8;
        }
        const std::int64_t due = ((now + phase_) / tick_) + count;
        return (((due / grain) + 1) * grain * tick_) - phase_;
    }

  private:
    std::int64_t ticks(Time span) const { return (span + tick_ - Time(1)) / tick_; }

    Time tick_;
    Time phase_;
};

}  // namespace rekeysim::core::tcp
