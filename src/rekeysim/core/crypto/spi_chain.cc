#include "rekeysim/core/crypto/spi_chain.h"

#include <algorithm>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim::core::rrp {
namespace {

constexpr Spi firstUnreservedSpi = 256;  // RFC 4303 section 2.1

}  // namespace

SpiChain::SpiChain(const Key& secret, SpiSpace space, std::size_t distinct)
    : space_(space), distinct_(distinct), saltBytes_(std::min(secret.size / 2, maxSaltBytes)) {
    std::copy_n(secret.bytes.data(), saltBytes_, linkAndSalt_.data());
    std::copy_n(&secret.bytes[saltBytes_], saltBytes_, &linkAndSalt_[linkBytes]);
    advance();
}

void SpiChain::advance() { sha256_.hash(linkAndSalt_.data(), linkBytes + saltBytes_, linkAndSalt_.data()); }

Spi SpiChain::likelyNext() const {
    return space_.base | (readBigEndian<Spi>(linkAndSalt_.data()) & space_.mask);
}

void SpiChain::prefetch() const {
    recent_.prefetch(likelyNext());
    if (!recentInOrder_.empty()) {
        recent_.prefetch(recentInOrder_.front());
    }
}

Spi SpiChain::next() {
    if (recentInOrder_.size() == distinct_) {
        recent_.erase(recentInOrder_.front());
        recentInOrder_.pop();
    }
    for (;;) {
        const Spi spi = likelyNext();
        advance();
        if (spi >= firstUnreservedSpi && recent_.insert(spi, 0)) {
            recentInOrder_.push(spi);
            return spi;
        }
    }
}

}  // namespace rekeysim::core::rrp
