#pragma once

#include "rekeysim/core/base/time.h"
#include "rekeysim/core/transport/tcp/header.h"

namespace rekeysim::core::tcp {

/// CUBIC (RFC 9438) in whole segments, and HyStart (Ha and Rhee, 2011) to end slow start.
class Cubic {
  public:
    /// The slow start threshold after a loss at this window.
    int cut(int window);
    /// How many acknowledged segments it takes at present to widen the window by one.
    int pace(Time now, int window, int acknowledged);
    /// Time in which nothing was sent does not count (section 5.8).
    void skip(Time now, Time idle);

    /// Takes a round-trip time. True if slow start should end, as the path is full.
    bool sample(Time now, Time roundTrip, int slowStartWindow, Sequence unacknowledged, Sequence next);

  private:
    int widthAtLoss_ = 0;
    Time epoch_ = never;
    int plateau_ = 0;
    double secondsToPlateau_ = 0;
    /// What Reno would have, and the segments acknowledged towards its next step.
    int renoWindow_ = 0;
    int renoCredit_ = 0;
    int pace_ = 0;
    int pacedWindow_ = 0;
    Time pacedAt_{0};

    Time leastRoundTrip_ = never;
    struct Round {
        Sequence end = 0;
        Time start{0};
        Time lastAck{0};
        Time least = never;
        int samples = 0;
    } round_;
    bool foundFull_ = false;
};

}  // namespace rekeysim::core::tcp
