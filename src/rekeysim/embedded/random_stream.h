#pragma once

#include <cstdint>
#include <random>

namespace rekeysim::embedded {

/// A Mersenne Twister, which is also OMNeT++'s default generator: a seed gives both engines the same draws.
class RandomStream {
  public:
    explicit RandomStream(std::uint32_t seed) : generator_(seed) {}

    /// Uniform on [0, 1).
    double uniform() { return static_cast<double>(generator_()) / 4294967296.0; }

    /// Uniform on 0 to `most`, by rejection.
    std::uint32_t upTo(std::uint32_t most) {
        std::uint32_t mask = 0;
        while (mask < most) {
            mask = (mask << 1U) | 1U;
        }
        for (;;) {
            const auto value = static_cast<std::uint32_t>(generator_()) & mask;
            if (value <= most) {
                return value;
            }
        }
    }

  private:
    /// `std::mt19937` in words of 32 bits, where the library takes 64.
    using Standard = std::mt19937;
    std::mersenne_twister_engine<std::uint32_t, Standard::word_size, Standard::state_size,
                                 Standard::shift_size, Standard::mask_bits, Standard::xor_mask,
                                 Standard::tempering_u, Standard::tempering_d, Standard::tempering_s,
                                 Standard::tempering_b, Standard::tempering_t, Standard::tempering_c,
                                 Standard::tempering_l, Standard::initialization_multiplier>
        generator_;
};

}  // namespace rekeysim::embedded
