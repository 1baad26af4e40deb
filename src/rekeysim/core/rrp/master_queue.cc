#include "rekeysim/core/rrp/master_queue.h"

#include <algorithm>
#include <utility>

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
    channel_.installOutbound(host_.now(), queue_.front().spi, queue_.front().key);
    chain_.reader().noteConsumed(host_.now());
    queue_.pop_front();
    draw();
}

void MasterQueue::draw() {
    while (queue_.size() < std::max<std::size_t>(1, chain_.ahead())) {
        const auto next = chain_.next(host_.now());
        if (!next) {
            refillTimer_.startAt(chain_.reader().retryAt());
            return;
        }
        queue_.push_back(*next);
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
