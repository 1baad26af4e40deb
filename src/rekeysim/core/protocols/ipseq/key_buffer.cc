#include "rekeysim/core/protocols/ipseq/key_buffer.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

namespace rekeysim::core::ipseq {

KeyBuffer::KeyBuffer(const Settings& settings, std::function<void()> keyCame)
    : host_(settings.context.host),
      keyCame_(std::move(keyCame)),
      feed_(settings.dataKeys(Role::master), [this] { resume(); }),
      capacity_(static_cast<std::size_t>(settings.context.parameters.integer("keyBufferSize"))),
      requestRate_(settings.context.parameters.number("keyRequestRate")),
      timer_(host_, [this] { resume(); }) {
    if (requestRate_ == 0) {
        requestRate_ = std::numeric_limits<double>::infinity();
    }
    settings.context.metrics.addKeyStock(
        [this](Time /*now*/) { return static_cast<std::int64_t>(keys_.size()) * feed_.stream().keyBits(); });
}

Key KeyBuffer::take() {
    const Key key = keys_.front();
    keys_.pop_front();
    refill();
    return key;
}

double KeyBuffer::keysPerSecond() const {
    return std::min(feed_.stream().fairRate(), requestRate_) / static_cast<double>(feed_.stream().keyBits());
}

void KeyBuffer::resume() {
    refill();
    if (!empty()) {
        keyCame_();
    }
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
            nextRequestAt_ =
                after(now, fromSeconds(static_cast<double>(feed_.stream().keyBits()) / requestRate_));
        }
        const KeyReply* reply = feed_.take();
        if (reply == nullptr) {
            return;
        }
        requested_ = false;
        keys_.push_back(reply->key);
    }
}

}  // namespace rekeysim::core::ipseq
