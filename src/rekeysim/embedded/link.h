#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <unordered_map>

#include "rekeysim/core/base/ring.h"
#include "rekeysim/core/ipsec/reassembly.h"
#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/core/traffic/burst_loss.h"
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

    /// `receiver` must not send on this link from inside its `take`.
    void connect(PacketSink& receiver) { receiver_ = &receiver; }
    void take(Packet&& packet) override;

    /// The measured data packets in the queue or on the wire.
    core::InFlight inFlight() const;

  private:
    struct Frame {
        Time arrival{0};
        bool lost = false;
        Packet packet;
    };

    struct Transmission {
        int bytes = 0;
        Time time{0};
    };

    Time transmissionTime(int bytes);
    bool isFull(Time now);
    /// Moves the last frame to its place in the order of arrival, and gives that.
    std::size_t overtake();
    void arrive();
    void noteInFragments(const Packet& packet);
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
    /// Those of some recent lengths. The division is slow, and the event loop would wait for it.
    std::array<Transmission, 64> transmissions_;
    Time busyUntil_{0};
    /// When each packet leaves the queue. Those that have left are cleared out at a size of `countAt_`.
    core::Ring<Time> departures_;
    std::size_t countAt_ = 0;
    /// In order of arrival.
    core::Ring<Frame> frames_;
    core::Reassembly reassembly_;
    /// The measured data packets in fragments that are not yet whole, and of which none was dropped.
    std::unordered_map<std::uint32_t, core::DirectionId> inFragments_;
    Alarm arrivalAlarm_;
};

}  // namespace rekeysim::embedded
