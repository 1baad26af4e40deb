#pragma once

#include <array>
#include <cstdint>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim::core::tcp {

/// A place in a byte stream. It has 64 bits, so it never wraps. Our SYNs are number 0.
using Sequence = std::int64_t;

struct Span {
    Sequence start = 0;
    Sequence end = 0;

    bool covers(const Span& other) const { return start <= other.start && other.end <= end; }
};

/// The sequence number nearest to `near` that has the same 32 bits on the wire as `wire`.
inline Sequence unwrap(Sequence wire, Sequence near) { return near + static_cast<std::int32_t>(wire - near); }

/// A TCP header without its ports.
struct Header {
    /// RFC 2018, as on the wire.
    struct Block {
        std::uint32_t start = 0;
        std::uint32_t end = 0;
    };
    /// So many fit beside the timestamps.
    static constexpr int mostBlocks = 3;
    static constexpr int timestampBytes = 12;

    Sequence sequence = 0;
    Sequence acknowledged = 0;
    /// Before scaling.
    int window = 0;
    bool syn = false;
    bool ack = false;
    bool rst = false;
    bool fin = false;
    bool psh = false;

    /// The options of a SYN. An `mss` of 0 and a negative scale are absent.
    int mss = 0;
    std::int8_t windowScale = -1;
    bool sackPermitted = false;

    /// RFC 7323, in milliseconds.
    bool hasTimestamps = false;
    std::uint8_t blockCount = 0;
    std::uint32_t timestamp = 0;
    std::uint32_t echo = 0;
    std::array<Block, mostBlocks> blocks{};

    static int bytesOfBlocks(int count) { return count > 0 ? 4 + (8 * count) : 0; }

    int bytes() const {
        const int permission = sackPermitted ? 4 : 0;  // beside timestamps, it takes the place of padding
        return 20 + (mss > 0 ? 4 : 0) + (hasTimestamps ? timestampBytes : permission) +
               (windowScale >= 0 ? 4 : 0) + bytesOfBlocks(blockCount);
    }
};

/// All that follows the ports (RFC 9293 section 3.1), with a checksum of 0.
Bytes bytesAfterPorts(const Header& header);

/// The answer to a segment with `length` bytes of data that belongs to no connection (section 3.10.7.1).
Header refusal(const Header& stranger, int length);

}  // namespace rekeysim::core::tcp
