#include "rekeysim/embedded/random_stream.h"

namespace rekeysim::embedded {

// The algorithm and its constants are those of the C++ standard, [rand.eng.mers] and [rand.predef].
RandomStream::RandomStream(std::uint32_t seed) {
    state_[0] = seed;
    for (std::uint32_t i = 1; i < words; ++i) {
        state_[i] = (1812433253U * (state_[i - 1] ^ (state_[i - 1] >> 30U))) + i;
    }
}

// Each loop is free of branches and wrapping indices, so that compilers vectorize it.
void RandomStream::refill() {
    constexpr std::size_t shift = 397;
    const auto twist = [this](std::size_t at, std::size_t following, std::size_t far) {
        const std::uint32_t joined = (state_[at] & 0x80000000U) | (state_[following] & 0x7fffffffU);
        state_[at] = state_[far] ^ (joined >> 1U) ^ ((0U - (joined & 1U)) & 0x9908b0dfU);
    };
    for (std::size_t i = 0; i < words - shift; ++i) {
        twist(i, i + 1, i + shift);
    }
    for (std::size_t i = words - shift; i < words - 1; ++i) {
        twist(i, i + 1, i + shift - words);
    }
    twist(words - 1, 0, shift - 1);

    for (std::size_t i = 0; i < words; ++i) {
        std::uint32_t word = state_[i];
        word ^= word >> 11U;
        word ^= (word << 7U) & 0x9d2c5680U;
        word ^= (word << 15U) & 0xefc60000U;
        block_[i] = word ^ (word >> 18U);
    }
    used_ = 0;
}

}  // namespace rekeysim::embedded
