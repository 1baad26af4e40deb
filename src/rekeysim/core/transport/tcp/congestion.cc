#include "rekeysim/core/transport/tcp/congestion.h"

#include <algorithm>

namespace rekeysim::core::tcp {

void Congestion::open(int window) {
    window_ = window;
    lastSentAt_ = unusedSince_ = clock_.now;
}

void Congestion::grow(int delivered) {
    if (!isUsed()) {
        return;
    }
    const int slowStart = std::clamp(threshold_ - window_, 0, delivered);
    window_ += slowStart;
    delivered -= slowStart;
    if (delivered == 0) {
        return;
    }
    const int pace = cubic_.pace(clock_.now, window_, delivered);
    // Credit from a slower pace is worth one step, not a burst.
    credit_ = std::min(credit_, pace) + delivered;
    window_ += credit_ / pace;
    credit_ %= pace;
}

void Congestion::sample(Time roundTrip, Sequence unacknowledged, Sequence next) {
    if (cubic_.sample(clock_.now, roundTrip, window_ < threshold_ ? window_ : 0, unacknowledged, next)) {
        threshold_ = window_;
    }
}

void Congestion::cut() {
    windowBeforeCut_ = window_;
    thresholdBeforeCut_ = safeThreshold();
    threshold_ = cubic_.cut(window_);
    credit_ = deliveredSinceCut_ = sentSinceCut_ = 0;
}

void Congestion::reduce(int inFlight, int delivered, bool isClean) {
    if (delivered <= 0) {
        return;
    }
    deliveredSinceCut_ += delivered;
    int allowed = 0;
    if (inFlight > threshold_) {
        const std::int64_t share = std::int64_t{threshold_} * deliveredSinceCut_;
        allowed = static_cast<int>((share + windowBeforeCut_ - 1) / windowBeforeCut_) - sentSinceCut_;
    } else {
        const int conserving = std::max(deliveredSinceCut_ - sentSinceCut_, delivered);
        allowed = std::min(threshold_ - inFlight, conserving + (isClean ? 1 : 0));
    }
    window_ = inFlight + std::max(allowed, sentSinceCut_ == 0 ? 1 : 0);
}

void Congestion::collapse(int inFlight) {
    window_ = inFlight + 1;
    credit_ = 0;
    cubic_ = {};
}

void Congestion::undo() {
    window_ = std::max(window_, windowBeforeCut_);
    threshold_ = std::max(threshold_, thresholdBeforeCut_);
}

void Congestion::sent(int inFlight) {
    if (inFlight == 0) {
        cubic_.skip(clock_.now, clock_.now - lastSentAt_);
    }
    lastSentAt_ = clock_.now;
    sentSinceCut_ += sentSinceCut_ < std::numeric_limits<int>::max() ? 1 : 0;
}

void Congestion::noteUse(int outstanding, bool isFull, Sequence unacknowledged, Sequence next) {
    if (isFull || unacknowledged >= roundEnd_ || (!wasFull_ && outstanding > mostOutstanding_)) {
        wasFull_ = isFull;
        mostOutstanding_ = outstanding;
        roundEnd_ = next;
    }
    if (isUsed()) {
        unusedSince_ = clock_.now;
        usedMeanwhile_ = 0;
    }
}

void Congestion::decayIfUnused(int outstanding, Time timeout) {
    usedMeanwhile_ = std::max({usedMeanwhile_, outstanding, initialWindow});
    if (clock_.now - unusedSince_ < timeout) {
        return;
    }
    if (usedMeanwhile_ < window_) {
        threshold_ = safeThreshold();
        window_ = (window_ + usedMeanwhile_) / 2;
    }
    unusedSince_ = clock_.now;
    usedMeanwhile_ = 0;
}

void Congestion::restartIfIdle(Time timeout) {
    Time idle = clock_.now - lastSentAt_;
    if (idle <= timeout) {
        return;
    }
    threshold_ = safeThreshold();
    for (; idle > timeout && window_ > initialWindow; idle -= timeout) {
        window_ = std::max(window_ / 2, initialWindow);
    }
    unusedSince_ = clock_.now;
    usedMeanwhile_ = 0;
}

}  // namespace rekeysim::core::tcp
