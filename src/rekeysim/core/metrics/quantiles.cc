#include "rekeysim/core/metrics/quantiles.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace rekeysim::core {
namespace {

// A span is kept as its leading ten bits, and the number of bits after them.
constexpr int leadingBits = 10;

}  // namespace

void Quantiles::add(Time span) {
    const auto ticks = static_cast<std::uint64_t>(span.count());
    const auto shift =
        static_cast<std::size_t>(std::max(0, std::ilogb(static_cast<double>(ticks | 1U)) + 1 - leadingBits));
    std::vector<Bin>& bins = doublings_[shift];
    bins.resize(std::size_t{1} << leadingBits);
    const std::uint64_t leading = ticks >> shift;
    ++bins[leading].count;
    bins[leading].excess += static_cast<double>(ticks - (leading << shift));
    ++count_;
}

double Quantiles::seconds(int percent) const {
    std::int64_t rank = ((count_ * percent) + 99) / 100;
    for (std::size_t shift = 0; shift < doublings_.size(); ++shift) {
        for (std::size_t leading = 0; leading < doublings_[shift].size(); ++leading) {
            const Bin& bin = doublings_[shift][leading];
            rank -= bin.count;
            if (rank <= 0 && bin.count > 0) {
                const auto excess = static_cast<std::size_t>(bin.excess / static_cast<double>(bin.count));
                return toSeconds(Time(static_cast<Time::rep>((leading << shift) + excess)));
            }
        }
    }
    return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace rekeysim::core
