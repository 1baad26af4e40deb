#include "rekeysim/core/protocols/ike/derivation.h"

#include <string_view>

namespace rekeysim::core::ike {

Bytes initialSeed(Prf function, const KeyInputs& inputs) {
    return prf(function, joined({inputs.nonceI, inputs.nonceR}), inputs.secret);
}

Bytes rekeyedSeed(Prf function, const Bytes& oldD, const KeyInputs& inputs) {
    return prf(function, oldD, joined({inputs.secret, inputs.nonceI, inputs.nonceR, inputs.furtherSecrets}));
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
    return prfPlus(prf, d, joined({inputs.secret, inputs.nonceI, inputs.nonceR, inputs.furtherSecrets}),
                   length);
}

IkeKeys withPpk(Prf prf, IkeKeys keys, const Bytes& ppk) {
    for (Bytes* key : {&keys.d, &keys.pi, &keys.pr}) {
        *key = prfPlus(prf, ppk, *key, key->size());
    }
    return keys;
}

Bytes nextIntAuth(Prf function, const Bytes& p, const Bytes& previous, const Bytes& octets) {
    return prf(function, p, joined({previous, octets}));
}

Bytes sharedKeyAuth(Prf function, const Bytes& secret, const Bytes& signedOctets) {
    constexpr std::string_view pad = "Key Pad for IKEv2";
    return prf(function, prf(function, secret, Bytes(pad.begin(), pad.end())), signedOctets);
}

}  // namespace rekeysim::core::ike
