#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace rekeysim::embedded {

/// A Mersenne Twister, which is also OMNeT++'s default generator: a seed gives both engines the same draws.
/// They are those of `std::mt19937`, but made a block at a time, which is quicker.
class RandomStream {
  public:
    explicit RandomStream(std::uint32_t seed);

    /// Uniform on [0, 1).
    double uniform() { return static_cast<double>(next()) / 4294967296.0; }

    /// Uniform on 0 to `most`, by rejection.
    std::uint32_t upTo(std::uint32_t most) {
        std::uint32_t mask = 0;
        while (mask < most) {
            mask = (mask << 1U) | 1U;
        }
        for (;;) {
            const auto value = next() & mask;
            if (value <= most) {
                return value;
            }
        }
    }

  private:
    static constexpr std::size_t words = 624;

    std::uint32_t next() {
        if (used_ == words) {
            refill();
        }
        return block_[used_++];
    }
    void refill();

    std::size_t used_ = words;
    std::array<std::uint32_t, words> block_{};
    std::array<std::uint32_t, words> state_{};
};

}  // namespace rekeysim::embedded
