#pragma once

#include <cstdint>
#include <optional>

#include "rekeysim/embedded/reno_control.h"
#include "rekeysim/embedded/tcp_connection.h"
#include "rekeysim/embedded/tcp_streams.h"

namespace rekeysim::embedded {

/// A connection (RFC 9293) with Reno, Nagle's algorithm and delayed ACKs.
///
/// Where the RFCs leave a choice it does what INET's TCP does, and the tests compare the two.
class RenoConnection : public TcpConnection {
  public:
    RenoConnection(Context surroundings, const RenoSettings& settings);

    void connect() override;
    void accept(const TcpHeader& syn) override;
    void receive(Packet&& segment) override;
    void send(const core::Bytes& bytes) override;
    void sendZeros(std::int64_t count) override;
    void abort() override;
    void close() override;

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
    void notePeerWindow(const TcpHeader& header);
    void newDataAcknowledged();
    void duplicateAck();

    // Sending.
    void sendWhatFits();
    void probeWindow();
    void sendData(std::int64_t length);
    void retransmit();
    void retransmissionTimeout();
    void sendAck() { transmit(acknowledging(sendNext_), {}); }
    void sendReset(std::int64_t sequence);
    TcpHeader acknowledging(std::int64_t sequence);
    void transmit(const TcpHeader& header, core::Bytes payload);

    const RenoSettings& settings_;
    State state_ = State::closed;
    int mss_;
    int synRetransmissions_ = 0;

    /// The SYN is number 0.
    SendStream sent_{1};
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
