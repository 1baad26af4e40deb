#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>

namespace rekeysim::core {

/// Simulated time, or a span of it. Picoseconds reach 106 days, as in OMNeT++.
using Time = std::chrono::duration<std::int64_t, std::pico>;

inline constexpr Time never = Time::max();

/// A time or nothing. `std::optional` is twice as large, and compilers pass it through memory, which stalls
/// the processor on the path of every packet.
class MaybeTime {
  public:
    MaybeTime(std::nullopt_t /*nothing*/ = std::nullopt) {}
    MaybeTime(Time time) : time_(time) {}

    bool has_value() const { return time_ != Time::min(); }
    explicit operator bool() const { return has_value(); }
    Time operator*() const { return time_; }
    Time value_or(Time otherwise) const { return *this ? time_ : otherwise; }
    bool operator==(MaybeTime other) const { return time_ == other.time_; }

  private:
    Time time_ = Time::min();
};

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
