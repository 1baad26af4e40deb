#include "rekeysim/core/transport/tcp/receiver.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace rekeysim::core::tcp {

int Receiver::scaleWanted() const {
    int scale = 0;
    while (settings_.receiveBuffer >> scale > 0xffff) {
        ++scale;
    }
    return scale;
}

void Receiver::open(Sequence first, int mss, int scale, bool usesSack) {
    first_ = next_ = read_ = acknowledged_ = roundStart_ = first;
    edge_ = first + buffer_;
    mss_ = mss;
    scale_ = scale;
    usesSack_ = usesSack;
    mostRead_ = 10 * std::int64_t{mss};
    roundStartedAt_ = clock_.now;
    timing.open(mss);
}

bool Receiver::take(Span span, const Header& header) {
    const bool fin = header.fin;
    if (span.start < next_) {
        duplicate_ = {span.start, std::min(span.end, next_)};
    }
    const Sequence dataEnd = span.end - (fin ? 1 : 0);
    if (span.end <= next_ || (dataEnd > std::max(span.start, next_) && span.start >= edge_)) {
        timing.unexpected();
        return false;
    }
    fin_ = fin ? dataEnd : fin_;
    if (span.start > next_) {
        keepApart(span);
        timing.demand();
        return true;
    }
    timing.arrived(static_cast<int>(dataEnd - span.start), header.psh);
    if (fin || !islands_.empty()) {
        timing.demand();  // RFC 5681 section 4.2
    }
    advance(span.end);
    return true;
}

void Receiver::keepApart(Span span) {
    auto island = islands_.upper_bound(span.start);
    if (island != islands_.begin() && std::prev(island)->second >= span.start) {
        --island;
    }
    Span whole = span;
    for (; island != islands_.end() && island->first <= span.end; island = islands_.erase(island)) {
        const Span overlap{std::max(island->first, span.start), std::min(island->second, span.end)};
        duplicate_ = overlap.start < overlap.end && !duplicate_ ? overlap : duplicate_;
        whole = {std::min(whole.start, island->first), std::max(whole.end, island->second)};
    }
    islands_.emplace(whole.start, whole.end);
    // RFC 2018 section 4: the block with the newest segment comes first.
    const auto merged = [&whole](const Span& block) { return whole.covers(block); };
    blocks_.erase(std::remove_if(blocks_.begin(), blocks_.end(), merged), blocks_.end());
    blocks_.insert(blocks_.begin(), whole);
    blocks_.resize(std::min<std::size_t>(blocks_.size(), Header::mostBlocks + 1));
}

void Receiver::advance(Sequence end) {
    next_ = end;
    for (auto island = islands_.begin(); island != islands_.end() && island->first <= next_;
         island = islands_.erase(island)) {
        if (island->first < end && !duplicate_) {
            duplicate_ = {island->first, std::min(island->second, end)};
        }
        next_ = std::max(next_, island->second);
    }
    const auto passed = [this](const Span& block) { return block.start <= next_; };
    blocks_.erase(std::remove_if(blocks_.begin(), blocks_.end(), passed), blocks_.end());
}

void Receiver::read(std::int64_t count) {
    read_ += count;
    growBuffer();
    const std::int64_t offered = edge_ - next_;
    if (2 * offered <= buffer_ && freeWindow() >= std::max<std::int64_t>(2 * offered, 1)) {
        timing.demand();
    } else if (unread() == 0) {
        timing.drained();
    }
}

// Dynamic right-sizing (Fisk and Feng, 2001): room for twice what a round trip brought, and for its growth.
void Receiver::growBuffer() {
    if (clock_.now - roundStartedAt_ < roundTrip_.mean()) {
        return;
    }
    const std::int64_t taken = read_ - std::exchange(roundStart_, read_);
    roundStartedAt_ = clock_.now;
    if (taken > mostRead_) {
        const std::int64_t steady = (2 * taken) + (16 * std::int64_t{mss_});
        const std::int64_t growth = 2 * steady * std::min(taken - mostRead_, mostRead_) / mostRead_;
        buffer_ = std::clamp(steady + growth, buffer_, settings_.receiveBuffer);
        mostRead_ = taken;
    }
}

// RFC 9293 section 3.8.6.2.2: no sliver of a window is offered.
std::int64_t Receiver::freeWindow() const {
    const std::int64_t free = std::min(buffer_ - unread(), std::int64_t{0xffff} << scale_);
    return free < std::min<std::int64_t>(mss_, buffer_ / 2) ? 0 : free >> scale_ << scale_;
}

int Receiver::blockCount() const {
    const int known = static_cast<int>(blocks_.size()) + (duplicate_ ? 1 : 0);
    return usesSack_ ? std::min(known, Header::mostBlocks) : 0;
}

void Receiver::fill(Header& header, int room) {
    edge_ = std::max(edge_, next_ + freeWindow());
    header.ack = true;
    header.acknowledged = acknowledged_ = next_;
    header.window = static_cast<int>((edge_ - next_) >> scale_);
    const int count = blockCount();
    for (int i = 0; i < count && Header::bytesOfBlocks(i + 1) <= room; ++i) {
        const int island = i - (duplicate_ ? 1 : 0);
        const Span block = island < 0 ? duplicate_.value_or(Span{}) : blocks_[island];
        header.blocks[header.blockCount++] = {static_cast<std::uint32_t>(block.start),
                                              static_cast<std::uint32_t>(block.end)};
    }
    duplicate_.reset();
    timing.acknowledged();
}

}  // namespace rekeysim::core::tcp
