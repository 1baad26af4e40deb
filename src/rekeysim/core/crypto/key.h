#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/base/random_word.h"

namespace rekeysim::core {

/// The secret bytes of one SA, and their place in the key stream that they came from.
struct Key {
    /// AES-256 with HMAC-SHA-512 needs the most.
    static constexpr std::size_t maxBytes = 96;

    std::uint64_t position = 0;
    std::size_t size = 0;
    std::array<std::uint8_t, maxBytes> bytes{};
    /// For measurement alone: whether it is a QKD key, or is derived from one.
    bool fromQkd = false;

    /// Stands in for the integrity check: it is equal at both ends only if the bytes are.
    std::size_t fingerprint() const {
        std::uint64_t sum = size;
        const auto add = [&sum](std::uint64_t word) {
            sum = (sum ^ word) * 0x9e3779b97f4a7c15ULL;
            sum ^= sum >> 32U;
        };
        std::size_t done = 0;
        for (; done + 8 <= size; done += 8) {
            add(readBigEndian<std::uint64_t>(&bytes[done]));
        }
        if (done < size) {
            add(readBigEndian<std::uint64_t>(&bytes[done]) >> (8 * (done + 8 - size)));
        }
        return static_cast<std::size_t>(sum);
    }
};

/// A key of the supply, whose bytes are made only if they are asked for: they are the random words of `seed`
/// from `firstWord` on.
struct KeyRef {
    static constexpr bool fromQkd = true;

    std::uint64_t position = 0;
    std::size_t size = 0;
    std::uint64_t seed = 0;
    std::uint64_t firstWord = 0;

    /// No two words of a seed are equal, so the first tells a key from all others of the supply. Compare it
    /// only with the fingerprint of another `KeyRef`.
    std::size_t fingerprint() const { return static_cast<std::size_t>(randomWord(seed, firstWord)); }

    explicit operator Key() const {
        Key key{position, size, {}, fromQkd};
        for (std::size_t i = 0; 8 * i < size; ++i) {
            writeBigEndian(reversedBytes(randomWord(seed, firstWord + i)), &key.bytes[8 * i]);
        }
        return key;
    }
};

}  // namespace rekeysim::core
