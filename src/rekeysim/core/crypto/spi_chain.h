#pragma once

#include <cstddef>
#include <cstdint>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/flat_map.h"
#include "rekeysim/core/base/ring.h"
#include "rekeysim/core/crypto/key.h"
#include "rekeysim/core/crypto/sha256.h"

namespace rekeysim::core {

/// RFC 4303 section 2.1.
inline constexpr Spi firstUnreservedSpi = 256;

/// The SPIs that a chain may give: `base | (hash & mask)`.
struct SpiSpace {
    Spi base;
    Spi mask;

    /// The n-th SPI for a protocol that gives them out in turn. It wraps, and is never reserved.
    Spi inTurn(std::uint64_t n) const {
        return base + firstUnreservedSpi + static_cast<Spi>(n % (mask + 1 - firstUnreservedSpi));
    }

    /// One of `count` parts that share no SPI, for tunnels between the same two hosts.
    SpiSpace part(Spi index, Spi count) const {
        Spi narrowed = mask;
        for (Spi parts = 1; parts < count; parts *= 2) {
            narrowed /= 2;
        }
        return {base | (index * (narrowed + 1)), narrowed};
    }
};

/// The two chains of one direction share the receiver's SA database, so the top bit keeps them apart.
inline constexpr SpiSpace dataSpis{0, 0x7fffffff};
inline constexpr SpiSpace controlSpis{0x80000000, 0x7fffffff};

/// The SPIs of one direction, which both ends compute: link = SHA-256(previous link, salt), and an
/// SPI is the link's first four bytes.
///
/// The whole digest is chained, as a chain of 32-bit values would enter a cycle after some 2^16 keys.
/// A link is passed over if its SPI is reserved or could still be installed.
class SpiChain {
  public:
    /// The first half of `secret`, up to 16 bytes, is the seed; as many bytes again are the salt.
    /// Any `distinct` SPIs in a row differ.
    SpiChain(const Key& secret, SpiSpace space, std::size_t distinct, HashMemo* hashes = nullptr);

    Spi next();

  private:
    void advance() { hashes_ != nullptr ? hashes_->hashLink(link_) : hashLink(link_); }

    SpiSpace space_;
    std::size_t distinct_;
    HashMemo* hashes_;
    /// The next to be used. Nothing waits for it then, so the processor hashes while it goes on.
    ChainLink link_;
    Ring<Spi> recentInOrder_;
    FlatIndex recent_;
};

}  // namespace rekeysim::core
