#pragma once

#include <cstdint>

#include "rekeysim/core/transport/tcp/round_trip.h"

namespace rekeysim::core::tcp {

/// When a receiver acknowledges, as Linux does. RFC 9293 leaves nearly all of it open.
///
/// A connection is interactive once it sends soon after it has received, and until a delayed ACK finds no
/// data to ride on. An interactive connection acknowledges every second segment, or after 40 ms or more. Any
/// other also acknowledges a small or pushed segment as soon as it is read, and each of the 16 segments after
/// a start, a pause or a duplicate.
class AckTiming {
  public:
    AckTiming(bool delays, const Clock& clock, const RoundTrip& roundTrip)
        : delays_(delays), clock_(clock), roundTrip_(roundTrip) {}

    void open(int mss);

    /// Data has come in order.
    void arrived(int length, bool isPushed);
    /// Data has come twice, or beyond the window.
    void unexpected();
    void demand() { isDemanded_ = true; }
    /// The application has read all there is.
    void drained();
    void sentData();
    void acknowledged();

    /// Whether to acknowledge now. If not, the timer runs as needed.
    bool isDue();
    Time deadline() const { return deadline_; }
    /// The timer has run out, so an ACK is due.
    void wake();

  private:
    void noteLength(int length, bool isPushed);

    bool delays_;
    const Clock& clock_;
    const RoundTrip& roundTrip_;
    int mss_ = 0;
    /// A guess at the peer's full segments, and the last length that was below it.
    int peerMss_ = 0;
    int lastLength_ = 0;

    /// What the next ACK will cover.
    std::int64_t bytes_ = 0;
    int smallSegments_ = 0;
    bool isDemanded_ = false;
    bool hasNews_ = false;

    bool isInteractive_ = false;
    int quickAcks_ = 0;
    /// It follows the gaps between arrivals, and is 0 before the first.
    Time delay_{0};
    Time arrivedAt_{0};
    /// The time that was asked of the timer, which fires up to a tick later.
    Time dueAt_ = never;
    Time deadline_ = never;
};

}  // namespace rekeysim::core::tcp
