#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace rekeysim::core {

/// The secret bytes of one SA, and their place in the key stream that they came from.
struct Key {
    /// AES-256 with HMAC-SHA-512 needs the most.
    static constexpr std::size_t maxBytes = 96;

    std::uint64_t position = 0;
    std::size_t size = 0;
    std::array<std::uint8_t, maxBytes> bytes{};

    /// Stands in for the integrity check: it is equal at both ends only if the bytes are.
    std::size_t fingerprint() const {
        return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), size});
    }
};

}  // namespace rekeysim::core
