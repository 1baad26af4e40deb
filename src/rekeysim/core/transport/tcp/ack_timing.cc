#include "rekeysim/core/transport/tcp/ack_timing.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace rekeysim::core::tcp {
namespace {

constexpr Time shortestAckDelay = std::chrono::milliseconds(40);
constexpr Time longestAckDelay = std::chrono::milliseconds(200);
constexpr int quickAckRun = 16;
/// RFC 9293 section 3.7.1.
constexpr int defaultMss = 536;

}  // namespace

void AckTiming::open(int mss) {
    mss_ = mss;
    peerMss_ = std::min(mss, defaultMss);
}

void AckTiming::noteLength(int length, bool isPushed) {
    const bool repeats = length >= defaultMss && length == lastLength_;
    lastLength_ = length;
    if (length >= peerMss_ || repeats) {
        peerMss_ = std::min(length, mss_);
        smallSegments_ = std::max(smallSegments_, isPushed ? 1 : 0);
    } else {
        ++smallSegments_;
    }
}

void AckTiming::arrived(int length, bool isPushed) {
    noteLength(length, isPushed);
    bytes_ += length;
    hasNews_ = true;
    const Time gap = clock_.now - std::exchange(arrivedAt_, clock_.now);
    if (delay_ == Time(0)) {
        delay_ = shortestAckDelay;
        quickAcks_ = quickAckRun;
    } else if (gap < delay_) {
        delay_ = std::min((delay_ / 2) + std::max(gap, shortestAckDelay / 2), roundTrip_.timeout());
    } else if (gap > roundTrip_.timeout()) {
        quickAcks_ = quickAckRun;
    }
}

void AckTiming::unexpected() {
    quickAcks_ = quickAckRun;
    isInteractive_ = false;
    delay_ = shortestAckDelay;
    demand();
}

void AckTiming::drained() { isDemanded_ |= smallSegments_ > (isInteractive_ ? 1 : 0); }

void AckTiming::sentData() { isInteractive_ |= clock_.now - arrivedAt_ < delay_; }

void AckTiming::acknowledged() {
    if ((bytes_ > 0 || isDemanded_) && quickAcks_ > 0) {
        --quickAcks_;
        delay_ = quickAcks_ == 0 ? shortestAckDelay : delay_;
    }
    bytes_ = smallSegments_ = 0;
    isDemanded_ = hasNews_ = false;
    dueAt_ = deadline_ = never;
}

bool AckTiming::isDue() {
    if (isDemanded_ || !std::exchange(hasNews_, false)) {
        return isDemanded_;
    }
    const Time delay = std::min({delay_, std::max(roundTrip_.mean(), shortestAckDelay), longestAckDelay});
    if (!delays_ || bytes_ > peerMss_ || (quickAcks_ > 0 && !isInteractive_) ||
        dueAt_ <= clock_.now + (delay / 4)) {
        return true;
    }
    if (clock_.now + delay < dueAt_) {
        dueAt_ = clock_.now + delay;
        deadline_ = clock_.expiry(delay);
    }
    return false;
}

void AckTiming::wake() {
    delay_ =
        std::exchange(isInteractive_, false) ? shortestAckDelay : std::min(2 * delay_, roundTrip_.timeout());
    demand();
}

}  // namespace rekeysim::core::tcp
