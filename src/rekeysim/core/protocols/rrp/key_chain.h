#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "rekeysim/core/crypto/spi_chain.h"
#include "rekeysim/core/keys/key_feed.h"

namespace rekeysim::core::rrp {

/// One end's sequence of SPIs and keys. The first key after a restart seeds the SPI chain and protects
/// nothing.
class KeyChain {
  public:
    struct Settings {
        std::unique_ptr<KeyStream> stream;
        SpiSpace space;
        /// The size of the slave's window.
        std::size_t installedSas;
        HashMemo* hashes;
    };

    /// `key` is good until the next draw. It is null if the key manager has lost that key or the seed.
    struct Drawn {
        Spi spi;
        const Key* key;
    };

    /// `came` runs when a key is there that `next` could not give, and must call `next`.
    KeyChain(Settings settings, std::function<void()> came)
        : feed_(std::move(settings.stream), std::move(came)),
          space_(settings.space),
          installedSas_(settings.installedSas),
          hashes_(settings.hashes) {}

    std::size_t installedSas() const { return installedSas_; }
    /// How many of those SAs lie ahead of the current one.
    std::size_t ahead() const { return installedSas_ / 2; }
    KeyStream& stream() const { return feed_.stream(); }

    /// Waits for no more keys. Returns the first position not yet drawn.
    std::uint64_t stop() {
        feed_.cancel();
        return stream().position();
    }

    /// Starts a new chain at a position of the key stream. Returns the position of its first SA's key.
    std::uint64_t restartAt(std::uint64_t position) {
        stop();
        stream().skipTo(position);
        seeded_ = false;
        spis_.reset();
        return position + 1;
    }

    /// Nothing while the key has not come.
    std::optional<Drawn> next() {
        const KeyReply* reply = seeded_ || seed() ? feed_.take() : nullptr;
        if (reply == nullptr) {
            return std::nullopt;
        }
        return spis_ ? Drawn{spis_->next(), reply->given() ? &reply->key : nullptr} : Drawn{0, nullptr};
    }

  private:
    bool seed() {
        const KeyReply* reply = feed_.take();
        seeded_ = reply != nullptr;
        if (seeded_ && reply->given()) {
            stream().noteConsumed();
            spis_.emplace(reply->key, space_, installedSas_, hashes_);
        }
        return seeded_;
    }

    KeyFeed feed_;
    SpiSpace space_;
    std::size_t installedSas_;
    HashMemo* hashes_;
    bool seeded_ = false;
    std::optional<SpiChain> spis_;
};

}  // namespace rekeysim::core::rrp
