#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "rekeysim/core/parameters.h"
#include "rekeysim/core/time.h"

namespace rekeysim::core {

/// How much secret key a QKD link yields, and when.
class KeySource {
  public:
    virtual ~KeySource() = default;

    /// The bits that have come since the last call. Users are waiting for `wantedBits` more than are stored.
    virtual std::int64_t collect(Time now, std::int64_t wantedBits) = 0;
    /// When `bits` more than were last collected will have come, or `never`.
    virtual Time timeOf(std::int64_t bits) const = 0;
    /// The most that the link's store holds.
    virtual std::int64_t capacityBits() const = 0;
    /// In secret bit/s.
    virtual double rateAt(Time now) const = 0;

    double epsilonPerBit = 0;
};

/// Makes the source that a NED type names in its `@core` property.
std::unique_ptr<KeySource> makeKeySource(const std::string& name, const Parameters& parameters);

}  // namespace rekeysim::core
