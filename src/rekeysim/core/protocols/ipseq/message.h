#pragma once

#include <cstddef>
#include <cstdint>

#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/sa_database.h"

namespace rekeysim::core::ipseq {

/// The sender's QKI announces a window with it. The receiver's sends it back once that window and all
/// before it are installed or refused.
struct Message {
    /// The last 16 bytes are room for a MAC, which is counted but not computed. The high half of an extended
    /// sequence number borrows four of them, as a real receiver would infer it.
    static constexpr std::size_t wireBytes = 36;

    Spi spi = 0;
    /// Counts the windows of one SA from 0.
    std::uint32_t number = 0;
    std::uint64_t firstSequence = 0;
    std::uint64_t keyPosition = 0;

    /// No window begins at 0, so that stands for "my key manager lacks this key".
    Message refusal() const { return {spi, number, 0, keyPosition}; }
    bool refuses() const { return firstSequence == 0; }
    const char* nameAsAnswer() const { return refuses() ? "windowRefusal" : "windowConfirmation"; }

    Bytes encode() const {
        Bytes wire(wireBytes);
        writeBigEndian(spi, wire.data());
        writeBigEndian(number, &wire[4]);
        writeBigEndian(static_cast<std::uint32_t>(firstSequence), &wire[8]);
        writeBigEndian(static_cast<std::uint32_t>(firstSequence >> 32U), &wire[20]);
        writeBigEndian(keyPosition, &wire[12]);
        return wire;
    }

    static Message decode(const std::uint8_t* wire) {
        return {readBigEndian<Spi>(wire), readBigEndian<std::uint32_t>(wire + 4),
                (std::uint64_t{readBigEndian<std::uint32_t>(wire + 20)} << 32U) |
                    readBigEndian<std::uint32_t>(wire + 8),
                readBigEndian<std::uint64_t>(wire + 12)};
    }
};

/// What follows its name in the log.
inline std::ostream& operator<<(std::ostream& line, const Message& message) {
    return line << " for window " << message.number << " with key " << message.keyPosition;
}

}  // namespace rekeysim::core::ipseq
