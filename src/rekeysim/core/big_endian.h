#pragma once

#include <cstddef>
#include <cstdint>

namespace rekeysim::core {

template <typename Unsigned>
void writeBigEndian(Unsigned value, std::uint8_t* bytes) {
    for (std::size_t i = 0; i < sizeof value; ++i) {
        bytes[i] = static_cast<std::uint8_t>(value >> (8 * (sizeof value - 1 - i)));
    }
}

template <typename Unsigned>
Unsigned readBigEndian(const std::uint8_t* bytes) {
    Unsigned value = 0;
    for (std::size_t i = 0; i < sizeof value; ++i) {
        value = static_cast<Unsigned>((value << 8U) | bytes[i]);
    }
    return value;
}

}  // namespace rekeysim::core
