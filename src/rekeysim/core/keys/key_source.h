#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/rate_profile.h"
#include "rekeysim/core/base/time.h"
#include "rekeysim/core/keys/key_delivery.h"
#include "rekeysim/core/keys/key_faults.h"

namespace rekeysim::core {

/// What a key source's NED parameters describe: how much secret key comes when, and how it is stored
/// and delivered.
struct KeySource {
    struct Blocks {
        /// 1 if key comes bit by bit.
        std::int64_t bits = 1;
        Time jitter{0};
        /// How much later key reaches the second end.
        Time skew{0};
    };

    struct Q3p {
        Time confirmationDelay;
        std::int64_t thresholdBits;
        std::int64_t chunkBits;
        std::int64_t messageBits;
    };

    /// One for each QKD link between the peers, with its outages. None if key is unlimited.
    std::vector<RateProfile> hops;
    std::vector<Period> outages;
    Blocks blocks;
    /// Both are for each hop.
    std::int64_t initialBits = 0;
    std::int64_t capacityBits = 0;
    std::optional<Q3p> q3p;
    KeyDelivery delivery;
    KeyFaults faults;
    /// The QKD security parameter of so many bits of key, summed over the hops.
    struct {
        std::int64_t blockBits = 1;
        double perBlock = 0;
    } epsilon;
};

/// Makes the source that a NED type names in its `@core` property.
std::unique_ptr<KeySource> makeKeySource(const std::string& name, const Parameters& parameters);

}  // namespace rekeysim::core
