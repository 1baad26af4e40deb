#include "rekeysim/core/protocols/mkmp/master_key.h"

#include <algorithm>
#include <utility>

#include "rekeysim/core/crypto/prf.h"

namespace rekeysim::core::mkmp {
namespace {

constexpr Prf mkmpHash = Prf::sha256;

MasterKey splitPair(MasterKeyId id, const std::uint8_t* pair, bool fromQkd) {
    const std::uint8_t* middle = pair + (MasterKey::pairBytes / 2);
    return {id, Bytes(pair, middle), Bytes(middle, pair + MasterKey::pairBytes), fromQkd};
}

/// Keyed MD5 has a key as long as its tag, and the HMACs of RFC 4868 one twice as long.
std::size_t authenticationKeyBytes(const Suite& suite) {
    const auto tagBytes = static_cast<std::size_t>(suite.tagBytes);
    if (suite.aead != Aead::none) {
        return 0;
    }
    return suite.keyBytes >= 2 * tagBytes ? 2 * tagBytes : std::min(tagBytes, suite.keyBytes);
}

}  // namespace

MasterKey MasterKey::manual(const std::string& secret) {
    const Bytes pair = prfPlus(mkmpHash, Bytes(secret.begin(), secret.end()), {'M'}, pairBytes);
    return splitPair(1, pair.data(), false);
}

MasterKey MasterKey::fromSupply(const Key& key) {
    return splitPair(static_cast<MasterKeyId>(key.position + 1), key.bytes.data(), true);
}

Mac MasterKey::macOf(const Message& message) const {
    Mac mac{};
    Bytes covered = message.encode();
    covered.resize(Message::size - mac.size());
    std::copy_n(prf(mkmpHash, authentication, covered).begin(), mac.size(), mac.begin());
    return mac;
}

Key MasterKey::sessionKey(const Suite& suite, Direction direction, const Mac& t) const {
    const std::size_t macBytes = authenticationKeyBytes(suite);
    Key key;
    key.fromQkd = fromQkd;
    for (const auto& [use, length] : {std::pair{'E', suite.keyBytes - macBytes}, std::pair{'A', macBytes}}) {
        const Bytes transform{static_cast<std::uint8_t>(use), static_cast<std::uint8_t>(length),
                              static_cast<std::uint8_t>(direction)};
        const Bytes input =
            joined({Bytes(suite.name.begin(), suite.name.end()), transform, Bytes(t.begin(), t.end())});
        std::copy_n(prfPlus(mkmpHash, derivation, input, length).begin(), length,
                    key.bytes.data() + key.size);
        key.size += length;
    }
    return key;
}

}  // namespace rekeysim::core::mkmp
