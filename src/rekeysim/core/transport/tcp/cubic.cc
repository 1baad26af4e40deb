#include "rekeysim/core/transport/tcp/cubic.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace rekeysim::core::tcp {

using namespace std::chrono_literals;

int Cubic::cut(int window) {
    constexpr double beta = 717.0 / 1024;
    epoch_ = never;
    widthAtLoss_ = window < widthAtLoss_ ? static_cast<int>(window * (1 + beta) / 2) : window;  // section 4.7
    return std::max(static_cast<int>(window * beta), 2);
}

int Cubic::pace(Time now, int window, int acknowledged) {
    constexpr double steepness = 0.4;
    renoCredit_ += acknowledged;
    if (window == pacedWindow_ && now - pacedAt_ < 32ms) {
        return pace_;
    }
    pacedWindow_ = window;
    pacedAt_ = now;
    if (epoch_ == never) {
        epoch_ = now;
        renoWindow_ = window;
        renoCredit_ = acknowledged;
        plateau_ = std::max(widthAtLoss_, window);
        secondsToPlateau_ = std::cbrt((plateau_ - window) / steepness);
    }
    const Time ahead = leastRoundTrip_ == never ? 0s : leastRoundTrip_;
    const double past = toSeconds(now + ahead - epoch_) - secondsToPlateau_;
    const double shortfall = plateau_ + std::trunc(steepness * past * past * past) - window;
    pace_ = shortfall > 0 ? static_cast<int>(window / shortfall) : 100 * window;
    if (widthAtLoss_ == 0) {
        pace_ = std::min(pace_, 20);  // before any loss, at least 5% a round trip
    }

    // Section 4.3: Reno with CUBIC's cut gains 3(1 - beta)/(1 + beta), or 8/15, of a segment a round trip.
    const int perStep = window * 15 / 8;
    for (; renoCredit_ > perStep; renoCredit_ -= perStep) {
        ++renoWindow_;
    }
    if (renoWindow_ > window) {
        pace_ = std::min(pace_, window / (renoWindow_ - window));
    }
    pace_ = std::max(pace_, 2);
    return pace_;
}

void Cubic::skip(Time now, Time idle) {
    if (epoch_ != never) {
        epoch_ = std::min(epoch_ + idle, now);
    }
}

bool Cubic::sample(Time now, Time roundTrip, int slowStartWindow, Sequence unacknowledged, Sequence next) {
    if (epoch_ != never && now - epoch_ < 1s) {
        return false;  // the queue that caused the loss is still there
    }
    leastRoundTrip_ = std::min(leastRoundTrip_, roundTrip);
    if (foundFull_ || slowStartWindow < 16) {
        return false;
    }
    if (unacknowledged > round_.end) {
        round_ = {next, now, now};
    }
    // An unbroken train of ACKs that lasts half a round trip shows that the next window fills the path. The
    // allowance is for ACKs that a receiver holds back for 90 segments.
    if (now - round_.lastAck <= 2ms) {
        round_.lastAck = now;
        const Time allowance = std::min<Time>(1ms, leastRoundTrip_ / slowStartWindow * 90);
        foundFull_ = now - round_.start > (leastRoundTrip_ + allowance) / 2;
    }
    round_.least = std::min(round_.least, roundTrip);
    const Time queueing = round_.least - leastRoundTrip_;
    foundFull_ |= ++round_.samples > 8 && queueing > std::clamp<Time>(leastRoundTrip_ / 8, 4ms, 16ms);
    return foundFull_;
}

}  // namespace rekeysim::core::tcp
