#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "rekeysim/core/transport/tcp/receiver.h"
#include "rekeysim/core/transport/tcp/sender.h"

namespace rekeysim::core::tcp {

/// One connection of LinuxTcp (RFC 9293). docs/models/linux-tcp.md describes its behaviour.
///
/// It counts bytes and holds none, so that each engine keeps them in its own form. Both streams count from 0.
/// The engine passes in the time with each call, and afterwards looks at the state and sets a timer for
/// `deadline`.
class Connection : private Sender::Wire {
  public:
    /// Sends a segment with `length` bytes of the stream from `offset` on. It must not call the connection.
    using Output = std::function<void(const Header& header, std::int64_t offset, int length)>;

    enum class Ending : std::uint8_t { none, closed, refused, reset, timedOut, aborted };

    Connection(const Settings& settings, Address host, Output output);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    void connect(Time now);
    void accept(Time now, const Header& syn);
    /// Takes a segment with `length` bytes of data. If any are to be kept, it gives their offset in the
    /// stream.
    std::optional<std::int64_t> receive(Time now, Header header, int length);
    void wake(Time now);

    /// What the send buffer has no room for waits its turn, as in a blocking call.
    void write(Time now, std::int64_t count);
    void read(Time now, std::int64_t count);
    /// Sends a FIN after all that was written. The peer may go on sending.
    void close(Time now);
    void abort(Time now);

    Time deadline() const;
    bool hasOpened() const { return hasOpened_; }
    /// The bytes that have come in order, and that the application has not read.
    std::int64_t unread() const { return receiver_.unread(); }
    bool peerHasClosed() const { return receiver_.isDone(); }
    /// How much of the sent stream the engine may forget.
    std::int64_t delivered() const { return sender_.unacknowledged() - (sender_.isDone() ? 2 : 1); }
    Ending ending() const { return ending_; }
    /// An ended connection may linger in TIME-WAIT.
    bool isGone() const { return state_ == State::gone; }

    const Sender& sender() const { return sender_; }
    const Receiver& receiver() const { return receiver_; }
    const RoundTrip& roundTrip() const { return roundTrip_; }

  private:
    enum class State : std::uint8_t { synSent, synReceived, open, timeWait, gone };

    void sendSyn();
    void synTimeout();
    void notePeerSyn(const Header& syn);
    void receiveInSynSent(const Header& header, int length);
    void open(const Header& header, std::int64_t peerWindow);
    /// Whether the segment is for the sender and the receiver to see. Others are answered here.
    bool admits(const Header& header, Span span);
    void challenge();
    void finishStep();
    void end(Ending ending);

    Header stamped(Sequence sequence) const;
    void sendAck() { transmit({sender_.next(), sender_.next()}, false, false); }
    void transmit(Span span, bool fin, bool psh) override;
    int optionBytes() const override { return Header::bytesOfBlocks(receiver_.blockCount()); }

    const Settings& settings_;
    Output output_;
    Clock clock_;
    RoundTrip roundTrip_{clock_, settings_.minRto};
    Sender sender_{settings_, clock_, roundTrip_, *this};
    Receiver receiver_{settings_, clock_, roundTrip_};

    State state_ = State::gone;
    Ending ending_ = Ending::none;
    bool hasOpened_ = false;
    bool closedFirst_ = false;
    /// Of the handshake, or of TIME-WAIT.
    Time deadline_ = never;
    int synRetries_ = 0;
    Time synSentAt_{0};
    Time mayChallengeAt_{0};

    /// What both SYNs agreed on. Until the peer's has come, what we offer.
    int mss_ = 0;
    int peerScale_ = 0;
    bool usesScaling_ = true;
    bool usesSack_ = true;
    bool usesTimestamps_ = true;
    std::uint32_t echo_ = 0;
};

}  // namespace rekeysim::core::tcp
