#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <string>

namespace rekeysim::core {

/// Simulated time, or a span of it. Picoseconds reach 106 days, as in OMNeT++.
using Time = std::chrono::duration<std::int64_t, std::pico>;

inline constexpr Time never = Time::max();

inline double toSeconds(Time time) { return static_cast<double>(time.count()) / 1e12; }

/// Exact, and without trailing zeros.
inline std::string decimalSeconds(Time time) {
    constexpr std::int64_t perSecond = 1000000000000;
    // Adding a second keeps the fraction's leading zeros.
    std::string fraction = std::to_string(perSecond + (time.count() % perSecond)).substr(1);
    fraction.erase(fraction.find_last_not_of('0') + 1);
    return std::to_string(time.count() / perSecond) + (fraction.empty() ? "" : "." + fraction);
}

/// Rounds to the nearest picosecond. A span too long to hold becomes `never`.
inline Time fromSeconds(double seconds) {
    const double ticks = (seconds * 1e12) + 0.5;
    // The cast rounds towards zero, and is much quicker than `floor`.
    return ticks < 9.2e18 ? Time(static_cast<std::int64_t>(ticks < 0 ? std::floor(ticks) : ticks)) : never;
}

/// `start + span` for a span that is not negative, or `never` where that would overflow.
inline Time after(Time start, Time span) { return span < never - start ? start + span : never; }

}  // namespace rekeysim::core
