#include "rekeysim/core/transport/tcp/sender.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace rekeysim::core::tcp {
namespace {

using namespace std::chrono_literals;

/// Linux adds it to the timers of RACK and of probes, which would else fire just before their ACK.
constexpr Time timerSlack = 2ms;
/// Linux's tcp_retries2, and how long that many timeouts take from 200 ms on.
constexpr int mostRetries = 15;
constexpr Time patience = 924'600ms;

}  // namespace

void Sender::open(int mss, bool usesSack, std::int64_t peerWindow, int congestionWindow) {
    // A window of one segment would have each wait for a delayed ACK.
    mss_ = peerWindow > 536 ? static_cast<int>(std::min<std::int64_t>(mss, peerWindow / 2)) : mss;
    recovery_.usesSack = usesSack;
    peerEdge_ = unacknowledged_ + peerWindow;
    congestion_.open(congestionWindow);
}

void Sender::write(std::int64_t count) {
    if (mss_ > 0 && scoreboard_.empty()) {
        congestion_.restartIfIdle(roundTrip_.timeout());
    }
    written_ += count;
    push();
}

void Sender::close() {
    if (!isClosing()) {
        fin_ = written_++;
        push();
    }
}

Span Sender::nextSegment() const {
    const Sequence end = std::min(written_, next_ + mss_ - wire_.optionBytes());
    const bool isBuffered = end - unacknowledged_ <= settings_.sendBuffer;
    const Sequence withFin = end == fin_ ? written_ : end;
    return {next_, isBuffered ? withFin : next_};
}

void Sender::push(Urge urge) {
    if (mss_ == 0 || next_ == written_) {
        return;
    }
    int count = 0;
    while (next_ < written_ &&
           (urge == Urge::oneProbe ? count == 0 : recovery_.inFlight() < congestion_.window())) {
        const Span span = nextSegment();
        // Minshall's form of Nagle's rule: a small segment waits only for another small one.
        const bool isSmall = span.end - span.start < mss_ - wire_.optionBytes();
        const bool waits = isSmall && settings_.nagle && urge == Urge::usual && !isClosing() &&
                           lastSmallEnd_ > unacknowledged_;
        if (waits || span.end == next_ || std::min(span.end, fin_) > peerEdge_) {
            break;
        }
        lastSmallEnd_ = isSmall ? span.end : lastSmallEnd_;
        sendNew(span, ++count % 2 == 0);
    }
    const bool isFull = recovery_.inFlight() >= congestion_.window();
    if (count > 0 || isFull) {
        congestion_.noteUse(scoreboard_.outstanding(), isFull, unacknowledged_, next_);
        if (recovery_.isOpen() && written_ - unacknowledged_ <= settings_.sendBuffer) {
            congestion_.decayIfUnused(scoreboard_.outstanding(), roundTrip_.timeout());
        }
    }
    if (count > 0 && urge != Urge::oneProbe) {
        startLossProbe(untilTimeout());
    } else if (scoreboard_.empty() && deadline_ == never) {
        windowProbes_ = 0;
        start(Timer::windowProbe, roundTrip_.timeout());
    }
}

void Sender::sendNew(Span span, bool endsPair) {
    const bool wasIdle = scoreboard_.empty();
    congestion_.sent(recovery_.inFlight());
    scoreboard_.add(span);
    next_ = span.end;
    // Linux hands segments down two or more at a time, and pushes the last of them.
    wire_.transmit(span, span.end > fin_, endsPair || span.end == written_);
    if (wasIdle) {
        start(Timer::timeout, roundTrip_.timeout());
    } else if (timer_ == Timer::lossProbe && !recovery_.isOpen()) {
        restartTimeout();
    }
}

void Sender::resend(const Scoreboard::Segment& segment) {
    congestion_.sent(recovery_.inFlight());
    // Small segments are joined, so one copy can repair a run of losses.
    const Span span = scoreboard_.resend(segment, segment.start + mss_, false);
    recovery_.resent();
    wire_.transmit(span, span.end > fin_, span.end == written_);
}

