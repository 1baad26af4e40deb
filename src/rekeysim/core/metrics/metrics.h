#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/time.h"
#include "rekeysim/core/metrics/quantiles.h"
#include "rekeysim/core/metrics/recovery.h"
#include "rekeysim/core/metrics/tally.h"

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

enum class Event : std::uint8_t { keyChange, keyChangePostponed, controlKeyChange, reset, discardedByPolicy };

struct Scalar {
    std::string name;
    double value;
};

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

/// The metrics of one run, and its two ledgers.
///
/// A packet counts if it was sent after the warm-up period, so that the packet ledger balances for
/// any warm-up. The key ledger holds a stock and therefore covers the whole run.
class Metrics {
  public:
    explicit Metrics(Time warmup) : warmup_(warmup) {}

    /// Takes the parameters of Metrics.ned.
    void configure(const Parameters& parameters);

    bool measures(Time time) const { return time >= warmup_; }

    void packetSent(Time now) { sent_ += measures(now) ? 1 : 0; }
    void packetProtected(Time now, int payloadBytes, Time keyAge);
    void packetArrived(Time sentAt) { arrived_ += measures(sentAt) ? 1 : 0; }
    void packetDeciphered(Time sentAt, Time now);
    void packetEnded(Time sentAt, Fate fate) {
        fates_[static_cast<int>(fate)] += measures(sentAt) ? 1 : 0;
        // What the network loses says nothing about the keys.
        if (recovery_ && fate != Fate::lostOnLink && fate != Fate::droppedInQueue && fate != Fate::tooBig &&
            fate != Fate::notForwarded) {
            recovery_->note(sentAt, fate == Fate::deciphered);
        }
    }

    void deliveredToApplication(Time now, std::int64_t bytes) {
        deliveredBytes_ += measures(now) ? bytes : 0;
    }
    void controlPacketSent(Time now, int bytes) { controlBytes_ += measures(now) ? bytes : 0; }
    void count(Time now, Event event) { events_[static_cast<int>(event)] += measures(now) ? 1 : 0; }

    /// Adds a scalar to the run's results, or finds it. The reference stays good.
    Tally& tally(const std::string& name, Tally::Kind kind = Tally::Kind::sum) {
        return tallies_.try_emplace(name, kind, warmup_).first->second;
    }

    /// The ping scalars exist only in a run that has a source of pings.
    void addPingSource() { hasPings_ = true; }
    void pingSent(Time now) { pingsSent_ += measures(now) ? 1 : 0; }
    void pingAnswered(Time sentAt, Time now) {
        if (measures(sentAt)) {
            pingRtt_.add(now - sentAt);
        }
    }

    /// Adds a sender of data, which starts with no key. `exposureAt` is asked at the end of the run.
    void addSender(std::function<Exposure(Time)> exposureAt);
    void senderKeyed(Time now, bool hasKey) { keyless_.change(now, warmup_, hasKey ? -1 : 1); }
    /// A sender begins or ceases to wait for a key that the supply lacks.
    void senderStarved(Time now, bool starved) { starved_.change(now, warmup_, starved ? 1 : -1); }

    /// The forgeries that the attacker of `epsilonCipher` tries on one direction, after the warm-up.
    double forgeriesBetween(Time from, Time to) const {
        return forgeryRate_ * toSeconds(std::max(to, warmup_) - std::max(from, warmup_));
    }
    /// Adds a key supply's part of `epsilon`, which is asked for at the end of the run.
    void addKeyEpsilon(std::function<double()> epsilon) { keyEpsilons_.push_back(std::move(epsilon)); }

    void keyGenerated(std::int64_t bits) { keyBitsGenerated_ += bits; }
    void keyConsumed(Time now, std::int64_t bits);
    void keyDiscarded(std::int64_t bits) { keyBitsDiscarded_ += bits; }
    /// Adds a place that stores unused key. `bitsAt` counts what it holds at the end of the run.
    void addKeyStock(std::function<std::int64_t(Time)> bitsAt) { keyStocks_.push_back(std::move(bitsAt)); }

    /// Checks both ledgers and gives the scalars of Metrics.ned. `inFlight` is the engine's own count
    /// of the measured data packets that it still holds.
    std::vector<Scalar> finish(Time end, std::int64_t inFlight);

  private:
    struct Spans {
        std::int64_t count = 0;
        double sumTicks = 0;
        Time longest{0};

        void add(Time span);
        double meanSeconds() const;
        double maxSeconds() const;
    };

    /// The time that senders spend in some state after the warm-up, summed over them.
    struct SenderTime {
        int senders = 0;
        Time accruedTo{0};
        double seconds = 0;

        void change(Time now, Time warmup, int by);
    };

    std::int64_t ended(Fate fate) const { return fates_[static_cast<int>(fate)]; }
    std::int64_t happened(Event event) const { return events_[static_cast<int>(event)]; }

    Time warmup_;
    std::int64_t sent_ = 0;
    std::int64_t arrived_ = 0;
    std::array<std::int64_t, static_cast<int>(Fate::notForwarded) + 1> fates_{};
    std::array<std::int64_t, static_cast<int>(Event::discardedByPolicy) + 1> events_{};
    std::int64_t protectedBytes_ = 0;
    std::int64_t deliveredBytes_ = 0;
    std::int64_t controlBytes_ = 0;
    Spans latency_;
    Quantiles latencies_;
    Spans keyAge_;
    bool hasPings_ = false;
    std::int64_t pingsSent_ = 0;
    Spans pingRtt_;
    std::map<std::string, Tally> tallies_;
    std::optional<Recovery> recovery_;

    std::vector<std::function<Exposure(Time)>> senders_;
    SenderTime keyless_;
    SenderTime starved_;
    double forgeryRate_ = 0;
    std::vector<std::function<double()>> keyEpsilons_;

    std::int64_t keyBitsGenerated_ = 0;
    std::int64_t keyBitsConsumed_ = 0;
    std::int64_t keyBitsConsumedAfterWarmup_ = 0;
    std::int64_t keyBitsDiscarded_ = 0;
    std::vector<std::function<std::int64_t(Time)>> keyStocks_;
};

}  // namespace rekeysim::core
