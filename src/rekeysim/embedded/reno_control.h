#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>

#include "rekeysim/core/base/parameters.h"

namespace rekeysim::embedded {

/// The parameters of INET's Tcp module that the engine honours, and MinRtoTcp's own.
struct RenoSettings {
    explicit RenoSettings(const core::Parameters& parameters)
        : mss(static_cast<int>(parameters.integer("mss"))),
          advertisedWindow(static_cast<int>(parameters.integer("advertisedWindow"))),
          nagle(parameters.flag("nagleEnabled")),
          delayedAcks(parameters.flag("delayedAcksEnabled")),
          increasedInitialWindow(parameters.flag("increasedIWEnabled")),
          duplicateThreshold(static_cast<int>(parameters.integer("dupthresh"))),
          initialSsthresh(parameters.integer("initialSsthresh")),
          minRto(parameters.duration("minRexmitTimeout")) {}

    int mss;
    int advertisedWindow;
    bool nagle;
    bool delayedAcks;
    bool increasedInitialWindow;
    int duplicateThreshold;
    std::int64_t initialSsthresh;
    core::Time minRto;
};

/// The retransmission timeout, by Jacobson's estimator. As in INET, and unlike RFC 6298, it starts from
/// RFC 1122's 3 s, the first sample is smoothed like any other, and both gains are 1/8.
class RtoEstimator {
  public:
    explicit RtoEstimator(core::Time least) : least_(least) {}

    core::Time timeout() const { return timeout_; }
    void backOff() { timeout_ = std::min(2 * timeout_, most); }

    void sample(core::Time roundTrip) {
        const core::Time error = roundTrip - mean_;
        mean_ += eighth(error);
        deviation_ += eighth(std::chrono::abs(error) - deviation_);
        timeout_ = std::clamp(mean_ + (4 * deviation_), least_, most);
    }

  private:
    static constexpr core::Time most = std::chrono::seconds(240);

    static core::Time eighth(core::Time time) {
        return core::Time(
            static_cast<std::int64_t>(std::floor((static_cast<double>(time.count()) / 8) + 0.5)));
    }

    core::Time least_;
    core::Time mean_{0};
    core::Time deviation_ = std::chrono::milliseconds(750);
    core::Time timeout_ = std::chrono::seconds(3);
};

/// Reno's congestion window (RFC 5681). As in INET, a loss halves the usable window, not the flight size.
class RenoWindow {
  public:
    RenoWindow() = default;
    RenoWindow(const RenoSettings& settings, int mss, bool synWasLost)
        : mss_(mss),
          restart_(settings.increasedInitialWindow ? std::min(4 * mss, std::max(2 * mss, 4380))
                                                   : mss),  // RFC 3390
          window_(synWasLost ? mss : restart_),
          threshold_(settings.initialSsthresh) {}

    std::int64_t bytes() const { return window_; }

    void newAck() {
        window_ += window_ < threshold_ ? mss_ : std::max<std::int64_t>(1, mss_ * mss_ / window_);
    }
    void idle() { window_ = std::min(window_, restart_); }

    void timeout(std::int64_t peerWindow) {
        halve(peerWindow);
        window_ = mss_;
    }

    void enterRecovery(std::int64_t peerWindow) {
        halve(peerWindow);
        window_ = threshold_ + (3 * mss_);
    }
    void inflate() { window_ += mss_; }
    void leaveRecovery() { window_ = threshold_; }

  private:
    void halve(std::int64_t peerWindow) {
        threshold_ = std::max(std::min(window_, peerWindow) / 2, 2 * mss_);
    }

    std::int64_t mss_ = 0;
    std::int64_t restart_ = 0;
    std::int64_t window_ = 0;
    std::int64_t threshold_ = 0;
};

}  // namespace rekeysim::embedded
