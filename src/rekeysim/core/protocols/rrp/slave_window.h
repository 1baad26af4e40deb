#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "rekeysim/core/base/ring.h"
#include "rekeysim/core/ipsec/secure_channel.h"
#include "rekeysim/core/protocols/rrp/key_chain.h"

namespace rekeysim::core::rrp {

/// The slave's side of one channel: the current SA, with SAs installed ahead of it and behind it.
class SlaveWindow {
  public:
    /// `moved` runs after the installed SAs have changed, if any are left.
    SlaveWindow(SecureChannel& channel, KeyChain::Settings chain, std::function<void()> moved);

    /// Replaces all SAs with those from a position of the key stream.
    void restartAt(std::uint64_t position);
    /// Keeps the SAs, but moves no more until it is restarted. Returns the first position not yet drawn.
    std::uint64_t freeze();
    /// The same, and removes the SAs.
    std::uint64_t clear();
    /// Makes a later key the current one. An earlier one changes nothing.
    void advanceTo(std::uint64_t position);

    std::uint64_t current() const { return current_; }
    bool empty() const { return spis_.empty(); }
    /// The oldest and the newest installed position, if not empty.
    std::uint64_t first() const { return first_; }
    std::uint64_t last() const { return first_ + spis_.size() - 1; }
    /// Whether a position lies beyond all keys that have come.
    bool awaits(std::uint64_t position) const { return position >= first_ + spis_.size(); }
    /// Whether a position in the window has no SA, because the key manager has lost its key.
    bool lacks(std::uint64_t position) const { return spiAt(position) == noSa; }
    /// The SPI of an installed position.
    std::optional<Spi> spiAt(std::uint64_t position) const;

  private:
    static constexpr Spi noSa = 0;

    void fill();
    void removeBefore(std::uint64_t position);

    SecureChannel& channel_;
    KeyChain chain_;
    std::function<void()> moved_;
    bool frozen_ = true;
    std::uint64_t current_ = 0;
    std::uint64_t first_ = 0;
    /// `noSa` where the key manager has lost the key.
    Ring<Spi> spis_;
};

}  // namespace rekeysim::core::rrp
