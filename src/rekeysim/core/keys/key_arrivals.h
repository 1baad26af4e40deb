#pragma once

#include <cstdint>

#include "rekeysim/core/keys/key_source.h"

namespace rekeysim::core {

/// When the key of one hop reaches one of its ends: in order, in whole blocks, each with its own delay.
class KeyArrivals {
  public:
    /// `end` is 0 or 1.
    KeyArrivals(const RateProfile& profile, const KeySource::Blocks& blocks, int end, std::uint64_t seed)
        : profile_(&profile),
          blockBits_(blocks.bits),
          jitter_(blocks.jitter),
          delay_(end * blocks.skew),
          seed_(seed) {}

    std::int64_t bitsBy(Time time) const;
    /// When the first `bits` bits will be there, or `never`. `bits` is above zero.
    Time timeOf(std::int64_t bits) const;

  private:
    /// Blocks count from 1.
    Time earliest(std::int64_t block) const { return after(profile_->timeOf(block * blockBits_), delay_); }
    Time jitterOf(std::int64_t block) const;

    const RateProfile* profile_;
    std::int64_t blockBits_;
    Time jitter_;
    Time delay_;
    std::uint64_t seed_;
};

}  // namespace rekeysim::core
