#pragma once

#include <cstddef>
#include <deque>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/time.h"

namespace rekeysim::core::encryptor {

/// The processing and the queue of one direction. All frames take equally long, so they keep their order.
class Pipeline {
  public:
    explicit Pipeline(const Parameters& parameters)
        : delay_(parameters.duration("processingDelay")),
          capacity_(static_cast<std::size_t>(parameters.integer("queueCapacity"))) {}

    Time delay() const { return delay_; }

    /// Takes a frame, unless those in processing and the `waiting` ones at the port fill the queue.
    bool admit(Time now, std::size_t waiting) {
        while (!doneAt_.empty() && doneAt_.front() < now) {
            doneAt_.pop_front();
        }
        if (doneAt_.size() + waiting >= capacity_) {
            return false;
        }
        doneAt_.push_back(after(now, delay_));
        return true;
    }

  private:
    Time delay_;
    std::size_t capacity_;
    std::deque<Time> doneAt_;
};

}  // namespace rekeysim::core::encryptor