void Sender::resendLost() {
    while (recovery_.inFlight() < congestion_.window()) {
        const Scoreboard::Segment* segment = scoreboard_.nextLost();
        if (segment == nullptr) {
            return;
        }
        if (segment->start == unacknowledged_ && timer_ != Timer::reordering) {
            start(Timer::timeout, roundTrip_.timeout());
        }
        resend(*segment);
    }
}

void Sender::acknowledge(const Header& header, std::int64_t window, bool hasData) {
    if (header.acknowledged < unacknowledged_) {
        return;
    }
    const bool advances = header.acknowledged > unacknowledged_;
    const bool movesWindow = noteWindow(header, window);
    const bool wasIdle = scoreboard_.empty();
    unacknowledged_ = header.acknowledged;
    unansweredProbes_ = 0;
    if (wasIdle && header.blockCount == 0 && probeEnd_ == 0) {
        return;
    }

    const Span waiting = nextSegment();
    const Recovery::Ack ack{scoreboard_.acknowledge(header, unacknowledged_),
                            unacknowledged_,
                            next_,
                            advances,
                            !advances && !movesWindow && !hasData,
                            header.hasTimestamps ? std::optional(header.echo) : std::nullopt,
                            waiting.end > next_ && waiting.end <= peerEdge_};
    measure(header, ack.news, advances);
    firstTimeoutAt_ = advances ? never : firstTimeoutAt_;
    judgeProbe(ack);
    const Recovery::Plan plan = recovery_.acknowledged(ack);
    probeEnd_ = recovery_.isRepairing() ? 0 : probeEnd_;

    // A SACK puts the timeout off only if it is for a segment that left before the first one's last copy.
    const Time sacked = ack.news.selective.oldest;
    const bool progresses = advances || (sacked != never && !scoreboard_.empty() &&
                                         sacked > clock_.now - scoreboard_.first().sentAt);
    if (plan.wait != never) {
        start(Timer::reordering, plan.wait + timerSlack);
    } else if (progresses && !startLossProbe(roundTrip_.timeout())) {
        restartTimeout();
    }
    if (plan.sendsNewData) {
        push(Urge::withoutNagle);
    } else {
        resendLost();
    }
}

// RFC 9293 section 3.10.7.4. A segment that was overtaken has an old window.
bool Sender::noteWindow(const Header& header, std::int64_t window) {
    const Sequence edge = header.acknowledged + window;
    const bool isNews = header.acknowledged > unacknowledged_ || header.sequence > windowSetBy_ ||
                        (header.sequence == windowSetBy_ && (edge > peerEdge_ || window == 0));
    if (!isNews) {
        return false;
    }
    windowSetBy_ = header.sequence;
    return std::exchange(peerEdge_, edge) != edge;
}

// Karn's rule forbids the time of a resent segment, so a timestamp is the last resort.
void Sender::measure(const Header& header, const Scoreboard::News& news, bool advances) {
    Scoreboard::Times times = news.acknowledgesCopy ? Scoreboard::Times{} : news.cumulative;
    times.oldest = times.oldest != never ? times.oldest : news.selective.oldest;
    times.newest = news.selective.newest != never ? news.selective.newest : times.newest;
    if (times.newest != never) {
        congestion_.sample(times.newest, unacknowledged_, next_);
    } else if (const auto age = static_cast<std::int32_t>(clock_.timestamp() - header.echo);
               advances && header.hasTimestamps && age >= 0) {
        times.oldest = times.newest = std::max(age, 1) * 1ms;
    }
    if (times.oldest != never) {
        roundTrip_.sample(times.oldest, times.newest, unacknowledged_, next_);
    }
}

