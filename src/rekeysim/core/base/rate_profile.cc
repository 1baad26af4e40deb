#include "rekeysim/core/base/rate_profile.h"

#include <algorithm>
#include <iterator>

namespace rekeysim::core {

void RateProfile::change(Time start, double bitsPerSecond) {
    if (start == steps_.back().start) {
        steps_.back().bitsPerSecond = bitsPerSecond;
    } else if (start != never) {
        steps_.push_back({start, bitsPerSecond, steps_.back().bitsBy(start)});
    }
}

RateProfile RateProfile::during(const std::vector<Period>& periods, double bitsPerSecond) const {
    RateProfile result(0);
    auto step = steps_.begin();
    for (const Period& period : periods) {
        for (; step != steps_.end() && step->start < period.end; ++step) {
            if (step->start < period.start) {
                result.change(step->start, step->bitsPerSecond);
            }
        }
        result.change(period.start, bitsPerSecond);
        result.change(period.end, rateAt(period.end));
    }
    for (; step != steps_.end(); ++step) {
        result.change(step->start, step->bitsPerSecond);
    }
    return result;
}

double RateProfile::peakRate() const {
    double peak = 0;
    for (const Step& step : steps_) {
        peak = std::max(peak, step.bitsPerSecond);
    }
    return peak;
}

const RateProfile::Step& RateProfile::stepAt(Time time) const {
    return *std::prev(std::partition_point(std::next(steps_.begin()), steps_.end(),
                                           [time](const Step& step) { return step.start <= time; }));
}

std::int64_t RateProfile::bitsBy(Time time) const {
    return time < Time(0) ? 0 : static_cast<std::int64_t>(stepAt(time).bitsBy(time));
}

Time RateProfile::timeOf(std::int64_t bits) const {
    if (bits <= 0) {
        return Time(0);
    }
    const auto total = static_cast<double>(bits);
    const auto next = std::partition_point(steps_.begin(), steps_.end(),
                                           [total](const Step& step) { return step.bitsBefore < total; });
    const Step& step = *std::prev(next);
    if (step.bitsPerSecond == 0) {
        return never;
    }
    const Time limit = next == steps_.end() ? never : next->start;
    Time time = after(step.start, fromSeconds((total - step.bitsBefore) / step.bitsPerSecond));
    // Rounding may leave the last bit just short, and the ledger would then lack a key that was handed out.
    for (Time nudge(1); time < limit && bitsBy(time) < bits; nudge *= 2) {
        time = after(time, nudge);
    }
    return std::min(time, limit);
}

}  // namespace rekeysim::core
