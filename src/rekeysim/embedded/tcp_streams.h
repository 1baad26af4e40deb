#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "rekeysim/core/base/host.h"

namespace rekeysim::embedded {

/// The send buffer of a TCP connection: what is unacknowledged or unsent.
class SendStream {
  public:
    explicit SendStream(std::int64_t first = 0) : start_(first) {}

    std::int64_t end() const { return start_ + stored() + zeros_; }

    void append(const core::Bytes& bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
    /// They take no room, and no `append` may follow.
    void appendZeros(std::int64_t count) { zeros_ += count; }

    core::Bytes slice(std::int64_t from, std::int64_t length) const {
        core::Bytes part = length > 0 ? core::slice(bytes_, from - start_, length) : core::Bytes{};
        part.resize(length);
        return part;
    }

    /// Only once half of the bytes can go, so that a backlog is not moved for every ACK.
    void forgetBefore(std::int64_t sequence) {
        const std::int64_t count = sequence - start_;
        if (2 * count >= stored()) {
            const std::int64_t erased = std::min(count, stored());
            bytes_.erase(bytes_.begin(), bytes_.begin() + erased);
            zeros_ -= count - erased;
            start_ = sequence;
        }
    }

  private:
    std::int64_t stored() const { return static_cast<std::int64_t>(bytes_.size()); }

    std::int64_t start_;
    core::Bytes bytes_;
    std::int64_t zeros_ = 0;
};

/// The receive buffer of a TCP connection: bytes that may come out of order, or more than once.
class TcpReassembly {
  public:
    explicit TcpReassembly(std::int64_t first = 0) : first_(first), next_(first) {}

    /// The first sequence number that is missing: RCV.NXT.
    std::int64_t next() const { return next_; }
    std::int64_t bufferedBytes() const { return buffered_; }

    void insert(std::int64_t sequence, core::Bytes&& bytes) {
        const auto size = static_cast<std::int64_t>(bytes.size());
        if (bytes_.empty() && sequence == first_) {
            bytes_ = std::move(bytes);
            buffered_ = size;
            next_ += size;
            return;
        }
        const Span span{std::max(sequence, next_), sequence + size};
        if (span.start < span.end) {
            bytes_.resize(std::max(bytes_.size(), static_cast<std::size_t>(span.end - first_)));
            std::copy(bytes.begin() + (span.start - sequence), bytes.end(),
                      bytes_.begin() + (span.start - first_));
            note(span);
        }
    }

    /// Removes the bytes that are in order.
    core::Bytes read() {
        const std::int64_t ready = next_ - std::exchange(first_, next_);
        buffered_ -= ready;
        if (islands_.empty()) {
            return std::exchange(bytes_, {});
        }
        core::Bytes bytes(bytes_.begin(), bytes_.begin() + ready);
        bytes_.erase(bytes_.begin(), bytes_.begin() + ready);
        return bytes;
    }

  private:
    struct Span {
        std::int64_t start;
        std::int64_t end;
    };

    /// Joins `span` with the islands that it touches, and with the bytes in order if it follows them.
    void note(Span span) {
        const auto from = std::partition_point(islands_.begin(), islands_.end(),
                                               [&](const Span& island) { return island.end < span.start; });
        auto to = from;
        for (; to != islands_.end() && to->start <= span.end; ++to) {
            span = {std::min(span.start, to->start), std::max(span.end, to->end)};
            buffered_ -= to->end - to->start;
        }
        buffered_ += span.end - span.start;
        const auto place = islands_.erase(from, to);
        if (span.start == next_) {
            next_ = span.end;
        } else {
            islands_.insert(place, span);
        }
    }

    std::int64_t first_;
    std::int64_t next_;
    std::int64_t buffered_ = 0;
    core::Bytes bytes_;
    /// What has come beyond `next_`, in order and apart.
    std::vector<Span> islands_;
};

}  // namespace rekeysim::embedded
