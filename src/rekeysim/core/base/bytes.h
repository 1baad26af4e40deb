#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace rekeysim::core {

inline constexpr bool machineIsBigEndian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

template <typename Unsigned>
Unsigned reversedBytes(Unsigned value) {
    if constexpr (sizeof value == 8) {
        return __builtin_bswap64(value);
    } else {
        return static_cast<Unsigned>(__builtin_bswap32(value) >> (32 - (8 * sizeof value)));
    }
}

template <typename Unsigned>
void writeBigEndian(Unsigned value, std::uint8_t* bytes) {
    value = machineIsBigEndian ? value : reversedBytes(value);
    std::memcpy(bytes, &value, sizeof value);
}

template <typename Unsigned>
Unsigned readBigEndian(const std::uint8_t* bytes) {
    Unsigned value = 0;
    std::memcpy(&value, bytes, sizeof value);
    return machineIsBigEndian ? value : reversedBytes(value);
}

}  // namespace rekeysim::core
