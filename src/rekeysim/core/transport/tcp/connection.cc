#include "rekeysim/core/transport/tcp/connection.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace rekeysim::core::tcp {
namespace {

using namespace std::chrono_literals;

// Linux's tcp_syn_retries, tcp_synack_retries and tcp_invalid_ratelimit, and its fixed TIME-WAIT.
constexpr int synRetries = 6;
constexpr int synAckRetries = 5;
constexpr Time challengeGap = 500ms;
constexpr Time timeWait = 60s;

}  // namespace

Connection::Connection(const Settings& settings, Address host, Output output)
    : settings_(settings), output_(std::move(output)), clock_(settings.tick, host) {}

void Connection::connect(Time now) {
    clock_.now = synSentAt_ = now;
    state_ = State::synSent;
    sendSyn();
    deadline_ = clock_.expiry(1s);
}

void Connection::accept(Time now, const Header& syn) {
    clock_.now = synSentAt_ = now;
    state_ = State::synReceived;
    notePeerSyn(syn);
    sendSyn();
    deadline_ = clock_.expiry(1s);
}

void Connection::sendSyn() {
    Header header = stamped(0);
    header.syn = true;
    header.ack = state_ == State::synReceived;
    header.acknowledged = receiver_.next();
    header.window = static_cast<int>(std::min(Receiver::firstBuffer, settings_.receiveBuffer));
    header.mss = settings_.mss;
    header.sackPermitted = usesSack_;
    header.windowScale = static_cast<std::int8_t>(usesScaling_ ? receiver_.scaleWanted() : -1);
    output_(header, 0, 0);
}

void Connection::synTimeout() {
    const bool calls = state_ == State::synSent;
    const int doublings = ++synRetries_ - (calls ? settings_.synLinearTimeouts : 0);
    if (doublings > (calls ? synRetries : synAckRetries)) {
        end(Ending::timedOut);
        return;
    }
    sendSyn();
    deadline_ = clock_.expiry(1s * (1 << std::max(doublings, 0)));
}

void Connection::notePeerSyn(const Header& syn) {
    usesSack_ = syn.sackPermitted;
    usesScaling_ = syn.windowScale >= 0;
    usesTimestamps_ = syn.hasTimestamps;
    peerScale_ = std::clamp<int>(syn.windowScale, 0, 14);
    echo_ = syn.timestamp;
    // RFC 6691: options come out of the MSS.
    const int agreed = std::min(settings_.mss, syn.mss > 0 ? syn.mss : 536);
    mss_ = std::max(agreed - (usesTimestamps_ ? Header::timestampBytes : 0), 48);
    receiver_.open(syn.sequence + 1, mss_, usesScaling_ ? receiver_.scaleWanted() : 0, usesSack_);
}

// RFC 9293 section 3.10.7.3.
void Connection::receiveInSynSent(const Header& header, int length) {
    if (header.ack && header.acknowledged != 1) {
        if (!header.rst) {
            output_(refusal(header, length), 0, 0);
        }
    } else if (header.ack && header.rst) {
        end(Ending::refused);
    } else if (header.ack && header.syn) {
        notePeerSyn(header);
        open(header, header.window);
        sendAck();
        sender_.push();
    }
}

void Connection::open(const Header& header, std::int64_t peerWindow) {
    state_ = State::open;
    hasOpened_ = true;
    deadline_ = never;
    if (synRetries_ == 0 || header.hasTimestamps) {
        const Time sample =
            synRetries_ == 0 ? clock_.now - synSentAt_ : (clock_.timestamp() - header.echo) * 1ms;
        roundTrip_.sample(sample, sample, 1, 1);
    }
    // RFC 6928 section 2.
    sender_.open(mss_, usesSack_, peerWindow, synRetries_ > 1 ? 1 : Congestion::initialWindow);
}

// RFC 9293 section 3.10.7.4.
std::optional<std::int64_t> Connection::receive(Time now, Header header, int length) {
    clock_.now = now;
    header.acknowledged = unwrap(header.acknowledged, sender_.unacknowledged());
    if (state_ == State::synSent) {
        receiveInSynSent(header, length);
        return {};
    }
    header.sequence = unwrap(header.sequence, receiver_.next());
    const Span span{header.sequence, header.sequence + length + (header.fin ? 1 : 0)};
    if (state_ == State::gone || !admits(header, span)) {
        return {};
    }
    // RFC 7323 section 4.3.
    if (header.hasTimestamps && span.start <= receiver_.acknowledged() &&
        static_cast<std::int32_t>(header.timestamp - echo_) > 0) {
        echo_ = header.timestamp;
    }
    const std::int64_t window = std::int64_t{header.window} << peerScale_;
    if (state_ == State::synReceived) {
        open(header, window);
    }
    sender_.acknowledge(header, window, span.end > span.start);
    const bool keeps = span.end > span.start && receiver_.take(span, header) && length > 0;
    sender_.push();
    finishStep();
    return keeps ? std::optional(span.start - receiver_.first()) : std::nullopt;
}

