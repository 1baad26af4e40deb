#pragma once

#include <array>
#include <cstddef>
#include <deque>

#include "rekeysim/core/base/ring.h"
#include "rekeysim/core/transport/tcp/round_trip.h"

namespace rekeysim::core::tcp {

/// What has become of each unacknowledged segment, by SACK (RFC 2018) and RACK (RFC 8985 section 6).
class Scoreboard {
  public:
    struct Segment : Span {
        Time sentAt{0};
        bool sacked = false;
        bool lost = false;
        /// A copy is in flight, and one ever was.
        bool resent = false;
        bool everResent = false;
    };

    /// The round-trip times of the oldest and newest segment among some, or `never`.
    struct Times {
        Time oldest = never;
        Time newest = never;
    };

    /// What one ACK tells.
    struct News {
        int delivered = 0;
        bool sacks = false;
        bool acknowledgesCopy = false;
        /// The least end of the delivered segments that were sent only once, or 0.
        Sequence firstOriginal = 0;
        Times cumulative;
        Times selective;
        /// What a D-SACK (RFC 2883) reports, or an empty span.
        Span duplicate;
    };

    Scoreboard(const Clock& clock, const RoundTrip& roundTrip) : clock_(clock), roundTrip_(roundTrip) {}

    bool empty() const { return segments_.empty(); }
    const Segment& first() const { return segments_.front(); }
    const Segment& last() const { return segments_.back(); }
    int outstanding() const { return static_cast<int>(segments_.size()); }
    int inFlight() const { return outstanding() - sacked_ - lost_ + resent_; }
    int sacked() const { return sacked_; }
    int lost() const { return lost_; }
    int resent() const { return resent_; }

    void add(Span span);
    /// The first lost segment of which no copy is in flight, or null.
    const Segment* nextLost();
    /// Notes a copy of a segment, joined with those after it as far as they end by `limit`, and gives it. A
    /// probe does not count as in flight.
    Span resend(const Segment& segment, Sequence limit, bool isProbe);

    News acknowledge(const Header& header, Sequence acknowledged);

    struct Verdict {
        int lost = 0;
        bool lostCopy = false;
        /// After how long further segments will count as lost, or `never`.
        Time wait = never;
    };

    /// RACK: a segment is lost if one that was sent later has arrived, and it is overdue by more than
    /// reordering explains.
    Verdict detectLosses(bool recovering);
    /// Whether it was not yet marked.
    bool markFirstLost() { return markLost(segments_.front()); }
    void markLostByTimeout();
    void unmarkLosses();

    bool sawReordering() const { return sawReordering_; }
    void noteReordering() { sawReordering_ = true; }
    /// A needless retransmission widens the allowance for reordering, for the next 16 recoveries.
    void noteNeedlessCopy();
    void noteRecovery();

  private:
    struct Sending {
        Time at{0};
        Sequence end = 0;

        bool before(const Sending& other) const {
            return at < other.at || (at == other.at && end < other.end);
        }
    };

    std::deque<Segment>::iterator firstEndingAfter(Sequence sequence);
    void sack(Span block, News& news);
    void deliver(const Segment& segment, Times& times, News& news);
    void count(const Segment& segment, int sign);
    bool markLost(Segment& segment);
    /// The segment, if that was its last sending and it is neither delivered nor given up.
    Segment* awaited(const Sending& sending);

    const Clock& clock_;
    const RoundTrip& roundTrip_;
    std::deque<Segment> segments_;
    int sacked_ = 0;
    int lost_ = 0;
    int resent_ = 0;
    /// No segment before this one waits to be resent.
    Sequence firstLost_ = 0;
    /// The blocks of the last ACK. Most of each block repeats one of them, and is passed over.
    std::array<Span, Header::mostBlocks> known_{};
    Sequence highestDelivered_ = 0;

    /// All sendings in their order, from the oldest that may still be awaited.
    Ring<Sending> sendings_;
    Sending latestDelivered_;
    Time latestRoundTrip_{0};
    bool sawReordering_ = false;
    int allowanceSteps_ = 1;
    int recoveriesLeft_ = 0;
    Time widenedAt_{0};
};

}  // namespace rekeysim::core::tcp
