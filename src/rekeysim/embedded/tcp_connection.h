#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "rekeysim/embedded/packet.h"
#include "rekeysim/embedded/scheduler.h"
#include "rekeysim/embedded/tcp_control.h"
#include "rekeysim/embedded/tcp_reassembly.h"

namespace rekeysim::embedded {

/// One TCP connection (RFC 9293) with Reno, Nagle's algorithm and delayed ACKs.
///
/// It has no orderly close, as protocols only ever abort.
/// Where the RFCs leave a choice it does what INET's TCP does, and the tests compare the two.
class TcpConnection {
  public:
    struct Context {
        Scheduler& scheduler;
        const TcpSettings& settings;
        PacketSink& ip;
        core::SocketListener& listener;
        core::SocketId socket;
        /// From this end to the other.
        core::Flow flow;
        /// Runs when the connection has closed and may be destroyed after the present event.
        std::function<void()> retire;
    };

    explicit TcpConnection(Context context);

    core::SocketId socket() const { return context_.socket; }
    const core::Flow& flow() const { return context_.flow; }
    bool closed() const { return state_ == State::closed; }

    void connect();
    void accept(const TcpHeader& syn);
    void receive(Packet&& segment);
    void send(const core::Bytes& bytes);
    /// Sends so many zeros without storing them. No `send` may follow.
    void sendZeros(std::int64_t count);
    void abort();
    /// Ends the connection without a word.
    void close();

  private:
    enum class State : std::uint8_t { synSent, synReceived, established, closed };

    // Opening and closing.
    void startOpening(State state);
    void sendSyn();
    void synTimeout();
    void receiveInSynSent(const TcpHeader& header);
    void notePeerSyn(const TcpHeader& header);
    void establish();
    void fail();

    // Receiving.
    bool acceptable(const TcpHeader& header, std::int64_t length) const;
    bool receiveAck(const TcpHeader& header, bool hasData);
    core::Bytes receiveData(std::int64_t sequence, core::Bytes&& bytes, bool acksNewData);
    void trimBuffer();
    void notePeerWindow(const TcpHeader& header);
    void newDataAcknowledged();
    void duplicateAck();

    // Sending.
    std::int64_t bufferEnd() const {
        return bufferStart_ + static_cast<std::int64_t>(buffer_.size()) + zeros_;
    }
    void sendWhatFits();
    void probeWindow();
    void sendData(std::int64_t length);
    void retransmit();
    void retransmissionTimeout();
    void sendAck() { transmit(acknowledging(sendNext_), {}); }
    void sendReset(std::int64_t sequence);
    TcpHeader acknowledging(std::int64_t sequence);
    void transmit(const TcpHeader& header, core::Bytes payload);

    Context context_;
    State state_ = State::closed;
    int mss_;
    int synRetransmissions_ = 0;

    /// The stream from `bufferStart_` on, with all that is unacknowledged or unsent. The SYN is number 0.
    core::Bytes buffer_;
    /// These follow `buffer_`.
    std::int64_t zeros_ = 0;
    std::int64_t bufferStart_ = 1;
    std::int64_t sendUnacknowledged_ = 0;
    /// Below `sendMax_` while going back over data after a timeout.
    std::int64_t sendNext_ = 1;
    std::int64_t sendMax_ = 1;
    std::int64_t peerWindow_ = 0;
    /// The segment that last set `peerWindow_`: SND.WL1 and SND.WL2.
    TcpHeader windowSetBy_;
    RenoWindow congestion_;
    int duplicateAcks_ = 0;
    int timeoutsInARow_ = 0;
    RtoEstimator rto_;
    Time lastSentAt_{0};
    struct TimedSegment {
        std::int64_t sequence;
        Time sentAt;
    };
    std::optional<TimedSegment> timed_;

    TcpReassembly received_;
    std::int64_t receiveWindow_;
    std::int64_t advertisedEdge_ = 0;
    std::int64_t lastAckSent_ = 0;
    int fullSegmentsUnacknowledged_ = 0;

    Alarm synAlarm_;
    Alarm openingAlarm_;
    Alarm retransmissionAlarm_;
    Alarm probeAlarm_;
    Alarm delayedAckAlarm_;
};

}  // namespace rekeysim::embedded
