#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "rekeysim/core/base/time.h"
#include "rekeysim/core/metrics/quantiles.h"

namespace rekeysim::core {

/// How a data packet under a PROTECT policy ends.
enum class Fate : std::uint8_t {
    deciphered,
    outOfSync,
    failedAuthentication,
    replayed,
    lostOnLink,
    droppedInQueue,
    heldBack,
    /// These two are IP's doing, and stand beside the ledger: they do not count in `packetsSent`.
    tooBig,
    notForwarded,
};

/// As the log puts it.
inline const char* inWords(Fate fate) {
    constexpr std::array words{"deciphered", "out of sync",      "failed authentication",
                               "replayed",   "lost on the link", "dropped in a queue",
                               "held back",  "too big",          "not forwarded"};
    return words.at(static_cast<std::size_t>(fate));
}

enum class Event : std::uint8_t { keyChange, keyChangePostponed, controlKeyChange, reset, discardedByPolicy };

struct Scalar {
    std::string name;
    double value;
};

struct Scalars : std::vector<Scalar> {
    template <typename Number>
    void add(const std::string& name, Number value) {
        push_back({name, static_cast<double>(value)});
    }
};

inline constexpr double undefinedScalar = std::numeric_limits<double>::quiet_NaN();

template <typename Part, typename Whole>
double ratioOf(Part part, Whole whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : undefinedScalar;
}

/// NaN stays NaN.
inline double atMostOne(double probability) { return probability > 1 ? 1 : probability; }

/// What rests on the data keys of one sender, or of several.
struct Exposure {
    double cipherEpsilon = 0;
    std::int64_t mostBytesPerKey = 0;
    bool allFromQkd = true;

    void add(const Exposure& other) {
        cipherEpsilon += other.cipherEpsilon;
        mostBytesPerKey = std::max(mostBytesPerKey, other.mostBytesPerKey);
        allFromQkd = allFromQkd && other.allFromQkd;
    }
};

/// A ledger does not balance: the model has lost track of packets or of key.
class LedgerError : public std::runtime_error {
  public:
    using std::runtime_error::runtime_error;
};

void requireBalance(const std::string& ledger, const char* inflow, std::int64_t in, std::int64_t accounted);

/// How many packets have met each fate.
struct Fates {
    std::array<std::int64_t, static_cast<int>(Fate::notForwarded) + 1> counts{};

    std::int64_t& operator[](Fate fate) { return counts[static_cast<int>(fate)]; }
    std::int64_t operator[](Fate fate) const { return counts[static_cast<int>(fate)]; }
    std::int64_t droppedByIp() const { return (*this)[Fate::tooBig] + (*this)[Fate::notForwarded]; }
    std::int64_t lostToRekeying() const;
    double rekeyingLossRatio() const;
};

/// The counts behind `outOfSyncRatio` and `rekeyingLossRatio`, in the middle of a run.
struct Progress {
    std::int64_t arrived = 0;
    std::int64_t deciphered = 0;
    std::int64_t outOfSync = 0;
    std::int64_t lost = 0;
};

struct Spans {
    std::int64_t count = 0;
    double sumTicks = 0;
    Time longest{0};

    void add(Time span) { add(span, span, 1); }
    /// So many, evenly spread.
    void add(Time least, Time most, std::int64_t number) {
        count += number;
        sumTicks += static_cast<double>(number) *
                    (static_cast<double>(least.count()) + static_cast<double>(most.count())) / 2;
        longest = std::max(longest, most);
    }
    double meanSeconds() const { return ratioOf(sumTicks / 1e12, count); }
    double maxSeconds() const { return count > 0 ? toSeconds(longest) : undefinedScalar; }
};

/// The time that senders spend in some state after the warm-up, summed over them.
struct SenderTime {
    int senders = 0;
    Time accruedTo{0};
    double seconds = 0;

    void change(Time now, Time warmup, int by);
};

/// The sums that mean the same for a whole run and for one of its sending directions.
struct Account {
    explicit Account(unsigned quantileBits) : latencies(quantileBits) {}

    Exposure exposure(Time end) const;
    /// The ratios, and all about latency and keys.
    void addMetrics(Scalars& scalars, Time warmup, Time end) const;
    /// The packet ledger. If it does not balance, the error calls it `name`.
    void addLedger(Scalars& scalars, std::int64_t inFlight, const std::string& name) const;

    std::int64_t happened(Event event) const { return events[static_cast<int>(event)]; }

    std::int64_t sent = 0;
    std::int64_t arrived = 0;
    Fates fates;
    std::int64_t protectedBytes = 0;
    std::int64_t deliveredBytes = 0;
    Spans latency;
    Quantiles latencies;
    Spans keyAge;
    std::array<std::int64_t, static_cast<int>(Event::discardedByPolicy) + 1> events{};
    std::vector<std::function<Exposure(Time)>> senders;
    SenderTime keyless;
    SenderTime starved;
    std::int64_t keyBitsConsumed = 0;
    std::int64_t keyBitsConsumedAfterWarmup = 0;
};

}  // namespace rekeysim::core
