#pragma once

#include <algorithm>
#include <any>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/core/base/ring.h"
#include "rekeysim/core/crypto/spi_chain.h"

namespace rekeysim::core::rrp {

/// An SPI chain for both ends of a stream. Each reads it at its own pace, and each SPI is computed once, as
/// hashing is the dearest part of a key change. Ends that differ in secret or settings get a chain each.
class SharedSpiChain {
  public:
    SharedSpiChain(const Key& secret, SpiSpace space, std::size_t distinct)
        : secret_(secret), space_(space), distinct_(distinct), chain_(secret, space, distinct) {}

    /// The chain that the other end has left in `memo`, if this end would compute the same. Otherwise a new
    /// one, which takes its place.
    static std::shared_ptr<SharedSpiChain> join(std::any& memo, Role role, const Key& secret, SpiSpace space,
                                                std::size_t distinct) {
        if (const auto* offered = std::any_cast<std::shared_ptr<SharedSpiChain>>(&memo)) {
            SharedSpiChain& other = **offered;
            if (other.read_[static_cast<int>(role)] == 0 && other.isFor(secret, space, distinct)) {
                return *offered;
            }
            other.leave(role);
        }
        return memo.emplace<std::shared_ptr<SharedSpiChain>>(
            std::make_shared<SharedSpiChain>(secret, space, distinct));
    }

    Spi next(Role role) {
        const std::uint64_t place = read_[static_cast<int>(role)]++ - first_;
        if (place == unread_.size()) {
            unread_.push(chain_.next());
        }
        const Spi spi = unread_[place];
        for (; !unread_.empty() && first_ < std::min(read_[0], read_[1]); ++first_) {
            unread_.pop();
        }
        return spi;
    }

    /// Loads the processor's cache for `next`, and guesses what that will give.
    Spi prefetch(Role role) const {
        chain_.prefetch();
        const std::uint64_t place = read_[static_cast<int>(role)] - first_;
        return place < unread_.size() ? unread_[place] : chain_.likelyNext();
    }

    /// This end reads no more, so nothing is kept for it.
    void leave(Role role) { read_[static_cast<int>(role)] = std::numeric_limits<std::uint64_t>::max(); }

  private:
    bool isFor(const Key& secret, SpiSpace space, std::size_t distinct) const {
        return secret.size == secret_.size && secret.bytes == secret_.bytes && space.base == space_.base &&
               space.mask == space_.mask && distinct == distinct_;
    }

    /// How many SPIs each end has read.
    std::array<std::uint64_t, 2> read_{};
    /// The SPIs from number `first_` on.
    Ring<Spi> unread_;
    std::uint64_t first_ = 0;
    Key secret_;
    SpiSpace space_;
    std::size_t distinct_;
    SpiChain chain_;
};

}  // namespace rekeysim::core::rrp
