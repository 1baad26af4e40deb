#pragma once

#include <algorithm>
#include <chrono>

#include "rekeysim/core/transport/tcp/clock.h"
#include "rekeysim/core/transport/tcp/header.h"

namespace rekeysim::core::tcp {

/// The round-trip time and the retransmission timeout. Linux departs from RFC 6298 in three ways: the floor
/// bounds the margin above the mean and not the sum, a falling sample hardly widens the margin, and the
/// margin narrows only once a round trip.
class RoundTrip {
  public:
    static constexpr Time longestTimeout = std::chrono::seconds(120);

    RoundTrip(const Clock& clock, Time leastMargin) : clock_(clock), leastMargin_(leastMargin) {}

    bool known() const { return least_ != never; }
    Time mean() const { return mean_; }
    Time least() const { return least_; }
    Time timeout() const { return timeout_; }
    void backOff() { timeout_ = std::min(2 * timeout_, longestTimeout); }

    /// `oldest` and `newest` are the times of the first and last segment that an ACK covers.
    void sample(Time oldest, Time newest, Sequence unacknowledged, Sequence next) {
        if (known()) {
            smooth(oldest);
        } else {
            mean_ = oldest;
            spread_ = 2 * oldest;
            margin_ = peak_ = std::max(spread_, leastMargin_);
            roundEnd_ = next;
        }
        if (unacknowledged > roundEnd_) {
            margin_ -= (margin_ - peak_) / 4;
            peak_ = leastMargin_;
            roundEnd_ = next;
        }
        if (newest <= least_ || clock_.now - leastAt_ > std::chrono::seconds(300)) {
            least_ = newest;
            leastAt_ = clock_.now;
        }
        timeout_ = std::min(clock_.wholeTicks(mean_ + margin_), longestTimeout);
    }

  private:
    void smooth(Time sample) {
        const Time error = sample - mean_;
        mean_ += error / 8;
        const Time change = std::chrono::abs(error) - (spread_ / 4);
        spread_ += error < Time(0) && change > Time(0) ? change / 8 : change;
        peak_ = std::max(peak_, spread_);
        margin_ = std::max(margin_, peak_);
    }

    const Clock& clock_;
    Time leastMargin_;
    Time mean_{0};
    /// Four times the mean deviation, and its greatest value in this round trip.
    Time spread_{0};
    Time peak_{0};
    Time margin_{0};
    Sequence roundEnd_ = 0;
    Time least_ = never;
    Time leastAt_{0};
    Time timeout_ = std::chrono::seconds(1);
};

}  // namespace rekeysim::core::tcp
