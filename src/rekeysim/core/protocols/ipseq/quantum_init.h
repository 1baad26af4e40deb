#pragma once

#include <cstdint>

#include "rekeysim/core/protocols/ike/extensions.h"

namespace rekeysim::core::ipseq {

/// IPSeQ gives its notification no number. This is the first for private use.
inline constexpr std::uint16_t useQuantumKeys = 40960;

/// The data of that notification.
Bytes quantumOffer(const Bytes& firstId, const Bytes& secondId);

/// Phases 1 and 2. IKE_SA_INIT names two keys: qkey1 goes into the IKE SA's keys, and qkey2 into the
/// pre-shared key.
class QuantumInit : public ike::InitExtension {
  public:
    /// `rateLimit` is the handshakes a second for which a responder takes key, with a burst of one second's
    /// worth, or of one. 0 sets no limit.
    QuantumInit(ike::SharedKeySource& keys, double rateLimit) : keys_(keys), rateLimit_(rateLimit) {}

    std::uint16_t notifyType() const override { return useQuantumKeys; }
    void offer(const Attempt& attempt, Answer answer) override;
    bool admits(Time now) override;
    void accept(const Attempt& attempt, const Bytes& offer, Answer answer) override;

  private:
    using Fetch = std::function<void(ike::SharedKeySource::Answer)>;

    static void fetchBoth(const Attempt& attempt, const Fetch& first, Fetch second, Answer answer);

    ike::SharedKeySource& keys_;
    double rateLimit_;
    /// The rate limit's bucket is full from then on.
    Time bucketFullAt_{0};
};

}  // namespace rekeysim::core::ipseq
