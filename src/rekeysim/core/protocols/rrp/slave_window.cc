#include "rekeysim/core/protocols/rrp/slave_window.h"

#include <utility>

namespace rekeysim::core::rrp {
namespace {

// The SAs of a larger window fall out of the processor's cache between one use and the next.
constexpr std::size_t mostInCache = 256;

}  // namespace

SlaveWindow::SlaveWindow(Host& host, SecureChannel& channel, KeyChain chain, std::function<void()> moved)
    : host_(host),
      channel_(channel),
      chain_(std::move(chain)),
      moved_(std::move(moved)),
      refillTimer_(host, [this] { fill(); }) {}

void SlaveWindow::restartAt(std::uint64_t position) {
    refillTimer_.stop();
    removeBefore(first_ + spis_.size());
    frozen_ = false;
    first_ = current_ = chain_.restartAt(position);
    fill();
}

std::uint64_t SlaveWindow::freeze() {
    refillTimer_.stop();
    frozen_ = true;
    return chain_.reader().position();
}

void SlaveWindow::advanceTo(std::uint64_t position) {
    if (!frozen_ && position > current_) {
        current_ = position;
        fill();
    }
}

std::optional<Spi> SlaveWindow::spiAt(std::uint64_t position) const {
    if (position < first_ || position - first_ >= spis_.size()) {
        return std::nullopt;
    }
    return spis_[position - first_];
}

void SlaveWindow::fill() {
    const std::uint64_t end = current_ + chain_.ahead() + 1;
    const std::uint64_t begin = end > chain_.installedSas() ? end - chain_.installedSas() : 0;
    // The oldest go first, so the window never holds more SAs than the SPI chain keeps distinct.
    removeBefore(begin);
    while (first_ + spis_.size() < end) {
        SpiAndKey next;
        if (!chain_.next(host_.now(), next)) {
            refillTimer_.startAt(chain_.reader().retryAt());
            break;
        }
        channel_.installInbound(next.spi, next.key);
        spis_.push(next.spi);
        removeBefore(begin);
    }
    if (spis_.size() > mostInCache) {
        prefetch();
    }
    if (!empty()) {
        moved_();
    }
}

// The next key change installs one SA, removes the oldest, and brings packets under the one after the
// current.
void SlaveWindow::prefetch() const {
    channel_.expectSoon(chain_.prefetch());
    for (const std::uint64_t position : {first_, current_ + 1}) {
        if (position >= first_ && position < last()) {
            channel_.expectNext(spis_[position - first_]);
            channel_.expectSoon(spis_[position - first_ + 1]);
        }
    }
}

void SlaveWindow::removeBefore(std::uint64_t position) {
    for (; first_ < position && !spis_.empty(); ++first_) {
        channel_.removeInbound(spis_.front());
        spis_.pop();
    }
}

}  // namespace rekeysim::core::rrp
