#pragma once

#include <cstddef>

#include "rekeysim/core/crypto/prf.h"

namespace rekeysim::core::ike {

/// The keys of an IKE SA: SK_d, SK_ai, SK_ar, SK_ei, SK_er, SK_pi and SK_pr.
struct IkeKeys {
    Bytes d, ai, ar, ei, er, pi, pr;
};

/// What an exchange puts into the keys. `secret` is g^ir, or empty for a child SA without PFS.
struct KeyInputs {
    Bytes nonceI, nonceR, secret;
    /// SK(1) | ... | SK(n), the secrets of a rekeying's additional key exchanges (RFC 9370 section 2.2.4).
    Bytes furtherSecrets{};
};

/// SKEYSEED of a first IKE SA (section 2.14), and of one that replaces another (section 2.18). The latter
/// also follows each IKE_INTERMEDIATE exchange, with that exchange's secret (RFC 9370 section 2.2.2).
Bytes initialSeed(Prf prf, const KeyInputs& inputs);
Bytes rekeyedSeed(Prf prf, const Bytes& oldD, const KeyInputs& inputs);

/// Section 2.14. `spis` is SPIi | SPIr. An AEAD cipher has no integrity keys.
IkeKeys ikeKeys(Prf prf, const Bytes& seed, const KeyInputs& inputs, const Bytes& spis,
                std::size_t integrityBytes, std::size_t cipherBytes);

/// KEYMAT of section 2.17. The keys from the initiator to the responder come first.
Bytes childKeyMaterial(Prf prf, const Bytes& d, const KeyInputs& inputs, std::size_t length);

/// RFC 8784 section 3: SK_d, SK_pi and SK_pr each become prf+(PPK, old value).
IkeKeys withPpk(Prf prf, IkeKeys keys, const Bytes& ppk);

/// RFC 9242 section 3.3.2: IntAuth of one direction after one more message. `p` is SK_pi or SK_pr.
Bytes nextIntAuth(Prf prf, const Bytes& p, const Bytes& previous, const Bytes& octets);

/// The AUTH value for a shared secret (section 2.15).
Bytes sharedKeyAuth(Prf prf, const Bytes& secret, const Bytes& signedOctets);

}  // namespace rekeysim::core::ike
