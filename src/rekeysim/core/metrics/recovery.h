#pragma once

#include <cstdint>
#include <vector>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

/// Finds when data flows again after a disturbance. See docs/reference/metrics.md.
///
/// Packets are placed by when they were sent, so the link's delay is no part of the result. Their fates come
/// in any order, and are therefore kept in slots of time and judged at the end.
class Recovery {
  public:
    struct Result {
        /// Where the run did not recover, the time for which it was watched.
        double seconds;
        /// 1 or 0. Both are NaN if the run ended before one whole window had passed.
        double recovered;
    };

    /// `metrics` has the parameters of Metrics.ned.
    explicit Recovery(const Parameters& metrics);

    /// A data packet was deciphered, or was lost through a fault of the keys or SAs.
    void note(Time sentAt, bool deciphered, std::int64_t count = 1);
    Time slotLength() const { return slotLength_; }
    Result result(Time end) const;

  private:
    struct Slot {
        Time firstDeciphered = never;
        std::int64_t deciphered = 0;
        std::int64_t refused = 0;
    };

    static constexpr std::int64_t slotsPerWindow = 1000;
    /// It bounds the memory of a long run.
    static constexpr std::int64_t maxSlots = 1000 * slotsPerWindow;

    Time start_;
    Time slotLength_;
    double share_;
    std::vector<Slot> slots_;
};

}  // namespace rekeysim::core