// RFC 8985 section 7.4.
void Sender::judgeProbe(const Recovery::Ack& ack) {
    const Span duplicate = ack.news.duplicate;
    const bool wasNeedless = probeEnd_ != 0 && duplicate.end == probeEnd_;
    if (duplicate.end > duplicate.start && !wasNeedless) {
        scoreboard_.noteNeedlessCopy();
    }
    if (probeEnd_ == 0 || unacknowledged_ < probeEnd_) {
        return;
    }
    if (probeWasCopy_ && !wasNeedless && unacknowledged_ > probeEnd_) {
        recovery_.repairedByProbe();
        probeEnd_ = 0;
    } else if (!probeWasCopy_ || wasNeedless || (ack.isDuplicate && !ack.news.sacks)) {
        probeEnd_ = 0;
    }
}

void Sender::start(Timer timer, Time span) {
    timer_ = timer;
    deadline_ = clock_.expiry(std::max(span, Time(1)));
}

// A shorter timer stood in for the timeout, which has been running since the first segment left.
void Sender::restartTimeout() {
    if (scoreboard_.empty()) {
        timer_ = Timer::timeout;
        deadline_ = never;
    } else {
        start(Timer::timeout, timer_ == Timer::timeout ? roundTrip_.timeout() : untilTimeout());
    }
}

// RFC 8985 section 7.2. A lone segment may be waiting for a delayed ACK.
bool Sender::startLossProbe(Time latest) {
    if (scoreboard_.empty() || !recovery_.usesSack || !recovery_.isOpen()) {
        return false;
    }
    const Time allowance = scoreboard_.outstanding() == 1 ? settings_.minRto : timerSlack;
    const Time span = roundTrip_.known() ? (2 * roundTrip_.mean()) + allowance : 1s;
    start(Timer::lossProbe, latest > Time(0) ? std::min(span, latest) : span);
    return true;
}

bool Sender::wake() {
    deadline_ = never;
    switch (timer_) {
        case Timer::lossProbe:
            probeForLoss();
            break;
        case Timer::reordering:
            recovery_.reorderingOver(unacknowledged_, next_);
            probeEnd_ = recovery_.isRepairing() ? 0 : probeEnd_;
            resendLost();
            restartTimeout();
            break;
        case Timer::windowProbe:
            return probeWindow();
        case Timer::timeout:
            return timeOut();
    }
    return true;
}

// RFC 8985 section 7.3: new data if there is any, even what Nagle's rule holds, and else the last segment.
void Sender::probeForLoss() {
    if (probeEnd_ != 0 || scoreboard_.last().sacked) {
        restartTimeout();
        return;
    }
    const Sequence before = next_;
    push(Urge::oneProbe);
    probeWasCopy_ = next_ == before;
    if (probeWasCopy_) {
        congestion_.sent(recovery_.inFlight());
        wire_.transmit(scoreboard_.resend(scoreboard_.last(), 0, true), next_ > fin_, next_ == written_);
    }
    probeEnd_ = next_;
    start(Timer::timeout, roundTrip_.timeout());
}

// RFC 9293 section 3.8.6.1. Into a closed window Linux sends no byte, but an old sequence number.
bool Sender::probeWindow() {
    if (peerEdge_ > next_) {
        sendNew({next_, std::min(peerEdge_, nextSegment().end)});
        return true;
    }
    wire_.transmit({next_ - 1, next_ - 1}, false, false);
    windowProbes_ = std::min(windowProbes_ + 1, mostRetries);
    start(Timer::windowProbe,
          std::min(roundTrip_.timeout() * (1 << windowProbes_), RoundTrip::longestTimeout));
    return ++unansweredProbes_ <= mostRetries;
}

bool Sender::timeOut() {
    const bool again = firstTimeoutAt_ != never;
    firstTimeoutAt_ = std::min(firstTimeoutAt_, clock_.now);
    const Time left = firstTimeoutAt_ + patience - clock_.now;
    if (left <= Time(0)) {
        return false;
    }
    probeEnd_ = 0;
    recovery_.timedOut(unacknowledged_, next_, again);
    resend(scoreboard_.first());
    roundTrip_.backOff();
    start(Timer::timeout, roundTrip_.timeout());
    return true;
}

}  // namespace rekeysim::core::tcp
