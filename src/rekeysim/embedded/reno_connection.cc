#include "rekeysim/embedded/reno_connection.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace rekeysim::embedded {
namespace {

using namespace std::chrono_literals;

constexpr Time firstSynTimeout = 3s;
constexpr Time openingTimeout = 75s;
constexpr Time ackDelay = 200ms;
constexpr Time probeDelay = 5s;
constexpr int maxRetransmissions = 12;
constexpr std::int64_t maxWindow = 65535;

}  // namespace

RenoConnection::RenoConnection(Context surroundings, const RenoSettings& settings)
    : TcpConnection(std::move(surroundings)),
      settings_(settings),
      mss_(settings_.mss),
      rto_(settings_.minRto),
      receiveWindow_(settings_.advertisedWindow),
      synAlarm_(context().scheduler, [this] { synTimeout(); }),
      openingAlarm_(context().scheduler, [this] { fail(); }),
      retransmissionAlarm_(context().scheduler, [this] { retransmissionTimeout(); }),
      probeAlarm_(context().scheduler, [this] { probeWindow(); }),
      delayedAckAlarm_(context().scheduler, [this] { sendAck(); }) {}

void RenoConnection::connect() { startOpening(State::synSent); }

void RenoConnection::accept(const TcpHeader& syn) {
    notePeerSyn(syn);
    startOpening(State::synReceived);
}

void RenoConnection::startOpening(State state) {
    state_ = state;
    sendSyn();
    openingAlarm_.startAfter(openingTimeout);
}

void RenoConnection::sendSyn() {
    TcpHeader header = acknowledging(0);
    header.syn = true;
    header.ack = state_ == State::synReceived;
    header.mss = mss_;
    transmit(header, {});
    synAlarm_.startAfter(firstSynTimeout * (1 << synRetransmissions_));
}

void RenoConnection::synTimeout() {
    ++synRetransmissions_;
    sendSyn();
}

void RenoConnection::notePeerSyn(const TcpHeader& header) {
    received_ = TcpReassembly(header.sequence + 1);
    advertisedEdge_ = received_.next() + receiveWindow_;
    mss_ = std::min(mss_, header.mss);
    peerWindow_ = header.window;
    windowSetBy_ = header;
}

void RenoConnection::establish() {
    state_ = State::established;
    synAlarm_.stop();
    openingAlarm_.stop();
    congestion_ = RenoWindow(settings_, mss_, synRetransmissions_ > 0);
}

void RenoConnection::abort() {
    if (state_ != State::synSent) {
        sendReset(sendNext_);
    }
    close();
}

void RenoConnection::close() {
    state_ = State::closed;
    for (Alarm* alarm :
         {&synAlarm_, &openingAlarm_, &retransmissionAlarm_, &probeAlarm_, &delayedAckAlarm_}) {
        alarm->stop();
    }
    context().retire();
}

void RenoConnection::fail() {
    const bool listenerKnowsSocket = state_ != State::synReceived;
    close();
    if (listenerKnowsSocket) {
        context().listener.closed(socket());
    }
}

// RFC 9293 section 3.10.7.3.
void RenoConnection::receiveInSynSent(const TcpHeader& header) {
    if (!header.ack || header.acknowledged != sendNext_) {
        return;
    }
    if (header.rst) {
        fail();
    } else if (header.syn) {
        notePeerSyn(header);
        sendUnacknowledged_ = header.acknowledged;
        establish();
        sendAck();
        context().listener.connected(socket());
    }
}

