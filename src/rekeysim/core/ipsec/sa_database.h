#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/flat_map.h"
#include "rekeysim/core/base/time.h"
#include "rekeysim/core/crypto/key.h"
#include "rekeysim/core/ipsec/key_windows.h"
#include "rekeysim/core/ipsec/replay_window.h"

namespace rekeysim::core {

class SecureChannel;

struct OutboundSa {
    Spi spi = 0;
    std::size_t keyFingerprint = 0;
    std::uint64_t keyPosition = 0;
    Time installedAt{0};
    /// Only for real encryption.
    std::shared_ptr<const Key> key;
    std::uint64_t lastSequence = 0;
};

struct InboundSa {
    /// Null while the place is free.
    SecureChannel* channel = nullptr;
    Spi spi = 0;
    InboundKey key{};
    /// Stands in place of `key` once the SA has had a second one.
    std::shared_ptr<KeyWindows> windows;
    ReplayWindow replay;

    /// Null if the key is erased.
    const InboundKey* keyFor(std::uint64_t sequence) const {
        return windows ? windows->find(sequence) : &key;
    }
};

/// The inbound SAs of a host, by sender and SPI. All but `removeAll` takes constant time.
class SaDatabase {
  public:
    void install(Address sender, Spi spi, SecureChannel& channel, InboundKey key,
                 std::uint32_t replayWindow) {
        if (free_.empty()) {
            addPlace();
        }
        InboundSa& sa = *free_.back();
        if (!places_.insert(index(sender, spi), &sa)) {
            throw std::logic_error("Two installed SAs share an SPI");
        }
        free_.pop_back();
        sa.channel = &channel;
        sa.spi = spi;
        sa.key = std::move(key);
        sa.replay.restart(replayWindow);
    }

    /// The pointer is good until the SA is removed.
    InboundSa* find(Address sender, Spi spi) { return places_.find(index(sender, spi)); }

    /// Whether there was one.
    bool remove(Address sender, Spi spi) {
        InboundSa* sa = places_.erase(index(sender, spi));
        if (sa != nullptr) {
            sa->channel = nullptr;
            sa->key.bytes.reset();
            sa->windows.reset();
            free_.push_back(sa);
        }
        return sa != nullptr;
    }

    void removeAll(Address sender, const SecureChannel& channel) {
        for (const InboundSa& sa : sas_) {
            if (sa.channel == &channel) {
                remove(sender, sa.spi);
            }
        }
    }

    std::size_t size() const { return places_.size(); }

  private:
    static std::uint64_t index(Address sender, Spi spi) { return (std::uint64_t{sender} << 32U) | spi; }

    void addPlace() { free_.push_back(&sas_.emplace_back()); }

    FlatPointers<InboundSa> places_;
    std::deque<InboundSa> sas_;
    std::vector<InboundSa*> free_;
};

}  // namespace rekeysim::core
