#include "rekeysim/core/protocols/rrp/master_queue.h"

#include <utility>

#include "rekeysim/core/prefetch.h"

namespace rekeysim::core::rrp {

MasterQueue::MasterQueue(Host& host, Metrics& metrics, SecureChannel& channel, KeyChain chain,
                         std::function<void()> firstInstalled, std::function<void()> refilled)
    : host_(host),
      channel_(channel),
      chain_(std::move(chain)),
      firstInstalled_(std::move(firstInstalled)),
      refilled_(std::move(refilled)),
      refillTimer_(host, [this] { refill(); }) {
    metrics.addKeyStock([this](Time /*now*/) {
        return static_cast<std::int64_t>(queue_.size()) * chain_.reader().keyBits();
    });
}

void MasterQueue::restartAt(std::uint64_t position) {
    clear();
    chain_.restartAt(position);
    awaitsFirst_ = true;
    refill();
}

std::uint64_t MasterQueue::clear() {
    refillTimer_.stop();
    channel_.removeOutbound(host_.now());
    chain_.reader().noteDiscarded(queue_.size());
    queue_.clear();
    return chain_.reader().position();
}

void MasterQueue::installNext() {
    const Time now = host_.now();
    channel_.installOutbound(now, queue_.front().spi, queue_.front().key);
    chain_.reader().noteConsumed(now);
    queue_.pop();
    if (queue_.size() > 2) {
        prefetchLine(&queue_[2]);  // a long queue is not in the cache
    }
    draw();
}

void MasterQueue::draw() {
    while (queue_.size() < capacity()) {
        if (!chain_.next(host_.now(), queue_.spare())) {
            refillTimer_.startAt(chain_.reader().retryAt());
            return;
        }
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