// RFC 9293 section 3.10.7.4. The listener is told last, so what it sends follows this segment's ACK.
void RenoConnection::receive(Packet&& segment) {
    const TcpHeader& header = segment.tcp;
    if (state_ == State::synSent) {
        receiveInSynSent(header);
        return;
    }
    const bool hasData = !segment.payload.empty();
    if (!acceptable(header, static_cast<std::int64_t>(segment.payload.size()))) {
        if (!header.rst) {
            sendAck();
        }
        return;
    }
    if (header.rst) {
        fail();
        return;
    }
    const bool opens = state_ == State::synReceived;
    if (header.acknowledged > sendMax_) {
        // It acknowledges what was never sent, so it belongs to an earlier connection between these ports.
        if (opens) {
            sendReset(header.acknowledged);
        } else {
            sendAck();
        }
        return;
    }
    if (opens) {
        establish();
    }
    const bool acksNewData = receiveAck(header, hasData);
    core::Bytes inOrder;
    if (hasData) {
        inOrder = receiveData(header.sequence, std::move(segment.payload), acksNewData);
    } else if (acksNewData && !opens) {
        newDataAcknowledged();
    }
    if (opens) {
        context().listener.connected(socket());
    }
    if (!inOrder.empty() && state_ != State::closed) {
        context().listener.received(socket(), inOrder);
    }
}

bool RenoConnection::acceptable(const TcpHeader& header, std::int64_t length) const {
    const std::int64_t start = header.sequence - received_.next();
    if (length > 0) {
        return start + length > 0 && start < receiveWindow_;
    }
    // A peer that is going back over its data puts old sequence numbers on its ACKs.
    return (start >= 0 && start <= receiveWindow_) || header.acknowledged > sendUnacknowledged_;
}

bool RenoConnection::receiveAck(const TcpHeader& header, bool hasData) {
    if (header.acknowledged > sendUnacknowledged_) {
        sendUnacknowledged_ = header.acknowledged;
        sendNext_ = std::max(sendNext_, sendUnacknowledged_);
        sent_.forgetBefore(sendUnacknowledged_);
        notePeerWindow(header);
        return true;
    }
    if (header.acknowledged == sendUnacknowledged_ && !hasData && sendUnacknowledged_ < sendMax_) {
        notePeerWindow(header);
        duplicateAck();
    } else {
        duplicateAcks_ = 0;
    }
    return false;
}

void RenoConnection::notePeerWindow(const TcpHeader& header) {
    if (header.sequence >= windowSetBy_.sequence ||
        (header.acknowledged == windowSetBy_.acknowledged && header.window > peerWindow_)) {
        peerWindow_ = header.window;
        windowSetBy_ = header;
    }
}

core::Bytes RenoConnection::receiveData(std::int64_t sequence, core::Bytes&& bytes, bool acksNewData) {
    const std::int64_t expected = received_.next();
    fullSegmentsUnacknowledged_ += static_cast<int>(bytes.size()) == mss_ ? 1 : 0;
    received_.insert(sequence, std::move(bytes));
    if (acksNewData) {
        newDataAcknowledged();
    }
    core::Bytes inOrder = received_.read();
    if (received_.next() == expected) {
        sendAck();  // RFC 5681 section 4.2: a segment out of order gets a duplicate ACK at once
    } else if (lastAckSent_ != received_.next()) {
        if (!settings_.delayedAcks || fullSegmentsUnacknowledged_ >= 2) {
            sendAck();
        } else if (!delayedAckAlarm_.running()) {
            delayedAckAlarm_.startAfter(ackDelay);
        }
    }
    return inOrder;
}

void RenoConnection::newDataAcknowledged() {
    if (timed_ && timed_->sequence < sendUnacknowledged_) {
        rto_.sample(context().scheduler.now() - timed_->sentAt);
        timed_.reset();
    }
    timeoutsInARow_ = 0;
    retransmissionAlarm_.startAfter(sendUnacknowledged_ < sendMax_ ? rto_.timeout() : never);
    if (duplicateAcks_ >= settings_.duplicateThreshold) {
        congestion_.leaveRecovery();
    } else {
        congestion_.newAck();
    }
    duplicateAcks_ = 0;
    sendWhatFits();
}

// RFC 5681 section 3.2.
void RenoConnection::duplicateAck() {
    if (++duplicateAcks_ < settings_.duplicateThreshold) {
        return;
    }
    if (duplicateAcks_ == settings_.duplicateThreshold) {
        congestion_.enterRecovery(peerWindow_);
        const std::int64_t resumeAt = sendNext_;
        retransmit();
        sendNext_ = std::max(sendNext_, resumeAt);
    } else {
        congestion_.inflate();
    }
    sendWhatFits();
}

