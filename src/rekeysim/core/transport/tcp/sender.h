#pragma once

#include <cstdint>
#include <limits>

#include "rekeysim/core/transport/tcp/recovery.h"
#include "rekeysim/core/transport/tcp/settings.h"

namespace rekeysim::core::tcp {

/// The sending half of a connection: what to send when, and the one timer that watches over it.
class Sender {
  public:
    class Wire {
      public:
        virtual ~Wire() = default;
        /// With `fin`, the last number of the span is the FIN.
        virtual void transmit(Span span, bool fin, bool psh) = 0;
        /// What options beyond the timestamps would take from a segment now.
        virtual int optionBytes() const = 0;
    };

    Sender(const Settings& settings, const Clock& clock, RoundTrip& roundTrip, Wire& wire)
        : settings_(settings), clock_(clock), roundTrip_(roundTrip), wire_(wire) {}

    Sequence unacknowledged() const { return unacknowledged_; }
    Sequence next() const { return next_; }
    Sequence written() const { return written_; }
    std::int64_t peerWindow() const { return peerEdge_ - unacknowledged_; }
    int mss() const { return mss_; }
    int congestionWindow() const { return congestion_.window(); }
    bool isClosing() const { return fin_ != noFin; }
    bool isDone() const { return unacknowledged_ > fin_; }

    /// Before this, what is written waits.
    void open(int mss, bool usesSack, std::int64_t peerWindow, int congestionWindow);
    void write(std::int64_t count);
    void close();

    /// Takes an ACK, and resends what it shows lost. `window` is in bytes.
    void acknowledge(const Header& header, std::int64_t window, bool hasData);
    /// Sends the new data that the windows and Nagle's rule allow.
    void push() { push(Urge::usual); }

    Time deadline() const { return deadline_; }
    /// False if the peer has been silent for too long.
    bool wake();

  private:
    enum class Timer : std::uint8_t { timeout, lossProbe, reordering, windowProbe };
    enum class Urge : std::uint8_t { usual, withoutNagle, oneProbe };

    static constexpr Sequence noFin = std::numeric_limits<Sequence>::max();

    void push(Urge urge);
    /// The new data that the send buffer holds for the next segment.
    Span nextSegment() const;
    void sendNew(Span span, bool endsPair = false);
    void resend(const Scoreboard::Segment& segment);
    void resendLost();
    bool noteWindow(const Header& header, std::int64_t window);
    void measure(const Header& header, const Scoreboard::News& news, bool advances);
    void judgeProbe(const Recovery::Ack& ack);

    void start(Timer timer, Time span);
    Time untilTimeout() const { return scoreboard_.first().sentAt + roundTrip_.timeout() - clock_.now; }
    void restartTimeout();
    bool startLossProbe(Time latest);
    void probeForLoss();
    bool probeWindow();
    bool timeOut();

    const Settings& settings_;
    const Clock& clock_;
    RoundTrip& roundTrip_;
    Wire& wire_;
    Scoreboard scoreboard_{clock_, roundTrip_};
    Congestion congestion_{clock_};
    Recovery recovery_{clock_, scoreboard_, congestion_};

    /// 0 until the connection is open.
    int mss_ = 0;
    Sequence unacknowledged_ = 1;
    Sequence next_ = 1;
    /// With the FIN, once there is one.
    Sequence written_ = 1;
    Sequence fin_ = noFin;
    Sequence peerEdge_ = 1;
    /// The segment that last set the peer's window: SND.WL1.
    Sequence windowSetBy_ = std::numeric_limits<Sequence>::min();
    Sequence lastSmallEnd_ = 0;

    Timer timer_ = Timer::timeout;
    Time deadline_ = never;
    /// The end of a tail loss probe whose outcome is not yet known, or 0.
    Sequence probeEnd_ = 0;
    bool probeWasCopy_ = false;
    Time firstTimeoutAt_ = never;
    int windowProbes_ = 0;
    int unansweredProbes_ = 0;
};

}  // namespace rekeysim::core::tcp
