#include "rekeysim/core/protocols/ipseq/key_buffer.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

namespace rekeysim::core::ipseq {

KeyBuffer::KeyBuffer(const Settings& settings, std::function<void()> keyCame)
    : host_(settings.context.host),
      supply_(settings.context.keys),
      reader_(settings.dataKeys(Role::master)),
      capacity_(static_cast<std::size_t>(settings.context.parameters.integer("keyBufferSize"))),
      sharers_(2 * settings.context.parameters.number("tunnelCount")),
      requestRate_(settings.context.parameters.number("keyRequestRate")),
      timer_(host_, [this, keyCame = std::move(keyCame)] {
          refill();
          if (!empty()) {
              keyCame();
          }
      }) {
    if (requestRate_ == 0) {
        requestRate_ = std::numeric_limits<double>::infinity();
    }
    settings.context.metrics.addKeyStock(
        [this](Time /*now*/) { return static_cast<std::int64_t>(keys_.size()) * reader_.keyBits(); });
}

Key KeyBuffer::take() {
    const Key key = keys_.front();
    keys_.pop_front();
    refill();
    return key;
}

double KeyBuffer::keysPerSecond() const {
    return std::min(supply_.meanRate(host_.now()) / sharers_, requestRate_) /
           static_cast<double>(reader_.keyBits());
}

void KeyBuffer::refill() {
    const Time now = host_.now();
    while (keys_.size() < capacity_) {
        if (!requested_) {
            if (now < nextRequestAt_) {
                timer_.startAt(nextRequestAt_);
                return;
            }
            requested_ = true;
            nextRequestAt_ = after(now, fromSeconds(static_cast<double>(reader_.keyBits()) / requestRate_));
        }
        const auto key = reader_.take(now);
        if (!key) {
            timer_.startAt(reader_.retryAt());
            return;
        }
        requested_ = false;
        keys_.push_back(*key);
    }
}

}  // namespace rekeysim::core::ipseq