void RenoConnection::send(const core::Bytes& bytes) {
    sent_.append(bytes);
    sendZeros(0);
}

void RenoConnection::sendZeros(std::int64_t count) {
    sent_.appendZeros(count);
    if (state_ == State::established) {
        sendWhatFits();
    }
}

void RenoConnection::sendWhatFits() {
    const Time now = context().scheduler.now();
    const std::int64_t first = sendNext_;
    if (first == sent_.end()) {
        return;
    }
    if (peerWindow_ == 0 && sendUnacknowledged_ == sendMax_ && !probeAlarm_.running()) {
        probeAlarm_.startAfter(probeDelay);
    }
    if (now - lastSentAt_ > rto_.timeout()) {
        congestion_.idle();  // RFC 5681 section 4.1
    }
    const std::int64_t end =
        std::min(sent_.end(), sendUnacknowledged_ + std::min(peerWindow_, congestion_.bytes()));
    while (end - sendNext_ >= mss_) {
        sendData(mss_);
    }
    const bool nagleHolds = settings_.nagle && sendUnacknowledged_ < sendMax_;  // RFC 896
    if (end > sendNext_ && !nagleHolds) {
        sendData(end - sendNext_);
    }
    if (sendNext_ == first) {
        return;
    }
    lastSentAt_ = now;
    if (!timed_) {
        timed_ = {first, now};
    }
    if (!retransmissionAlarm_.running()) {
        retransmissionAlarm_.startAfter(rto_.timeout());
    }
}

// RFC 9293 section 3.8.6.1: with nothing in flight, no ACK would ever reopen a window of zero.
void RenoConnection::probeWindow() {
    sendData(1);
    retransmissionAlarm_.startAfter(rto_.timeout());
}

void RenoConnection::sendData(std::int64_t length) {
    transmit(acknowledging(sendNext_), sent_.slice(sendNext_, length));
    sendNext_ += length;
    sendMax_ = std::max(sendMax_, sendNext_);
}

// It may join several small segments into one.
void RenoConnection::retransmit() {
    sendNext_ = sendUnacknowledged_;
    sendData(std::min<std::int64_t>(mss_, sendMax_ - sendNext_));
}

void RenoConnection::retransmissionTimeout() {
    if (++timeoutsInARow_ > maxRetransmissions) {
        fail();
        return;
    }
    rto_.backOff();
    retransmissionAlarm_.startAfter(rto_.timeout());
    timed_.reset();  // Karn's rule
    lastSentAt_ = context().scheduler.now();
    congestion_.timeout(peerWindow_);
    retransmit();
}

void RenoConnection::sendReset(std::int64_t sequence) {
    TcpHeader header;
    header.sequence = sequence;
    header.rst = true;
    transmit(header, {});
}

TcpHeader RenoConnection::acknowledging(std::int64_t sequence) {
    // RFC 9293 section 3.8.6: offer no sliver of a window, and never take back what was offered.
    const std::int64_t capacity = settings_.advertisedWindow;
    std::int64_t window = capacity - received_.bufferedBytes();
    if (window < std::min<std::int64_t>(capacity / 4, mss_)) {
        window = 0;
    }
    receiveWindow_ = std::min(std::max(window, advertisedEdge_ - received_.next()), maxWindow);
    advertisedEdge_ = received_.next() + receiveWindow_;
    lastAckSent_ = received_.next();
    fullSegmentsUnacknowledged_ = 0;
    delayedAckAlarm_.stop();

    TcpHeader header;
    header.sequence = sequence;
    header.ack = true;
    header.acknowledged = received_.next();
    header.window = static_cast<int>(receiveWindow_);
    return header;
}

void RenoConnection::transmit(const TcpHeader& header, core::Bytes payload) {
    context().ip.take(tcpSegment(context().flow, header, std::move(payload)));
}

}  // namespace rekeysim::embedded
