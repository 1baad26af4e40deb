#pragma once

#include <cstdint>

#include "rekeysim/core/ipsec/suite.h"
#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim::core {

/// The data that one direction sends under each of its keys, and the advantage that this gives an attacker of
/// the cipher mode. A key counts in full if it protects a packet after the warm-up.
///
/// The bounds are those of draft-irtf-cfrg-aead-limits-09, sections 5.1 to 5.3: confidentiality plus
/// integrity. docs/models/experiments.md lists the assumptions.
class KeyUsage {
  public:
    struct CurrentKey {
        bool fromQkd = false;
        bool measured = false;
        std::int64_t bytes = 0;
        /// The draft's q and s. Lengths are in blocks of 128 bits, with the associated data.
        double packets = 0;
        double blocks = 0;
    };

    KeyUsage(const Suite& suite, const Metrics& metrics) : suite_(suite), metrics_(metrics) {}

    void changeKey(Time now, bool fromQkd);
    const CurrentKey& currentKey() const { return key_; }
    /// Returns to a key, as `currentKey` gave it when it was replaced.
    void resumeKey(Time now, const CurrentKey& key);
    void addPacket(Time now, int payloadBytes, std::int64_t count = 1);
    Exposure exposure(Time end) const;

  private:
    double bound(double forgeries) const;

    const Suite& suite_;
    const Metrics& metrics_;
    CurrentKey key_;
    /// The draft's L, over all keys so far.
    double longest_ = 0;
    Exposure earlierKeys_;
    /// The attempts at forgery up to this time are charged to the earlier keys.
    Time chargedTo_{0};
};

}  // namespace rekeysim::core
