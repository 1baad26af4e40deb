#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <unordered_map>

#include "rekeysim/core/address.h"
#include "rekeysim/core/ipsec/replay_window.h"
#include "rekeysim/core/keys/key.h"
#include "rekeysim/core/time.h"

namespace rekeysim::core {

using Spi = std::uint32_t;

class SecureChannel;

struct OutboundSa {
    Spi spi = 0;
    std::size_t keyFingerprint = 0;
    std::uint64_t keyPosition = 0;
    Time installedAt{0};
    /// Only for real encryption.
    std::shared_ptr<const Key> key;
    std::uint32_t lastSequence = 0;

    /// Sequence numbers never wrap (RFC 4303 section 3.3.3), so the SA is then of no more use.
    bool exhausted() const { return lastSequence == std::numeric_limits<std::uint32_t>::max(); }
};

struct InboundSa {
    SecureChannel* channel;
    std::size_t keyFingerprint;
    std::uint64_t keyPosition;
    std::shared_ptr<const Key> key;
    ReplayWindow replay;
};

/// The inbound SAs of a host, by sender and SPI. Every operation takes constant time.
class SaDatabase {
  public:
    void install(Address sender, Spi spi, const InboundSa& sa) {
        if (!sas_.emplace(index(sender, spi), sa).second) {
            throw std::logic_error("Two installed SAs share an SPI");
        }
    }

    InboundSa* find(Address sender, Spi spi) {
        const auto found = sas_.find(index(sender, spi));
        return found == sas_.end() ? nullptr : &found->second;
    }

    void remove(Address sender, Spi spi) { sas_.erase(index(sender, spi)); }
    std::size_t size() const { return sas_.size(); }

  private:
    static std::uint64_t index(Address sender, Spi spi) { return (std::uint64_t{sender} << 32U) | spi; }

    std::unordered_map<std::uint64_t, InboundSa> sas_;
};

}  // namespace rekeysim::core
