#include "rekeysim/core/crypto/spi_chain.h"

#include <algorithm>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim::core {

SpiChain::SpiChain(const Key& secret, SpiSpace space, std::size_t distinct, HashMemo* hashes)
    : space_(space), distinct_(distinct), hashes_(hashes) {
    const std::size_t saltBytes = std::min(secret.size / 2, ChainLink::maxSaltBytes);
    std::copy_n(secret.bytes.data(), saltBytes, link_.bytes.data());
    std::copy_n(&secret.bytes[saltBytes], saltBytes, &link_.bytes[sha256Bytes]);
    link_.size = sha256Bytes + saltBytes;
    advance();
}

Spi SpiChain::next() {
    if (recentInOrder_.size() == distinct_) {
        recent_.erase(recentInOrder_.front());
        recentInOrder_.pop();
    }
    for (;;) {
        const Spi spi = space_.base | (readBigEndian<Spi>(link_.bytes.data()) & space_.mask);
        advance();
        if (spi >= firstUnreservedSpi && recent_.insert(spi, 0)) {
            recentInOrder_.push(spi);
            return spi;
        }
    }
}

}  // namespace rekeysim::core
