#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/sa_database.h"

namespace rekeysim::core::mkmp {

using Nonce = std::uint64_t;
using MasterKeyId = std::uint32_t;
/// As long as keyed MD5's.
using Mac = std::array<std::uint8_t, 16>;

/// A message of the session key protocol, with the fields of the paper's Figure 9.
struct Message {
    /// The bits of the flags field. The last two are the extra flow of a peer that has lost the shared nonce.
    enum class Kind : std::uint8_t { s = 1, r = 2, ack = 4, askNonce = 8, tellNonce = 16 };

    static constexpr std::size_t size = 52;

    Kind kind = Kind::s;
    Address source = 0;
    Address destination = 0;
    MasterKeyId masterKeyId = 0;
    /// The SAID under which the source will receive.
    Spi said = 0;
    Nonce nonceS = 0;
    /// In an S message the nonce of the last run. In the others, that for the next.
    Nonce nonceR = 0;
    Mac mac{};

    Bytes encode() const;
    /// Nothing unless the type, version, flags and length are right.
    static std::optional<Message> decode(const Bytes& bytes);
};

}  // namespace rekeysim::core::mkmp
