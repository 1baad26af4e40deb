#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "rekeysim/core/keys/key_manager.h"
#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/core/protocols/encryptor/frame.h"

namespace rekeysim::core::encryptor {

/// The receiving end of one direction: it fetches the keys that the sender names, and counts frames from
/// shim to shim.
class Receiver {
  public:
    /// As many as the shim's key number tells apart.
    static constexpr std::size_t mostKeys = 256;

    Receiver(std::unique_ptr<KeyStream> keys, std::function<void(Note)> tellPeer)
        : keys_(std::move(keys)), tellPeer_(std::move(tellPeer)) {}

    /// Fetches a key that is later than all before, and tells the peer whether it has it.
    void fetchKey(std::uint64_t position);
    /// The peer no longer waits for that.
    void cancel() { keys_->cancel(); }

    /// Gives `deciphered`, `outOfSync` or `replayed`.
    Fate decipher(const Seal& seal);

    std::size_t keysHeld() const { return fingerprints_.size(); }

  private:
    struct Place {
        std::uint64_t keyPosition;
        std::uint64_t counter;
    };

    void eraseOldestKey();

    std::unique_ptr<KeyStream> keys_;
    std::function<void(Note)> tellPeer_;
    /// The keys from `firstPosition_` on.
    std::deque<std::size_t> fingerprints_;
    std::uint64_t firstPosition_ = 0;
    std::optional<Place> lastShim_;
    std::uint64_t framesSinceShim_ = 0;
};

}  // namespace rekeysim::core::encryptor
