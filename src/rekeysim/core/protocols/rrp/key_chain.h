#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/core/protocols/rrp/shared_spi_chain.h"

namespace rekeysim::core::rrp {

struct SpiAndKey {
    Spi spi = 0;
    KeyRef key;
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
        if (spis_) {
            spis_->leave(reader_.role());
            spis_.reset();
        }
        return position + 1;
    }

    /// False if the key supply is short; ask again at `reader().retryAt()`.
    bool next(Time now, SpiAndKey& drawn) {
        if ((!spis_ && !seed(now)) || !reader_.takeRef(drawn.key, now)) {
            return false;
        }
        drawn.spi = spis_->next(reader_.role());
        return true;
    }

    /// Loads the processor's cache for `next`, and guesses the SPI that it will give.
    Spi prefetch() const { return spis_ ? spis_->prefetch(reader_.role()) : 0; }

  private:
    bool seed(Time now) {
        const auto secret = reader_.take(now);
        if (secret) {
            reader_.noteConsumed(now);
            spis_ = SharedSpiChain::join(reader_.memo(), reader_.role(), *secret, space_, installedSas_);
        }
        return secret.has_value();
    }

    KeyReader reader_;
    SpiSpace space_;
    std::size_t installedSas_;
    std::shared_ptr<SharedSpiChain> spis_;
};

}  // namespace rekeysim::core::rrp
