#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "rekeysim/core/keys/key_supply.h"
#include "rekeysim/core/rrp/spi_chain.h"

namespace rekeysim::core::rrp {

struct SpiAndKey {
    Spi spi;
    Key key;
};

/// One end's sequence of SPIs and keys. The first key after a restart seeds the SPI chain and protects
/// nothing.
class KeyChain {
  public:
    KeyChain(KeyReader reader, SpiSpace space, std::size_t installedSas)
        : reader_(reader), space_(space), installedSas_(installedSas) {}

    /// The size of the slave's window.
    std::size_t installedSas() const { return installedSas_; }
    /// How many of those SAs lie ahead of the current one.
    std::size_t ahead() const { return installedSas_ / 2; }

    KeyReader& reader() { return reader_; }
    const KeyReader& reader() const { return reader_; }

    /// Starts a new chain at a position of the key stream. Returns the position of its first SA's key.
    std::uint64_t restartAt(std::uint64_t position) {
        reader_.skipTo(position);
        spis_.reset();
        return position + 1;
    }

    /// Nothing if the key supply is short; ask again at `reader().retryAt()`.
    std::optional<SpiAndKey> next(Time now) {
        if (!spis_) {
            const auto secret = reader_.take(now);
            if (!secret) {
                return std::nullopt;
            }
            reader_.noteConsumed(now);
            spis_.emplace(*secret, space_, installedSas_);
        }
        const auto key = reader_.take(now);
        if (!key) {
            return std::nullopt;
        }
        return SpiAndKey{spis_->next(), *key};
    }

  private:
    KeyReader reader_;
    SpiSpace space_;
    std::size_t installedSas_;
    std::optional<SpiChain> spis_;
};

}  // namespace rekeysim::core::rrp