// With the challenges of RFC 5961, which also end a connection whose peer has restarted.
bool Connection::admits(const Header& header, Span span) {
    if (header.rst) {
        if (span.start == receiver_.next()) {
            end(Ending::reset);
        } else if (span.start > receiver_.next() && span.start <= receiver_.edge()) {
            challenge();
        }
        return false;
    }
    if (state_ == State::synReceived && (header.syn || header.acknowledged != 1)) {
        if (header.syn) {
            echo_ = header.timestamp;
            sendSyn();
        } else {
            output_(refusal(header, 0), 0, 0);
        }
        return false;
    }
    if (header.syn || !header.ack || header.acknowledged > sender_.next()) {
        challenge();
        return false;
    }
    // A peer that goes back after a timeout may put an old number on a new ACK.
    if (span.end >= receiver_.acknowledged() || header.acknowledged > sender_.unacknowledged()) {
        return true;
    }
    if (span.end == span.start) {
        challenge();
    } else {
        receiver_.take(span, header);
        sendAck();
    }
    return false;
}

// Rarely, so that two ends that disagree do not answer each other for ever.
void Connection::challenge() {
    if (clock_.now >= mayChallengeAt_ && state_ != State::synReceived) {
        mayChallengeAt_ = clock_.now + challengeGap;
        sendAck();
    }
}

void Connection::finishStep() {
    if (receiver_.timing.isDue()) {
        sendAck();
    }
    if (state_ == State::open && sender_.isDone() && receiver_.isDone()) {
        end(Ending::closed);
        if (closedFirst_) {
            state_ = State::timeWait;
            deadline_ = clock_.now + timeWait;
        }
    }
}

void Connection::end(Ending ending) {
    state_ = State::gone;
    ending_ = ending_ == Ending::none ? ending : ending_;
}

Time Connection::deadline() const {
    if (state_ == State::open) {
        return std::min(sender_.deadline(), receiver_.timing.deadline());
    }
    return state_ == State::gone ? never : deadline_;
}

void Connection::wake(Time now) {
    clock_.now = now;
    if (now < deadline()) {
        return;
    }
    if (state_ == State::timeWait) {
        end(Ending::closed);
    } else if (state_ != State::open) {
        synTimeout();
    } else if (sender_.deadline() <= now && !sender_.wake()) {
        end(Ending::timedOut);
    } else if (receiver_.timing.deadline() <= now) {
        receiver_.timing.wake();
        sendAck();
    }
}

void Connection::write(Time now, std::int64_t count) {
    clock_.now = now;
    if (ending_ == Ending::none && !sender_.isClosing()) {
        sender_.write(count);
    }
}

void Connection::read(Time now, std::int64_t count) {
    clock_.now = now;
    receiver_.read(count);
    if (state_ == State::open) {
        finishStep();
    }
}

void Connection::close(Time now) {
    clock_.now = now;
    if (state_ == State::synSent && sender_.written() == 1) {
        end(Ending::closed);
    } else if (ending_ == Ending::none && !sender_.isClosing()) {
        closedFirst_ = !receiver_.isDone();
        sender_.close();
    }
}

void Connection::abort(Time now) {
    clock_.now = now;
    if (state_ == State::open || state_ == State::synReceived) {
        Header reset = stamped(sender_.next());
        reset.rst = reset.ack = true;
        reset.acknowledged = receiver_.next();
        output_(reset, 0, 0);
    }
    end(Ending::aborted);
}

Header Connection::stamped(Sequence sequence) const {
    Header header;
    header.sequence = sequence;
    header.hasTimestamps = usesTimestamps_;
    header.timestamp = usesTimestamps_ ? clock_.timestamp() : 0;
    header.echo = echo_;
    return header;
}

void Connection::transmit(Span span, bool fin, bool psh) {
    const auto length = static_cast<int>(span.end - span.start) - (fin ? 1 : 0);
    Header header = stamped(span.start);
    header.fin = fin;
    header.psh = psh;
    receiver_.fill(header, mss_ - length);
    if (length > 0) {
        receiver_.timing.sentData();
    }
    output_(header, span.start - 1, length);
}

}  // namespace rekeysim::core::tcp
