#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>

namespace rekeysim::core {

/// Simulated time, or a span of it. Picoseconds reach 106 days, as in OMNeT++.
using Time = std::chrono::duration<std::int64_t, std::pico>;

inline constexpr Time never = Time::max();

inline double toSeconds(Time time) { return static_cast<double>(time.count()) / 1e12; }

/// Rounds to the nearest picosecond. A span too long to hold becomes `never`.
inline Time fromSeconds(double seconds) {
    const double ticks = (seconds * 1e12) + 0.5;
    // The cast rounds towards zero, and is much quicker than `floor`.
    return ticks < 9.2e18 ? Time(static_cast<std::int64_t>(ticks < 0 ? std::floor(ticks) : ticks)) : never;
}

/// `start + span` for a span that is not negative, or `never` where that would overflow.
inline Time after(Time start, Time span) { return span < never - start ? start + span : never; }

}  // namespace rekeysim::core
