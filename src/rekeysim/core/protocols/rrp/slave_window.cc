#include "rekeysim/core/protocols/rrp/slave_window.h"

#include <utility>

namespace rekeysim::core::rrp {

SlaveWindow::SlaveWindow(SecureChannel& channel, KeyChain::Settings chain, std::function<void()> moved)
    : channel_(channel), chain_(std::move(chain), [this] { fill(); }), moved_(std::move(moved)) {}

void SlaveWindow::restartAt(std::uint64_t position) {
    clear();
    frozen_ = false;
    first_ = current_ = chain_.restartAt(position);
    fill();
}

std::uint64_t SlaveWindow::freeze() {
    frozen_ = true;
    return chain_.stop();
}

std::uint64_t SlaveWindow::clear() {
    removeBefore(first_ + spis_.size());
    return freeze();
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
        const auto next = chain_.next();
        if (!next) {
            break;
        }
        if (next->key != nullptr) {
            channel_.installInbound(next->spi, *next->key);
        }
        spis_.push(next->key != nullptr ? next->spi : noSa);
        removeBefore(begin);
    }
    if (!empty()) {
        moved_();
    }
}

void SlaveWindow::removeBefore(std::uint64_t position) {
    for (; first_ < position && !spis_.empty(); ++first_) {
        channel_.removeInbound(spis_.front());
        spis_.pop();
    }
}

}  // namespace rekeysim::core::rrp
