#include "rekeysim/embedded/link.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace rekeysim::embedded {

Link::Link(Scheduler& scheduler, core::Metrics& metrics, const Module& channel, const Module& queue)
    : scheduler_(scheduler),
      metrics_(metrics),
      random_(channel.random()),
      bitsPerSecond_(channel.number("datarate")),
      // INET's -1, for no limit, becomes the largest size.
      capacity_(static_cast<std::size_t>(queue.integer("packetCapacity"))),
      drawPerPacket_(channel.flag("drawPerPacket")),
      drawDelay_(channel.samplerAt("delay")),
      drawDropProbability_(channel.samplerAt("dropProbability")),
      delay_(core::fromSeconds(drawDelay_(scheduler.now()))),
      dropProbability_(drawDropProbability_(scheduler.now())),
      bursts_(channel, [this] { return random_.uniform(); }),
      arrivalAlarm_(scheduler, [this] { arrive(); }) {}

void Link::take(Packet&& packet) {
    const Time now = scheduler_.now();
    if (packet.outer.isCut() && !packet.outer.isLater() && packet.measuredBy(metrics_)) {
        inFragments_.insert(packet.outer.identification);
    }
    while (!departures_.empty() && departures_.front() <= now) {
        departures_.pop_front();
    }
    if (departures_.size() >= capacity_) {
        drop(packet, core::Fate::droppedInQueue);
        return;
    }
    const Time departure = std::max(now, busyUntil_);
    if (departure > now) {
        departures_.push_back(departure);
    }
    busyUntil_ =
        core::after(departure, core::fromSeconds(8 * (packet.bytes() + framingBytes) / bitsPerSecond_));
    if (drawPerPacket_) {
        delay_ = core::fromSeconds(drawDelay_(departure));
        dropProbability_ = drawDropProbability_(departure);
    }
    const bool lost = random_.uniform() < bursts_.dropProbability(departure, dropProbability_);
    const Time arrival = core::after(busyUntil_, delay_);

    auto place = frames_.end();
    const auto first = frames_.begin() + arrived_;
    while (place != first && std::prev(place)->arrival > arrival) {
        --place;
    }
    if (place == first) {
        arrivalAlarm_.startAt(arrival);
    }
    if (place == frames_.end()) {
        frames_.push_back({arrival, lost, std::move(packet)});
    } else {
        frames_.insert(place, {arrival, lost, std::move(packet)});
    }
}

void Link::arrive() {
    Frame frame = std::move(frames_[arrived_++]);
    if (const auto size = static_cast<std::ptrdiff_t>(frames_.size()); arrived_ < size) {
        arrivalAlarm_.startAt(frames_[arrived_].arrival);
    }
    // Dropping the arrived frames in batches moves each of the others only now and then.
    if (arrived_ >= 32 && 4 * arrived_ >= 3 * static_cast<std::ptrdiff_t>(frames_.size())) {
        frames_.erase(frames_.begin(), frames_.begin() + std::exchange(arrived_, 0));
    }
    if (frame.lost) {
        drop(frame.packet, core::Fate::lostOnLink);
    } else if (!frame.packet.outer.isCut() || isWhole(frame.packet)) {
        receiver_->take(std::move(frame.packet));
    }
}

bool Link::isWhole(Packet& packet) {
    const Fragment fragment = std::exchange(packet.outer, {});
    if (!reassembly_.completes(scheduler_.now(), 0, fragment.identification, fragment.bytes,
                               packet.envelope.bytes)) {
        return false;
    }
    inFragments_.erase(fragment.identification);
    return true;
}

void Link::drop(const Packet& packet, core::Fate fate) {
    if (packet.outer.isCut() ? inFragments_.erase(packet.outer.identification) != 0
                             : packet.envelope.isData) {
        metrics_.packetEnded(packet.envelope.sentAt, fate);
    }
}

std::int64_t Link::inFlight() const {
    return static_cast<std::int64_t>(inFragments_.size()) +
           std::count_if(frames_.begin() + arrived_, frames_.end(), [this](const Frame& frame) {
               return !frame.packet.outer.isCut() && frame.packet.measuredBy(metrics_);
           });
}

}  // namespace rekeysim::embedded
