#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <optional>

#include "rekeysim/core/parameters.h"
#include "rekeysim/core/time.h"

namespace rekeysim::core {

/// The one processor that protects and verifies a host's packets, in order of arrival.
class Processor {
  public:
    explicit Processor(const Parameters& parameters)
        : packetSeconds_(parameters.number("perPacketCost")),
          byteSeconds_(parameters.number("perByteCost")),
          capacity_(static_cast<std::size_t>(parameters.integer("processingQueueCapacity"))) {}

    /// When the packet will be done, or nothing if the queue is full.
    std::optional<Time> admit(Time now, int bytes) {
        if (packetSeconds_ == 0 && byteSeconds_ == 0 && freeAt_ <= now) {
            return now;
        }
        while (!doneAt_.empty() && doneAt_.front() <= now) {
            doneAt_.pop_front();
        }
        if (doneAt_.size() >= capacity_) {
            return std::nullopt;
        }
        doneAt_.push_back(occupy(now, fromSeconds(packetSeconds_ + (byteSeconds_ * bytes))));
        return doneAt_.back();
    }

    /// Takes on work that is never refused, and gives when it will be done.
    Time occupy(Time now, Time work) { return freeAt_ = after(std::max(now, freeAt_), work); }

  private:
    double packetSeconds_;
    double byteSeconds_;
    std::size_t capacity_;
    std::deque<Time> doneAt_;
    Time freeAt_{0};
};

}  // namespace rekeysim::core
