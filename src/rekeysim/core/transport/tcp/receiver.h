#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "rekeysim/core/transport/tcp/ack_timing.h"
#include "rekeysim/core/transport/tcp/settings.h"

namespace rekeysim::core::tcp {

/// The receiving half of a connection: which bytes have come, and what its ACKs say.
class Receiver {
  public:
    /// Half of Linux's first buffer of 128 KiB. The other half is for its bookkeeping.
    static constexpr std::int64_t firstBuffer = 65535;

    Receiver(const Settings& settings, const Clock& clock, const RoundTrip& roundTrip)
        : timing(settings.delayedAcks, clock, roundTrip),
          settings_(settings),
          clock_(clock),
          roundTrip_(roundTrip) {}

    /// The window scale that reaches the largest buffer.
    int scaleWanted() const;
    void open(Sequence first, int mss, int scale, bool usesSack);

    Sequence first() const { return first_; }
    Sequence next() const { return next_; }
    /// The last that was acknowledged, and the end of the window that was offered.
    Sequence acknowledged() const { return acknowledged_; }
    Sequence edge() const { return edge_; }
    std::int64_t unread() const { return next_ - read_ - (isDone() ? 1 : 0); }
    bool isDone() const { return fin_ && next_ > *fin_; }

    /// Takes a segment that is not empty. False if it has nothing new, or lies beyond the window.
    bool take(Span span, const Header& header);
    /// The application has taken so many bytes.
    void read(std::int64_t count);

    int blockCount() const;
    /// Fills in the ACK, the window and as many SACK blocks as fit in `room` bytes.
    void fill(Header& header, int room);

    AckTiming timing;

  private:
    void keepApart(Span span);
    void advance(Sequence end);
    void growBuffer();
    std::int64_t freeWindow() const;

    const Settings& settings_;
    const Clock& clock_;
    const RoundTrip& roundTrip_;
    int mss_ = 0;
    int scale_ = 0;
    bool usesSack_ = false;
    Sequence first_ = 0;
    Sequence next_ = 0;
    Sequence read_ = 0;
    Sequence acknowledged_ = 0;
    Sequence edge_ = 0;
    std::optional<Sequence> fin_;

    /// What has come beyond `next_`: the end for each start.
    std::map<Sequence, Sequence> islands_;
    /// Those that changed last, the newest first.
    std::vector<Span> blocks_;
    std::optional<Span> duplicate_;

    std::int64_t buffer_ = std::min(firstBuffer, settings_.receiveBuffer);
    /// The most that was read in a round trip, and the start of the present one.
    std::int64_t mostRead_ = 0;
    Sequence roundStart_ = 0;
    Time roundStartedAt_{0};
};

}  // namespace rekeysim::core::tcp
