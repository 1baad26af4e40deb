#include "rekeysim/core/protocols/rrp/master_queue.h"

#include <utility>

namespace rekeysim::core::rrp {

MasterQueue::MasterQueue(Host& host, Metrics& metrics, SecureChannel& channel, KeyChain::Settings chain,
                         std::function<void()> firstInstalled, std::function<void()> refilled)
    : host_(host),
      channel_(channel),
      chain_(std::move(chain), [this] { refill(); }),
      firstInstalled_(std::move(firstInstalled)),
      refilled_(std::move(refilled)) {
    metrics.addKeyStock([this](Time /*now*/) {
        return static_cast<std::int64_t>(queue_.size()) * chain_.stream().keyBits();
    });
}

void MasterQueue::restartAt(std::uint64_t position) {
    clear();
    chain_.restartAt(position);
    awaitsFirst_ = true;
    refill();
}

std::uint64_t MasterQueue::clear() {
    channel_.removeOutbound(host_.now());
    chain_.stream().noteDiscarded(queue_.size());
    queue_.clear();
    return chain_.stop();
}

void MasterQueue::installNext() {
    channel_.installOutbound(host_.now(), queue_.front().spi, queue_.front().key);
    chain_.stream().noteConsumed();
    queue_.pop();
    draw();
}

void MasterQueue::draw() {
    while (queue_.size() < capacity()) {
        const auto drawn = chain_.next();
        if (!drawn) {
            return;
        }
        queue_.spare().spi = drawn->spi;
        queue_.spare().key = *drawn->key;
        queue_.push();
    }
}

void MasterQueue::refill() {
    draw();
    if (queue_.empty()) {
        return;
    }
    if (std::exchange(awaitsFirst_, false)) {
        installNext();
        firstInstalled_();
    } else {
        refilled_();
    }
}

}  // namespace rekeysim::core::rrp
