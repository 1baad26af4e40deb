#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <vector>

namespace rekeysim::core {

using Bytes = std::vector<std::uint8_t>;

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

/// In network byte order, like `numberAt`.
template <typename Unsigned>
Bytes bytesOf(Unsigned value) {
    Bytes bytes(sizeof value);
    writeBigEndian(value, bytes.data());
    return bytes;
}

inline Bytes twoBytes(std::size_t value) { return bytesOf(static_cast<std::uint16_t>(value)); }

/// 0 if the bytes end too soon.
template <typename Unsigned>
Unsigned numberAt(const Bytes& bytes, std::size_t offset) {
    return offset + sizeof(Unsigned) <= bytes.size() ? readBigEndian<Unsigned>(&bytes[offset]) : 0;
}

inline Bytes joined(std::initializer_list<Bytes> parts) {
    Bytes all;
    for (const Bytes& part : parts) {
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}

/// The bytes from `offset` on, as far as there are any.
inline Bytes slice(const Bytes& bytes, std::size_t offset, std::size_t length = SIZE_MAX) {
    offset = std::min(offset, bytes.size());
    const std::uint8_t* first = bytes.data() + offset;
    return {first, first + std::min(length, bytes.size() - offset)};
}

}  // namespace rekeysim::core
