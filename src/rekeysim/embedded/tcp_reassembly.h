#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "rekeysim/core/host.h"

namespace rekeysim::embedded {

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
        const auto end = static_cast<std::size_t>(std::max<std::int64_t>(0, sequence + size - first_));
        bytes_.resize(std::max(bytes_.size(), end));
        present_.resize(bytes_.size());
        for (std::int64_t at = std::max(sequence, next_); at < sequence + size; ++at) {
            buffered_ += present_[at - first_] == 0 ? 1 : 0;
            present_[at - first_] = 1;
            bytes_[at - first_] = bytes[at - sequence];
        }
        while (next_ - first_ < static_cast<std::int64_t>(present_.size()) && present_[next_ - first_] != 0) {
            ++next_;
        }
    }

    /// Removes the bytes that are in order.
    core::Bytes read() {
        const std::int64_t ready = next_ - std::exchange(first_, next_);
        buffered_ -= ready;
        if (present_.empty()) {
            return std::exchange(bytes_, {});
        }
        core::Bytes bytes(bytes_.begin(), bytes_.begin() + ready);
        bytes_.erase(bytes_.begin(), bytes_.begin() + ready);
        present_.erase(present_.begin(), present_.begin() + ready);
        return bytes;
    }

  private:
    std::int64_t first_;
    std::int64_t next_;
    std::int64_t buffered_ = 0;
    core::Bytes bytes_;
    /// One flag a byte, or empty while all have come in order.
    std::vector<std::uint8_t> present_;
};

}  // namespace rekeysim::embedded
