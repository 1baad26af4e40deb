#include "rekeysim/core/keys/key_arrivals.h"

#include <algorithm>

#include "rekeysim/core/base/random_word.h"

namespace rekeysim::core {

Time KeyArrivals::jitterOf(std::int64_t block) const {
    const double share = uniformOf(randomWord(seed_, static_cast<std::uint64_t>(block)));
    return Time(static_cast<std::int64_t>(share * static_cast<double>(jitter_.count())));
}

std::int64_t KeyArrivals::bitsBy(Time time) const {
    std::int64_t blocks = profile_->bitsBy(time - delay_ - jitter_) / blockBits_;
    while (jitter_ > Time(0) && after(earliest(blocks + 1), jitterOf(blocks + 1)) <= time) {
        ++blocks;
    }
    return blocks * blockBits_;
}

Time KeyArrivals::timeOf(std::int64_t bits) const {
    Time latest(0);
    for (std::int64_t block = (bits + blockBits_ - 1) / blockBits_; block > 0; --block) {
        const Time soonest = earliest(block);
        if (after(soonest, jitter_) <= latest) {
            break;
        }
        latest = std::max(latest, after(soonest, jitterOf(block)));
    }
    return latest;
}

}  // namespace rekeysim::core
