#include "rekeysim/core/keys/key_store.h"

#include <algorithm>
#include <limits>

#include "rekeysim/core/base/random_word.h"

namespace rekeysim::core {

KeyStore::KeyStore(const KeySource& source, std::uint64_t seed, Metrics& metrics)
    : source_(source), metrics_(metrics) {
    for (const RateProfile& profile : source.hops) {
        const auto arrivals = [&](int end) {
            return KeyArrivals(profile, source.blocks, end, randomWord(seed, (2 * hops_.size()) + end));
        };
        hops_.push_back({{arrivals(0), arrivals(1)}});
    }
    if (source.q3p) {
        // The outgoing and the incoming buffer come first: the slow start.
        drawCommon(Time(0), 2 * source.q3p->thresholdBits);
    }
}

EndTimes KeyStore::claim(Time now, std::int64_t bits) {
    // What came before this claim fills the store first, and may have overflowed it.
    advanceTo(now);
    return source_.q3p ? drawApplication(now, bits) : drawCommon(now, bits);
}

std::int64_t KeyStore::advance(Hop& hop, Time now) const {
    hop.generatedBits = source_.initialBits + std::max(hop.ends[0].bitsBy(now), hop.ends[1].bitsBy(now));
    // Only key that both ends hold can overflow. Otherwise a full store would keep nothing that the later end
    // has.
    const Time confirmed = now - (source_.q3p ? source_.q3p->confirmationDelay : Time(0));
    const std::int64_t atBothEnds =
        source_.initialBits + std::min(hop.ends[0].bitsBy(confirmed), hop.ends[1].bitsBy(confirmed));
    hop.usableBits = source_.q3p ? atBothEnds : hop.generatedBits;
    const std::int64_t overflow = std::max<std::int64_t>(0, atBothEnds - hop.goneBits - source_.capacityBits);
    hop.goneBits += overflow;
    return overflow;
}

void KeyStore::advanceTo(Time now) {
    const Ledger before = ledger_;
    for (Hop& hop : hops_) {
        ledger_.generated -= hop.generatedBits;
        ledger_.discarded += advance(hop, now);
        ledger_.generated += hop.generatedBits;
    }
    for (; !bookings_.empty() && bookings_.front().due <= now; bookings_.pop_front()) {
        const Booking& booking = bookings_.front();
        ledger_.generated += booking.generatedBits;
        ledger_.consumed += booking.consumedBits;
        metrics_.keyConsumed(booking.due, booking.consumedBits);
        bookedBits_ -= booking.consumedBits - booking.generatedBits;
    }
    metrics_.keyGenerated(ledger_.generated - before.generated);
    metrics_.keyDiscarded(ledger_.discarded - before.discarded);
}

EndTimes KeyStore::drawCommon(Time now, std::int64_t bits) {
    if (hops_.empty()) {
        const Time due = outageEnd(now);
        book({due, bits, 0});
        return {due, due};
    }
    EndTimes times{now, now};
    const Time delay = source_.q3p ? source_.q3p->confirmationDelay : Time(0);
    for (Hop& hop : hops_) {
        hop.goneBits += bits;
        const std::int64_t distilled = hop.goneBits - source_.initialBits;
        for (std::size_t end = 0; end < 2 && distilled > 0; ++end) {
            times[end] = std::max(times[end], after(hop.ends[end].timeOf(distilled), delay));
        }
    }
    if (source_.q3p || hops_.size() > 1) {
        times.fill(std::max(times[0], times[1]));
    }
    // The first hop's key becomes the peers' key, and every further hop spends a one-time pad on it.
    book({times[0], 0, static_cast<std::int64_t>(hops_.size() - 1) * bits});
    return times;
}

EndTimes KeyStore::drawApplication(Time now, std::int64_t bits) {
    const KeySource::Q3p& q3p = *source_.q3p;
    for (; applicationBits_ < bits; applicationBits_ += q3p.chunkBits) {
        applicationFilledAt_ = drawCommon(now, q3p.chunkBits)[0];
        // The assignment and its answer spend key of the other two buffers, which are topped up before
        // the next chunk.
        book({applicationFilledAt_, 0, 2 * q3p.messageBits});
        drawCommon(now, 2 * q3p.messageBits);
    }
    applicationBits_ -= bits;
    const Time time = std::max(now, applicationFilledAt_);
    return {time, time};
}

Time KeyStore::outageEnd(Time now) const {
    const auto next = std::partition_point(source_.outages.begin(), source_.outages.end(),
                                           [now](const Period& outage) { return outage.end <= now; });
    return next != source_.outages.end() && next->start <= now ? next->end : now;
}

void KeyStore::book(const Booking& booking) {
    if (booking.generatedBits > 0 || booking.consumedBits > 0) {
        bookings_.push_back(booking);
        bookedBits_ += booking.consumedBits - booking.generatedBits;
    }
}

std::int64_t KeyStore::balance(Time now) {
    advanceTo(now);
    std::int64_t bits = bookedBits_ + applicationBits_ + (source_.q3p ? 2 * source_.q3p->thresholdBits : 0);
    for (const Hop& hop : hops_) {
        bits += hop.generatedBits - hop.goneBits;
    }
    return bits;
}

std::string KeyStore::status(Time now) const {
    if (hops_.empty()) {
        return outageEnd(now) > now ? "outage" : "unlimited key";
    }
    KeyStore ahead = *this;
    for (Hop& hop : ahead.hops_) {
        advance(hop, now);
    }
    return std::to_string(ahead.unclaimedBits()) + " bits stored" + (rateAt(now) > 0 ? "" : ", no new key");
}

std::int64_t KeyStore::unclaimedBits() const {
    std::int64_t least = hops_.empty() ? 0 : source_.capacityBits;
    for (const Hop& hop : hops_) {
        least = std::min(least, hop.usableBits - hop.goneBits);
    }
    return std::max<std::int64_t>(0, least + applicationBits_);
}

double KeyStore::rateAt(Time now) const {
    double rate = hops_.empty() && outageEnd(now) > now ? 0 : std::numeric_limits<double>::infinity();
    for (const RateProfile& hop : source_.hops) {
        rate = std::min(rate, hop.rateAt(now));
    }
    if (const auto& q3p = source_.q3p) {
        rate *= static_cast<double>(q3p->chunkBits) /
                static_cast<double>(q3p->chunkBits + (2 * q3p->messageBits));
    }
    return rate;
}

Time KeyStore::nextChange(Time now) const {
    const auto outage = std::partition_point(source_.outages.begin(), source_.outages.end(),
                                             [now](const Period& each) { return each.end <= now; });
    Time next = outage == source_.outages.end() ? never : outage->start > now ? outage->start : outage->end;
    for (const RateProfile& hop : source_.hops) {
        next = std::min(next, hop.nextChange(now));
    }
    return next;
}

}  // namespace rekeysim::core
