#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <unordered_set>
#include <vector>

#include "rekeysim/core/burst_loss.h"
#include "rekeysim/core/ipsec/reassembly.h"
#include "rekeysim/core/metrics.h"
#include "rekeysim/embedded/module.h"
#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// One direction of a PPP link: a drop-tail queue, a transmitter and a LossyChannel.
///
/// The queue is first in, first out, so a packet's departure is known when it joins, and only its
/// arrival needs an event. A protected packet crosses this one link, so its fragments are joined here, and
/// the packet ledger counts it once.
class Link : public PacketSink {
  public:
    /// INET's PPP frames have a header of 5 bytes and a trailer of 2.
    static constexpr int framingBytes = 7;

    Link(Scheduler& scheduler, core::Metrics& metrics, const Module& channel, const Module& queue);

    void connect(PacketSink& receiver) { receiver_ = &receiver; }
    void take(Packet&& packet) override;

    /// The measured data packets in the queue or on the wire.
    std::int64_t inFlight() const;

  private:
    struct Frame {
        Time arrival;
        bool lost;
        Packet packet;
    };

    void arrive();
    bool isWhole(Packet& packet);
    void drop(const Packet& packet, core::Fate fate);

    Scheduler& scheduler_;
    core::Metrics& metrics_;
    RandomStream& random_;
    PacketSink* receiver_ = nullptr;
    double bitsPerSecond_;
    std::size_t capacity_;
    bool drawPerPacket_;
    std::function<double(Time)> drawDelay_;
    std::function<double(Time)> drawDropProbability_;
    Time delay_;
    double dropProbability_;
    core::BurstLoss bursts_;
    Time busyUntil_{0};
    /// When each queued packet will leave the queue.
    std::deque<Time> departures_;
    /// From `arrived_` on, in order of arrival. A deque would allocate for every other frame.
    std::vector<Frame> frames_;
    std::ptrdiff_t arrived_ = 0;
    core::Reassembly reassembly_;
    /// The measured data packets in fragments that are not yet whole, and of which none was dropped.
    std::unordered_set<std::uint32_t> inFragments_;
    Alarm arrivalAlarm_;
};

}  // namespace rekeysim::embedded
