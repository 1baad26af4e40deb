#pragma once

#include <limits>

#include "rekeysim/core/transport/tcp/clock.h"
#include "rekeysim/core/transport/tcp/cubic.h"

namespace rekeysim::core::tcp {

/// The congestion window. As in Linux it counts segments, however small they are.
class Congestion {
  public:
    /// RFC 6928.
    static constexpr int initialWindow = 10;

    explicit Congestion(const Clock& clock) : clock_(clock) {}

    int window() const { return window_; }
    void open(int window);

    void grow(int delivered);
    void sample(Time roundTrip, Sequence unacknowledged, Sequence next);

    /// Lowers the threshold for a loss, and remembers what `undo` restores.
    void cut();
    /// Proportional rate reduction (RFC 6937). `isClean` if the ACK advanced and showed no further loss.
    void reduce(int inFlight, int delivered, bool isClean);
    void endReduction() { window_ = threshold_; }
    void collapse(int inFlight);
    void undo();

    /// Notes each segment, new or resent, before it counts as in flight.
    void sent(int inFlight);
    /// A window grows only while it is used, and decays otherwise (RFC 2861). This follows each burst.
    void noteUse(int outstanding, bool isFull, Sequence unacknowledged, Sequence next);
    void decayIfUnused(int outstanding, Time timeout);
    void restartIfIdle(Time timeout);

  private:
    bool isUsed() const { return wasFull_ || (window_ < threshold_ && window_ < 2 * mostOutstanding_); }
    int safeThreshold() const { return std::max(threshold_, (window_ / 2) + (window_ / 4)); }

    const Clock& clock_;
    Cubic cubic_;
    int window_ = initialWindow;
    int threshold_ = std::numeric_limits<int>::max();
    /// Segments acknowledged towards the next widening.
    int credit_ = 0;

    int windowBeforeCut_ = 0;
    int thresholdBeforeCut_ = 0;
    int deliveredSinceCut_ = 0;
    int sentSinceCut_ = 0;

    Time lastSentAt_{0};
    /// Of the round trip that ends at `roundEnd_`.
    bool wasFull_ = false;
    int mostOutstanding_ = 0;
    Sequence roundEnd_ = 0;
    Time unusedSince_{0};
    int usedMeanwhile_ = 0;
};

}  // namespace rekeysim::core::tcp
