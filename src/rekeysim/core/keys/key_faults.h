#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "rekeysim/core/base/random_word.h"
#include "rekeysim/core/io/quantities.h"
#include "rekeysim/core/keys/key_manager.h"

namespace rekeysim::core {

/// The keys on which the two ends' stores disagree. The fault is always the slave's: a key that the master
/// lost would never be named.
class KeyFaults {
  public:
    KeyFaults() = default;
    explicit KeyFaults(const Parameters& parameters)
        : loss_(parameters.number("keyLossProbability")),
          mismatch_(parameters.number("keyMismatchProbability")),
          periods_(periodsIn(parameters, "keyFaultPeriods")) {
        if (loss_ + mismatch_ > 1) {
            parameters.reject("keyMismatchProbability",
                              "with keyLossProbability it exceeds 1. Lower either.");
        }
    }

    /// Loses or alters the slave's copy of a key that the master can have from `issuedAt` on. The key's own
    /// bytes decide, so a fault draws nothing from any random stream.
    void apply(KeyReply& reply, Time issuedAt) const {
        if (loss_ + mismatch_ == 0 || !strikesAt(issuedAt)) {
            return;
        }
        const double draw = uniformOf(randomWord(reply.key.fingerprint(), 0));
        if (draw < loss_) {
            reply = {KeyReply::Status::gone, {}};
        } else if (draw < loss_ + mismatch_) {
            reply.key.bytes[0] ^= 0x80U;
        }
    }

  private:
    bool strikesAt(Time time) const {
        return periods_.empty() || std::any_of(periods_.begin(), periods_.end(), [time](const Period& each) {
                   return each.start <= time && time < each.end;
               });
    }

    double loss_ = 0;
    double mismatch_ = 0;
    std::vector<Period> periods_;
};

}  // namespace rekeysim::core
