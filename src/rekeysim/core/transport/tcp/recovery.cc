#include "rekeysim/core/transport/tcp/recovery.h"

#include <algorithm>

namespace rekeysim::core::tcp {

Recovery::Plan Recovery::acknowledged(const Ack& ack) {
    const int delivered = usesSack ? ack.news.delivered : countDuplicates(ack);
    if (copies_ > 0 && ack.news.duplicate.end > episode_.start) {
        --copies_;
    }
    Plan plan;
    if (state_ == State::recovery) {
        continueRecovery(ack);
    } else if (state_ == State::loss) {
        plan.sendsNewData = continueLoss(ack);
    }
    if (state_ != State::loss && undoable_ && copies_ == 0) {
        undo();
        settle();
    }

    const Scoreboard::Verdict verdict = findLosses(ack);
    plan.wait = verdict.wait;
    if (state_ < State::recovery || (state_ == State::loss && verdict.lostCopy)) {
        if (scoreboard_.lost() > 0) {
            beginRecovery(ack.unacknowledged, ack.next);
        } else {
            settle();
        }
    }

    if (state_ == State::recovery) {
        congestion_.reduce(inFlight(), delivered, ack.advances && verdict.lost == 0);
    } else if (ack.advances || (ack.news.sacks && scoreboard_.sawReordering())) {
        congestion_.grow(delivered);
    }
    return plan;
}

int Recovery::countDuplicates(const Ack& ack) {
    const int before = duplicateAcks_;
    // An ACK that covers n segments fills one hole, and the others had each sent a duplicate.
    duplicateAcks_ += ack.isDuplicate ? 1 : -std::max(ack.news.delivered - 1, 0);
    const int holes = std::max(scoreboard_.lost(), 1);
    duplicateAcks_ = std::max(std::min(duplicateAcks_, scoreboard_.outstanding() - holes), 0);
    if (ack.advances && (state_ != State::recovery || ack.unacknowledged >= episode_.end)) {
        duplicateAcks_ = 0;
    }
    return std::max(ack.news.delivered + duplicateAcks_ - before, ack.advances ? 1 : 0);
}

void Recovery::continueRecovery(const Ack& ack) {
    if (ack.unacknowledged >= episode_.end) {
        if (wasNeedless(ack)) {
            undo();
        } else {
            scoreboard_.noteRecovery();
            congestion_.endReduction();
        }
        state_ = State::open;
    } else if (ack.advances && undoable_ && originalArrived(ack)) {
        scoreboard_.noteReordering();
        if (scoreboard_.resent() == 0) {
            scoreboard_.unmarkLosses();
            undo();
            settle();
        }
    }
}

bool Recovery::continueLoss(const Ack& ack) {
    const bool isOver = ack.unacknowledged >= episode_.end;
    const Sequence original = ack.news.firstOriginal;
    doubtsTimeout_ &= !ack.news.acknowledgesCopy || usesSack;
    if (((ack.advances || isOver) && wasNeedless(ack)) ||
        (doubtsTimeout_ && original != 0 && original <= episode_.end)) {
        scoreboard_.unmarkLosses();
        undo();
        state_ = State::open;
    } else if (isOver) {
        state_ = State::open;
    } else if (doubtsTimeout_ && ack.next > episode_.end) {
        doubtsTimeout_ = !ack.news.sacks && !ack.isDuplicate;
    } else if (doubtsTimeout_ && ack.advances) {
        doubtsTimeout_ = ack.canSendNew;
        return ack.canSendNew;
    }
    return false;
}

Scoreboard::Verdict Recovery::findLosses(const Ack& ack) {
    if (scoreboard_.empty()) {
        return {};
    }
    if (usesSack) {
        return ack.news.delivered > 0 ? scoreboard_.detectLosses(state_ >= State::recovery)
                                      : Scoreboard::Verdict{};
    }
    const bool isLost =
        state_ == State::recovery ? ack.advances : state_ != State::loss && duplicateAcks_ >= 3;
    return {isLost && scoreboard_.markFirstLost() ? 1 : 0};
}

void Recovery::reorderingOver(Sequence unacknowledged, Sequence next) {
    if (scoreboard_.detectLosses(state_ >= State::recovery).lost > 0 && state_ != State::recovery) {
        beginRecovery(unacknowledged, next);
        congestion_.reduce(inFlight(), 1, false);
    }
}

void Recovery::timedOut(Sequence unacknowledged, Sequence next, bool again) {
    scoreboard_.markLostByTimeout();
    duplicateAcks_ = 0;
    if (state_ < State::recovery || episode_.end <= unacknowledged || (state_ == State::loss && !again)) {
        cut(unacknowledged);
    }
    congestion_.collapse(inFlight());
    doubtsTimeout_ = state_ < State::recovery || again;
    state_ = State::loss;
    episode_.end = next;
}

void Recovery::resent() {
    copies_ = std::max(copies_, 0) + 1;
    firstCopyAt_ = firstCopyAt_.value_or(clock_.timestamp());
}

void Recovery::repairedByProbe() {
    congestion_.cut();
    congestion_.endReduction();
    undoable_ = false;
}

void Recovery::cut(Sequence unacknowledged) {
    congestion_.cut();
    episode_.start = unacknowledged;
    undoable_ = true;
    copies_ = scoreboard_.resent() > 0 ? scoreboard_.resent() : -1;
    if (scoreboard_.resent() == 0) {
        firstCopyAt_.reset();
    }
}

void Recovery::beginRecovery(Sequence unacknowledged, Sequence next) {
    cut(unacknowledged);
    episode_.end = next;
    state_ = State::recovery;
}

void Recovery::settle() {
    const bool isUnsettled =
        scoreboard_.sacked() + scoreboard_.lost() + scoreboard_.resent() + duplicateAcks_ > 0 ||
        (!scoreboard_.empty() && scoreboard_.first().everResent);
    state_ = isUnsettled ? State::disorder : State::open;
}

bool Recovery::originalArrived(const Ack& ack) const {
    return !firstCopyAt_ || (ack.echo && static_cast<std::int32_t>(*ack.echo - *firstCopyAt_) < 0);
}

void Recovery::undo() {
    congestion_.undo();
    undoable_ = false;
}

}  // namespace rekeysim::core::tcp
