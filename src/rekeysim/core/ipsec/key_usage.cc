#include "rekeysim/core/ipsec/key_usage.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <utility>

namespace rekeysim::core {
namespace {

/// The chance to guess a tag, for each length in bytes that CCM allows.
constexpr auto forgeryOdds = [] {
    std::array<double, 17> odds{1};
    for (std::size_t bytes = 1; bytes < odds.size(); ++bytes) {
        odds[bytes] = odds[bytes - 1] / 256;
    }
    return odds;
}();

}  // namespace

double KeyUsage::add(const Suite& suite, int payloadBytes) {
    // SPI and sequence number are the associated data, and fill one block (RFC 4106 section 5).
    const int blocks = 1 + ((suite.paddedBytes(payloadBytes) + 15) / 16);
    packets_ += 1;
    blocks_ += blocks;
    longest_ = std::max<double>(longest_, blocks);
    const double before = std::exchange(bound_, bound(suite));
    return bound_ - before;
}

double KeyUsage::bound(const Suite& suite) const {
    const auto square = [](double value) { return value * value; };
    switch (suite.aead) {
        case Aead::gcm:
            return (square(blocks_ + packets_ + 1) * 0x1p-129) + (2 * (longest_ + 1) * 0x1p-128);
        case Aead::ccm:
            return ((square(2 * longest_ * packets_) + square(2 * longest_ * (1 + packets_))) * 0x1p-128) +
                   forgeryOdds[suite.tagBytes];
        case Aead::chachaPoly:
            return (longest_ + 1) * 0x1p-103;
        case Aead::none:
            break;
    }
    return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace rekeysim::core
