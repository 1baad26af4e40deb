#pragma once

#include <cstddef>
#include <cstdint>

#include "rekeysim/core/base/time.h"

namespace rekeysim::core::encryptor {

/// The addresses, the EtherType and the FCS, which are no part of the payload.
inline constexpr int framingBytes = 18;
inline constexpr int leastFrameBytes = 64;

/// A message on the management channel of a pair.
struct Note {
    enum class Kind : std::uint8_t { fetchKey, keyFetched, keyMissing, restarted };

    Kind kind;
    /// Of the key to fetch.
    std::uint64_t position = 0;
};

/// How one frame was encrypted. A shim stands for a 16-bit marker, an 8-bit key number and a 40-bit counter.
struct Seal {
    /// Without a shim, `keyPosition` and `counter` are not on the wire. They then serve only to tell whether
    /// the receiver's own count deciphers the frame.
    bool hasShim = false;
    std::uint64_t keyPosition = 0;
    /// Numbers the frames under one key from 0, and selects the key stream of counter mode.
    std::uint64_t counter = 0;
    std::size_t keyFingerprint = 0;
    /// The length on the cipher side, from the destination address to the FCS.
    int frameBytes = 0;
    Time sentAt{0};
};

}  // namespace rekeysim::core::encryptor
