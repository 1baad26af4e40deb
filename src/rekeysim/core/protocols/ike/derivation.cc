#include "rekeysim/core/protocols/ike/derivation.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <stdexcept>
#include <string_view>

namespace rekeysim::core::ike {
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

Bytes joined(std::initializer_list<Bytes> parts) {
    Bytes all;
    for (const Bytes& part : parts) {
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}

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

Bytes initialSeed(Prf function, const KeyInputs& inputs) {
    return prf(function, joined({inputs.nonceI, inputs.nonceR}), inputs.secret);
}

Bytes rekeyedSeed(Prf function, const Bytes& oldD, const KeyInputs& inputs) {
    return prf(function, oldD, joined({inputs.secret, inputs.nonceI, inputs.nonceR}));
}

IkeKeys ikeKeys(Prf prf, const Bytes& seed, const KeyInputs& inputs, const Bytes& spis,
                std::size_t integrityBytes, std::size_t cipherBytes) {
    const std::size_t own = prfBytes(prf);
    const Bytes stream = prfPlus(prf, seed, joined({inputs.nonceI, inputs.nonceR, spis}),
                                 (3 * own) + (2 * integrityBytes) + (2 * cipherBytes));
    auto next = [at = stream.begin()](std::size_t bytes) mutable {
        const auto from = at;
        at += static_cast<std::ptrdiff_t>(bytes);
        return Bytes(from, at);
    };
    return {next(own),         next(integrityBytes), next(integrityBytes),
            next(cipherBytes), next(cipherBytes),    next(own),
            next(own)};
}

Bytes childKeyMaterial(Prf prf, const Bytes& d, const KeyInputs& inputs, std::size_t length) {
    return prfPlus(prf, d, joined({inputs.secret, inputs.nonceI, inputs.nonceR}), length);
}

IkeKeys withPpk(Prf prf, IkeKeys keys, const Bytes& ppk) {
    for (Bytes* key : {&keys.d, &keys.pi, &keys.pr}) {
        *key = prfPlus(prf, ppk, *key, key->size());
    }
    return keys;
}

Bytes sharedKeyAuth(Prf function, const Bytes& secret, const Bytes& signedOctets) {
    constexpr std::string_view pad = "Key Pad for IKEv2";
    return prf(function, prf(function, secret, Bytes(pad.begin(), pad.end())), signedOctets);
}

}  // namespace rekeysim::core::ike
