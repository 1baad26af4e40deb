#include "rekeysim/core/metrics/metrics.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace rekeysim::core {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

template <typename Part, typename Whole>
double ratio(Part part, Whole whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : undefined;
}

// NaN stays NaN.
double atMostOne(double probability) { return probability > 1 ? 1 : probability; }

void requireBalance(const char* ledger, const char* inflow, std::int64_t in, std::int64_t accounted) {
    if (in != accounted) {
        throw LedgerError(std::string("The ") + ledger + " ledger does not balance: " + std::to_string(in) +
                          " " + inflow + ", " + std::to_string(accounted) + " accounted for");
    }
}

}  // namespace

void Metrics::Spans::add(Time span) {
    ++count;
    sumTicks += static_cast<double>(span.count());
    longest = std::max(longest, span);
}

double Metrics::Spans::meanSeconds() const { return ratio(sumTicks / 1e12, count); }

double Metrics::Spans::maxSeconds() const { return count > 0 ? toSeconds(longest) : undefined; }

void Metrics::configure(const Parameters& parameters) {
    forgeryRate_ = parameters.number("forgeryRate");
    if (parameters.number("disturbanceEnd") >= 0) {
        recovery_.emplace(parameters);
    }
}

void Metrics::packetProtected(Time now, int payloadBytes, Time keyAge) {
    if (measures(now)) {
        protectedBytes_ += payloadBytes;
        keyAge_.add(keyAge);
    }
}

void Metrics::packetDeciphered(Time sentAt, Time now) {
    packetEnded(sentAt, Fate::deciphered);
    if (measures(sentAt)) {
        latency_.add(now - sentAt);
        latencies_.add(now - sentAt);
    }
}

void Metrics::addSender(std::function<Exposure(Time)> exposureAt) {
    senders_.push_back(std::move(exposureAt));
    ++keyless_.senders;
}

void Metrics::SenderTime::change(Time now, Time warmup, int by) {
    const Time from = std::max(accruedTo, warmup);
    if (now > from) {
        seconds += senders * toSeconds(now - from);
    }
    accruedTo = now;
    senders += by;
}

void Metrics::keyConsumed(Time now, std::int64_t bits) {
    keyBitsConsumed_ += bits;
    keyBitsConsumedAfterWarmup_ += measures(now) ? bits : 0;
}

std::vector<Scalar> Metrics::finish(Time end, std::int64_t inFlight) {
    keyless_.change(end, warmup_, 0);
    starved_.change(end, warmup_, 0);
    std::int64_t keyBitsStored = 0;
    for (const auto& bitsAt : keyStocks_) {
        keyBitsStored += bitsAt(end);
    }
    requireBalance("packet", "packets sent", sent_, std::accumulate(fates_.begin(), fates_.end(), inFlight));
    requireBalance("key", "bits generated", keyBitsGenerated_,
                   keyBitsConsumed_ + keyBitsDiscarded_ + keyBitsStored);

    Exposure exposure;
    for (const auto& exposureAt : senders_) {
        exposure.add(exposureAt(end));
    }
    // Nothing here bounds the attacker's chance against a key that rests on no QKD key.
    double keyEpsilon = exposure.allFromQkd ? 0 : undefined;
    for (const auto& epsilon : keyEpsilons_) {
        keyEpsilon += epsilon();
    }
    const std::int64_t lostToRekeying = ended(Fate::outOfSync) + ended(Fate::failedAuthentication) +
                                        ended(Fate::replayed) + ended(Fate::heldBack);
    const std::int64_t droppedByIp = ended(Fate::tooBig) + ended(Fate::notForwarded);

    std::vector<Scalar> scalars;
    const auto add = [&](const char* name, auto value) {
        scalars.push_back({name, static_cast<double>(value)});
    };
    add("decipheredRatio", ratio(ended(Fate::deciphered), sent_));
    add("outOfSyncRatio", ratio(ended(Fate::outOfSync), arrived_));
    add("rekeyingLossRatio", lostToRekeying == 0 && droppedByIp > 0
                                 ? 0
                                 : ratio(lostToRekeying, lostToRekeying + ended(Fate::deciphered)));
    add("goodput", ratio(8 * deliveredBytes_, toSeconds(end - warmup_)));
    add("dataBitsPerKeyBit", ratio(8 * protectedBytes_, keyBitsConsumedAfterWarmup_));
    add("dataPerKeyMax", keyAge_.count > 0 ? static_cast<double>(exposure.mostBytesPerKey) : undefined);
    add("latency", latency_.meanSeconds());
    add("latencyMedian", latencies_.seconds(50));
    add("latencyP99", latencies_.seconds(99));
    add("latencyMax", latency_.maxSeconds());
    add("keyChanges", happened(Event::keyChange));
    add("keyChangesPostponed", happened(Event::keyChangePostponed));
    add("controlKeyChanges", happened(Event::controlKeyChange));
    add("keyAge", keyAge_.meanSeconds());
    add("keyAgeMax", keyAge_.maxSeconds());
    add("resets", happened(Event::reset));
    add("timeWithoutKey", ratio(keyless_.seconds, senders_.size()));
    add("starvationTime", ratio(starved_.seconds, senders_.size()));
    add("epsilon", atMostOne(keyEpsilon + exposure.cipherEpsilon));
    add("epsilonCipher", atMostOne(exposure.cipherEpsilon));
    add("controlBytes", controlBytes_);
    add("packetsSent", sent_ - droppedByIp);
    add("packetsDeciphered", ended(Fate::deciphered));
    add("packetsOutOfSync", ended(Fate::outOfSync));
    add("packetsFailedAuthentication", ended(Fate::failedAuthentication));
    add("packetsReplayed", ended(Fate::replayed));
    add("packetsLostOnLink", ended(Fate::lostOnLink));
    add("packetsDroppedInQueue", ended(Fate::droppedInQueue));
    add("packetsHeldBack", ended(Fate::heldBack));
    add("packetsInFlight", inFlight);
    add("packetsTooBig", ended(Fate::tooBig));
    add("packetsNotForwarded", ended(Fate::notForwarded));
    add("packetsDiscardedByPolicy", happened(Event::discardedByPolicy));
    add("keyBitsGenerated", keyBitsGenerated_);
    add("keyBitsConsumed", keyBitsConsumed_);
    add("keyBitsDiscarded", keyBitsDiscarded_);
    add("keyBitsStored", keyBitsStored);
    if (hasPings_) {
        add("pingsSent", pingsSent_);
        add("pingAnsweredRatio", ratio(pingRtt_.count, pingsSent_));
        add("pingRtt", pingRtt_.meanSeconds());
    }
    if (recovery_) {
        const Recovery::Result result = recovery_->result(end);
        add("recoveryTime", result.seconds);
        add("recovered", result.recovered);
    }
    for (const auto& [name, tally] : tallies_) {
        add(name.c_str(), tally.value());
    }
    return scalars;
}

}  // namespace rekeysim::core
