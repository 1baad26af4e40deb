#include "rekeysim/embedded/link.h"

#include <algorithm>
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
        noteInFragments(packet);
    }
    if (departures_.size() >= countAt_ && isFull(now)) {
        drop(packet, core::Fate::droppedInQueue);
        return;
    }
    const Time departure = std::max(now, busyUntil_);
    departures_.push(departure);
    busyUntil_ = core::after(departure, transmissionTime(packet.bytes()));
    if (drawPerPacket_) {
        delay_ = core::fromSeconds(drawDelay_(departure));
        dropProbability_ = drawDropProbability_(departure);
    }
    const bool lost = random_.uniform() < bursts_.dropProbability(departure, dropProbability_);
    const Time arrival = core::after(busyUntil_, delay_);

    Frame& frame = frames_.spare();
    frame.arrival = arrival;
    frame.lost = lost;
    frame.packet = std::move(packet);
    std::size_t place = frames_.size();
    frames_.push();
    if (place > 0 && frames_[place - 1].arrival > arrival) {
        place = overtake();
    }
    if (place == 0) {
        arrivalAlarm_.startAt(arrival);
    }
}

Time Link::transmissionTime(int bytes) {
    Transmission& known = transmissions_[static_cast<unsigned>(bytes / 4) % transmissions_.size()];
    if (known.bytes != bytes) {
        known = {bytes, core::fromSeconds(8 * (bytes + framingBytes) / bitsPerSecond_)};
    }
    return known.time;
}

bool Link::isFull(Time now) {
    while (!departures_.empty() && departures_.front() <= now) {
        departures_.pop();
    }
    countAt_ = std::min(capacity_, departures_.size() + 64);
    return departures_.size() >= capacity_;
}

std::size_t Link::overtake() {
    std::size_t place = frames_.size() - 1;
    Frame frame = std::move(frames_[place]);
    for (; place > 0 && frames_[place - 1].arrival > frame.arrival; --place) {
        frames_[place] = std::move(frames_[place - 1]);
    }
    frames_[place] = std::move(frame);
    return place;
}

void Link::arrive() {
    // The frame is handed on from its slot, which stays as it is: the receiver sends on other links.
    Frame& frame = frames_.front();
    frames_.pop();
    if (!frames_.empty()) {
        arrivalAlarm_.startAt(frames_.front().arrival);
    }
    if (frame.lost) {
        drop(frame.packet, core::Fate::lostOnLink);
    } else if (!frame.packet.outer.isCut() || isWhole(frame.packet)) {
        receiver_->take(std::move(frame.packet));
    }
}

void Link::noteInFragments(const Packet& packet) {
    inFragments_.emplace(packet.outer.identification, packet.envelope.direction);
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
        metrics_.of(packet.envelope.direction).packetEnded(packet.envelope.sentAt, fate);
    }
}

core::InFlight Link::inFlight() const {
    core::InFlight count;
    for (const auto& [identification, direction] : inFragments_) {
        count.add(direction);
    }
    for (std::size_t i = 0; i < frames_.size(); ++i) {
        const Packet& packet = frames_[i].packet;
        count.add(packet.envelope.direction, !packet.outer.isCut() && packet.measuredBy(metrics_) ? 1 : 0);
    }
    return count;
}

}  // namespace rekeysim::embedded
