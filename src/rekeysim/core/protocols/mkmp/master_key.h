#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "rekeysim/core/crypto/key.h"
#include "rekeysim/core/ipsec/suite.h"
#include "rekeysim/core/protocols/mkmp/message.h"

namespace rekeysim::core::mkmp {

enum class Direction : std::uint8_t { sToR, rToS };

/// A pair of keys: one authenticates the messages, and the other derives the session keys.
struct MasterKey {
    static constexpr std::size_t pairBytes = 64;

    static MasterKey manual(const std::string& secret);
    /// The ID is the key's position in its stream, counted from 1.
    static MasterKey fromSupply(const Key& key);

    /// Covers every field but the MAC.
    Mac macOf(const Message& message) const;
    /// The encryption key and then the authentication key, each f_K(transform-id, T).
    Key sessionKey(const Suite& suite, Direction direction, const Mac& t) const;

    MasterKeyId id = 0;
    Bytes authentication;
    Bytes derivation;
    bool fromQkd = false;
};

}  // namespace rekeysim::core::mkmp
