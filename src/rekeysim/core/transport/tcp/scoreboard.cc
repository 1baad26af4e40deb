#include "rekeysim/core/transport/tcp/scoreboard.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

namespace rekeysim::core::tcp {

std::deque<Scoreboard::Segment>::iterator Scoreboard::firstEndingAfter(Sequence sequence) {
    return std::partition_point(segments_.begin(), segments_.end(),
                                [sequence](const Segment& segment) { return segment.end <= sequence; });
}

void Scoreboard::count(const Segment& segment, int sign) {
    sacked_ += segment.sacked ? sign : 0;
    lost_ += segment.lost ? sign : 0;
    resent_ += segment.resent ? sign : 0;
}

void Scoreboard::add(Span span) {
    segments_.push_back({span, clock_.now});
    sendings_.push({clock_.now, span.end});
}

const Scoreboard::Segment* Scoreboard::nextLost() {
    if (resent_ >= lost_) {
        return nullptr;
    }
    const auto found = std::find_if(firstEndingAfter(firstLost_), segments_.end(),
                                    [](const Segment& each) { return each.lost && !each.resent; });
    if (found == segments_.end()) {
        return nullptr;
    }
    firstLost_ = found->start;
    return &*found;
}

Span Scoreboard::resend(const Segment& segment, Sequence limit, bool isProbe) {
    const auto copy = firstEndingAfter(segment.start);
    auto next = std::next(copy);
    for (; next != segments_.end() && !next->sacked && next->end <= limit; ++next) {
        count(*next, -1);
        copy->end = next->end;
    }
    count(*copy, -1);
    copy->sentAt = clock_.now;
    copy->everResent = true;
    copy->resent = !isProbe;
    count(*copy, 1);
    const Span span = *copy;
    segments_.erase(std::next(copy), next);
    sendings_.push({clock_.now, span.end});
    return span;
}

Scoreboard::News Scoreboard::acknowledge(const Header& header, Sequence acknowledged) {
    News news;
    // In the order of the stream, so that only true reordering looks like it.
    while (!empty() && first().end <= acknowledged) {
        news.acknowledgesCopy |= first().everResent;
        if (!first().sacked) {
            deliver(first(), news.cumulative, news);
        }
        count(first(), -1);
        segments_.pop_front();
    }
    if (!empty() && first().start < acknowledged) {
        news.acknowledgesCopy |= first().everResent;
        segments_.front().start = acknowledged;
    }
    while (!sendings_.empty() && sendings_.front().end <= acknowledged) {
        sendings_.pop();
    }
    if (header.blockCount == 0) {
        return news;
    }

    decltype(known_) blocks{};
    for (int i = 0; i < header.blockCount; ++i) {
        blocks[i] = {unwrap(header.blocks[i].start, acknowledged),
                     unwrap(header.blocks[i].end, acknowledged)};
    }
    if (blocks[0].start < acknowledged || blocks[1].covers(blocks[0])) {
        news.duplicate = blocks[0];
    }
    std::sort(blocks.begin(), blocks.end(), [](const Span& a, const Span& b) { return a.start < b.start; });
    for (const Span& block : blocks) {
        sack(block, news);
    }
    known_ = blocks;
    return news;
}

void Scoreboard::sack(Span block, News& news) {
    for (auto segment = firstEndingAfter(block.start);
         segment != segments_.end() && segment->end <= block.end;) {
        const auto* const repeated =
            std::find_if(known_.begin(), known_.end(), [&](const Span& old) { return old.covers(*segment); });
        if (repeated != known_.end() && segment->sacked) {
            segment = firstEndingAfter(repeated->end);
            continue;
        }
        if (!segment->sacked && block.covers(*segment)) {
            deliver(*segment, news.selective, news);
            count(*segment, -1);
            segment->lost = segment->resent = false;
            segment->sacked = news.sacks = true;
            count(*segment, 1);
        }
        ++segment;
    }
}

void Scoreboard::deliver(const Segment& segment, Times& times, News& news) {
    const Time roundTrip = clock_.now - segment.sentAt;
    ++news.delivered;
    if (!segment.everResent) {
        times = {times.oldest == never ? roundTrip : times.oldest, roundTrip};
        news.firstOriginal = news.firstOriginal == 0 ? segment.end : news.firstOriginal;
        sawReordering_ |= segment.end < highestDelivered_;
    }
    highestDelivered_ = std::max(highestDelivered_, segment.end);
    // An ACK that comes too soon for the copy is for the original.
    if (!segment.everResent || roundTrip >= roundTrip_.least()) {
        latestRoundTrip_ = roundTrip;
        const Sending sending{segment.sentAt, segment.end};
        latestDelivered_ = latestDelivered_.before(sending) ? sending : latestDelivered_;
    }
}

Scoreboard::Segment* Scoreboard::awaited(const Sending& sending) {
    const auto segment = firstEndingAfter(sending.end - 1);
    const bool isLast =
        segment != segments_.end() && segment->end == sending.end && segment->sentAt == sending.at;
    return isLast && !segment->sacked && (!segment->lost || segment->resent) ? &*segment : nullptr;
}

Scoreboard::Verdict Scoreboard::detectLosses(bool recovering) {
    const bool trustsOrder = !sawReordering_ && (recovering || sacked_ >= 3);
    const Time allowance =
        trustsOrder ? Time(0) : std::min(roundTrip_.least() / 4 * allowanceSteps_, roundTrip_.mean());
    Verdict verdict;
    // Those that are not yet overdue come last.
    for (std::size_t i = 0; i < sendings_.size() && sendings_[i].before(latestDelivered_);) {
        Segment* segment = awaited(sendings_[i]);
        const Time remaining = sendings_[i].at + latestRoundTrip_ + allowance - clock_.now;
        if (remaining > Time(0)) {
            verdict.wait = segment != nullptr ? remaining : verdict.wait;
            ++i;
            continue;
        }
        if (segment != nullptr) {
            verdict.lostCopy |= segment->resent;
            verdict.lost += markLost(*segment) ? 1 : 0;
        }
        sendings_.pop();
    }
    return verdict;
}

bool Scoreboard::markLost(Segment& segment) {
    if (segment.sacked || (segment.lost && !segment.resent)) {
        return false;
    }
    count(segment, -1);
    segment.lost = true;
    segment.resent = false;
    count(segment, 1);
    firstLost_ = std::min(firstLost_, segment.start);
    return true;
}

// RFC 8985 section 6.3.
void Scoreboard::markLostByTimeout() {
    const bool reneged = first().sacked;  // RFC 2018 section 8
    for (Segment& segment : segments_) {
        if (reneged && segment.sacked) {
            segment.sacked = false;
            --sacked_;
        }
        if (reneged || &segment == &first() || clock_.now - segment.sentAt >= latestRoundTrip_) {
            markLost(segment);
        }
    }
    known_ = {};
}

void Scoreboard::unmarkLosses() {
    for (Segment& segment : segments_) {
        segment.lost = false;
    }
    lost_ = 0;
    // RACK must await them again.
    std::vector<Sending> again;
    again.reserve(segments_.size());
    for (const Segment& segment : segments_) {
        again.push_back({segment.sentAt, segment.end});
    }
    std::sort(again.begin(), again.end(), std::mem_fn(&Sending::before));
    sendings_.clear();
    for (const Sending& sending : again) {
        sendings_.push(sending);
    }
}

void Scoreboard::noteNeedlessCopy() {
    if (sawReordering_ && clock_.now - widenedAt_ >= roundTrip_.mean()) {
        widenedAt_ = clock_.now;
        allowanceSteps_ = std::min(allowanceSteps_ + 1, 255);
        recoveriesLeft_ = 16;
    }
}

void Scoreboard::noteRecovery() {
    recoveriesLeft_ = std::max(recoveriesLeft_ - 1, 0);
    if (recoveriesLeft_ == 0) {
        allowanceSteps_ = 1;
    }
}

}  // namespace rekeysim::core::tcp
