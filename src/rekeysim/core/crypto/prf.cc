#include "rekeysim/core/crypto/prf.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <stdexcept>

namespace rekeysim::core {
namespace {

const EVP_MD* hashOf(Prf prf) {
    switch (prf) {
        case Prf::sha1:
            return EVP_sha1();
        case Prf::sha224:
            return EVP_sha224();
        case Prf::sha256:
            return EVP_sha256();
        case Prf::sha384:
            return EVP_sha384();
        case Prf::sha512:
            break;
    }
    return EVP_sha512();
}

}  // namespace

std::size_t prfBytes(Prf prf) { return static_cast<std::size_t>(EVP_MD_size(hashOf(prf))); }

Bytes prf(Prf prf, const Bytes& key, const Bytes& data) {
    Bytes value(prfBytes(prf));
    // OpenSSL reads a null key as "the key of the last call".
    const void* keyBytes = key.empty() ? static_cast<const void*>("") : key.data();
    if (HMAC(hashOf(prf), keyBytes, static_cast<int>(key.size()), data.data(), data.size(), value.data(),
             nullptr) == nullptr) {
        throw std::runtime_error("OpenSSL could not compute an HMAC");
    }
    return value;
}

Bytes prfPlus(Prf function, const Bytes& key, const Bytes& seed, std::size_t length) {
    if (length > 255 * prfBytes(function)) {
        throw std::logic_error("prf+ gives at most 255 blocks");
    }
    Bytes stream;
    Bytes block;
    for (std::uint8_t counter = 1; stream.size() < length; ++counter) {
        block = prf(function, key, joined({block, seed, {counter}}));
        stream.insert(stream.end(), block.begin(), block.end());
    }
    stream.resize(length);
    return stream;
}

}  // namespace rekeysim::core
