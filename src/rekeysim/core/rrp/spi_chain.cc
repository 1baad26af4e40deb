#include "rekeysim/core/rrp/spi_chain.h"

// For one block, OpenSSL 3's EVP interface costs several times the hash itself.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <algorithm>

#include "rekeysim/core/big_endian.h"

namespace rekeysim::core::rrp {
namespace {

constexpr Spi firstUnreservedSpi = 256;  // RFC 4303 section 2.1

}  // namespace

SpiChain::SpiChain(const Key& secret, SpiSpace space, std::size_t distinct)
    : space_(space), distinct_(distinct), saltBytes_(std::min(secret.size / 2, maxSaltBytes)) {
    std::copy_n(secret.bytes.data(), saltBytes_, linkAndSalt_.data());
    std::copy_n(&secret.bytes[saltBytes_], saltBytes_, &linkAndSalt_[linkBytes]);
}

void SpiChain::advance() {
    SHA256_CTX hash;
    SHA256_Init(&hash);
    SHA256_Update(&hash, linkAndSalt_.data(), linkBytes + saltBytes_);
    SHA256_Final(linkAndSalt_.data(), &hash);
}

Spi SpiChain::next() {
    if (recentInOrder_.size() == distinct_) {
        recent_.erase(recentInOrder_.front());
        recentInOrder_.pop_front();
    }
    for (;;) {
        advance();
        const Spi spi = space_.base | (readBigEndian<Spi>(linkAndSalt_.data()) & space_.mask);
        if (spi >= firstUnreservedSpi && recent_.find(spi) == FlatIndex::none) {
            recent_.insert(spi, 0);
            recentInOrder_.push_back(spi);
            return spi;
        }
    }
}

}  // namespace rekeysim::core::rrp
