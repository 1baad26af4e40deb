#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <vector>

#include "rekeysim/core/address.h"
#include "rekeysim/core/ipsec/flat_index.h"
#include "rekeysim/core/ipsec/key_windows.h"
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
    InboundKey key;
    ReplayWindow replay;
    /// Stands in place of `key` once the SA has had a second one.
    std::shared_ptr<KeyWindows> windows = nullptr;

    /// Null if the key is erased.
    const InboundKey* keyFor(std::uint32_t sequence) const {
        return windows ? windows->find(sequence) : &key;
    }
};

/// The inbound SAs of a host, by sender and SPI. Every operation takes constant time.
class SaDatabase {
  public:
    void install(Address sender, Spi spi, const InboundSa& sa) {
        if (find(sender, spi) != nullptr) {
            throw std::logic_error("Two installed SAs share an SPI");
        }
        if (free_.empty()) {
            places_.insert(index(sender, spi), static_cast<std::uint32_t>(sas_.size()));
            sas_.push_back(sa);
        } else {
            places_.insert(index(sender, spi), free_.back());
            sas_[free_.back()] = sa;
            free_.pop_back();
        }
    }

    /// The pointer is good until the next `install`.
    InboundSa* find(Address sender, Spi spi) {
        const std::uint32_t place = places_.find(index(sender, spi));
        return place == FlatIndex::none ? nullptr : &sas_[place];
    }

    void remove(Address sender, Spi spi) {
        if (const std::uint32_t place = places_.erase(index(sender, spi)); place != FlatIndex::none) {
            sas_[place].key.bytes.reset();
            sas_[place].windows.reset();
            free_.push_back(place);
        }
    }

    std::size_t size() const { return places_.size(); }

  private:
    static std::uint64_t index(Address sender, Spi spi) { return (std::uint64_t{sender} << 32U) | spi; }

    FlatIndex places_;
    std::vector<InboundSa> sas_;
    std::vector<std::uint32_t> free_;
};

}  // namespace rekeysim::core
