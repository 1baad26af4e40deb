#pragma once

#include <cstdint>
#include <optional>

#include "rekeysim/core/transport/tcp/congestion.h"
#include "rekeysim/core/transport/tcp/scoreboard.h"

namespace rekeysim::core::tcp {

/// How a sender answers losses: when it cuts its window, and when it takes the cut back.
///
///     open --a SACK--> disorder --RACK finds a loss--> recovery --all before it is acknowledged--> open
///     any --timeout--> loss --all before it is acknowledged--> open
///
/// A cut is undone if a timestamp shows that the original arrived (RFC 3522), if every copy comes back as a
/// D-SACK (RFC 3708), or if after a timeout a segment arrives that was never resent (F-RTO, RFC 5682).
class Recovery {
  public:
    struct Ack {
        Scoreboard::News news;
        Sequence unacknowledged;
        Sequence next;
        bool advances;
        /// It carries no data, and moves neither edge of the window.
        bool isDuplicate;
        std::optional<std::uint32_t> echo;
        /// New data is waiting, and the peer has room for it.
        bool canSendNew;
    };

    struct Plan {
        /// F-RTO sends new data in place of copies, to see what comes back.
        bool sendsNewData = false;
        /// After how long to call `reorderingOver`, or `never`.
        Time wait = never;
    };

    Recovery(const Clock& clock, Scoreboard& scoreboard, Congestion& congestion)
        : clock_(clock), scoreboard_(scoreboard), congestion_(congestion) {}

    /// Without it, losses are found as in NewReno (RFC 6582).
    bool usesSack = true;

    bool isOpen() const { return state_ == State::open; }
    bool isRepairing() const { return state_ >= State::recovery; }
    int inFlight() const { return scoreboard_.inFlight() - duplicateAcks_; }

    Plan acknowledged(const Ack& ack);
    void reorderingOver(Sequence unacknowledged, Sequence next);
    void timedOut(Sequence unacknowledged, Sequence next, bool again);
    void resent();
    /// A tail loss probe has repaired a loss (RFC 8985 section 7.4).
    void repairedByProbe();

  private:
    enum class State : std::uint8_t { open, disorder, recovery, loss };

    int countDuplicates(const Ack& ack);
    void continueRecovery(const Ack& ack);
    /// Whether to send new data.
    bool continueLoss(const Ack& ack);
    Scoreboard::Verdict findLosses(const Ack& ack);
    void cut(Sequence unacknowledged);
    void beginRecovery(Sequence unacknowledged, Sequence next);
    void settle();
    bool originalArrived(const Ack& ack) const;
    bool wasNeedless(const Ack& ack) const { return undoable_ && (copies_ == 0 || originalArrived(ack)); }
    void undo();

    const Clock& clock_;
    Scoreboard& scoreboard_;
    Congestion& congestion_;
    State state_ = State::open;
    /// What was unacknowledged when the window was cut.
    Span episode_;
    bool undoable_ = false;
    /// Those of this episode that no D-SACK has reported, or -1 before the first.
    int copies_ = -1;
    std::optional<std::uint32_t> firstCopyAt_;
    bool doubtsTimeout_ = false;
    /// Without SACK, each stands for a segment that has left the network.
    int duplicateAcks_ = 0;
};

}  // namespace rekeysim::core::tcp
