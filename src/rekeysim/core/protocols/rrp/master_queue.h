#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/base/ring.h"
#include "rekeysim/core/ipsec/secure_channel.h"
#include "rekeysim/core/protocols/rrp/key_chain.h"

namespace rekeysim::core::rrp {

struct SpiAndKey {
    Spi spi = 0;
    Key key;
};

/// The master's side of one channel: one installed SA, and the SPIs and keys queued behind it.
class MasterQueue {
  public:
    /// `firstInstalled` runs when a restarted queue has installed its first SA, and `refilled`
    /// when a later key has come that had to be waited for.
    MasterQueue(Host& host, Metrics& metrics, SecureChannel& channel, KeyChain::Settings chain,
                std::function<void()> firstInstalled, std::function<void()> refilled);

    /// Fills the queue from a position of the key stream, and installs an SA as soon as there is a key.
    void restartAt(std::uint64_t position);
    /// Removes the SA, discards the queue and draws no more keys. Returns the first position not yet drawn.
    std::uint64_t clear();

    const std::optional<OutboundSa>& installed() const { return channel_.outbound(); }
    /// What `installNext` would install, or null if the key supply is short.
    const SpiAndKey* upcoming() const { return queue_.empty() ? nullptr : &queue_.front(); }
    void installNext();
    const KeyStream& keys() const { return chain_.stream(); }
    /// The share of the queue that holds keys.
    double fill() const { return static_cast<double>(queue_.size()) / static_cast<double>(capacity()); }

  private:
    std::size_t capacity() const { return std::max<std::size_t>(1, chain_.ahead()); }
    void draw();
    void refill();

    Host& host_;
    SecureChannel& channel_;
    KeyChain chain_;
    std::function<void()> firstInstalled_;
    std::function<void()> refilled_;
    bool awaitsFirst_ = false;
    Ring<SpiAndKey> queue_;
};

}  // namespace rekeysim::core::rrp
