#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rekeysim/core/base/bytes.h"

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

    Bytes secret() const { return {bytes.data(), bytes.data() + size}; }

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

}  // namespace rekeysim::core
