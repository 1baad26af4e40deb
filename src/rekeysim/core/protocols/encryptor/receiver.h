#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "rekeysim/core/protocols/encryptor/frame.h"
#include "rekeysim/core/base/host.h"
#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim::core::encryptor {

/// The receiving end of one direction: it fetches the keys that the sender names, and counts frames from
/// shim to shim.
class Receiver {
  public:
    /// As many as the shim's key number tells apart.
    static constexpr std::size_t mostKeys = 256;

    Receiver(Host& host, KeyReader reader);

    /// Fetches the next key of the stream, and calls `confirm` once it has it.
    void fetchKey(std::function<void()> confirm);

    /// Gives `deciphered`, `outOfSync` or `replayed`.
    Fate decipher(const Seal& seal);

    std::size_t keysHeld() const { return fingerprints_.size(); }

  private:
    struct Place {
        std::uint64_t keyPosition;
        std::uint64_t counter;
    };

    void takeKey();
    void eraseOldestKey();

    Host& host_;
    KeyReader reader_;
    Timer keyTimer_;
    std::function<void()> confirm_;
    /// The keys from `firstPosition_` on.
    std::deque<std::size_t> fingerprints_;
    std::uint64_t firstPosition_ = 0;
    std::optional<Place> lastShim_;
    std::uint64_t framesSinceShim_ = 0;
};

}  // namespace rekeysim::core::encryptor
