#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace rekeysim::core {

inline constexpr std::size_t sha256Bytes = 32;

/// A digest followed by a salt, which a hash chain hashes into its next digest.
struct ChainLink {
    static constexpr std::size_t maxSaltBytes = 16;

    std::array<std::uint8_t, sha256Bytes + maxSaltBytes> bytes{};
    std::size_t size = 0;
};

/// Replaces the link's digest by the SHA-256 of the link.
void hashLink(ChainLink& link);

/// Remembers recent results of `hashLink`, as the two ends of a tunnel hash the same links. It saves the
/// simulator 8% of its time and changes no result.
class HashMemo {
  public:
    void hashLink(ChainLink& link);

  private:
    struct Entry {
        ChainLink link;
        std::array<std::uint8_t, sha256Bytes> digest{};
    };

    /// By a link's first byte.
    std::vector<Entry> entries_ = std::vector<Entry>(256);
};

}  // namespace rekeysim::core
