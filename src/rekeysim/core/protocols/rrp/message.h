#pragma once

#include <cstddef>
#include <cstdint>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/sa_database.h"

namespace rekeysim::core::rrp {

enum class MessageType : std::uint8_t {
    keyChangeRequest = 1,
    keyChangeAck,
    keyChangeFail,
    resetRequest,
    resetAck,
    resetConfirm,
    controlKeyRequest,
    controlKeyAck,
    controlKeyConfirm,
};

/// A control message. The paper gives no format. Ours has the type in byte 0, and from byte 4 the other
/// fields in this order, big-endian. The rest is zero.
struct Message {
    static constexpr std::size_t wireBytes = 32;

    MessageType type = MessageType::keyChangeRequest;
    /// Names the reset that the message belongs to or follows. Control key messages have none.
    std::uint32_t epoch = 0;
    /// A position in the key stream.
    std::uint64_t position = 0;
    Spi spi = 0;

    Bytes encode() const;
    /// The same into `wire`, which has `wireBytes` bytes, and zeros where no field lies.
    void encode(std::uint8_t* wire) const;
    static Message decode(const std::uint8_t* wire);

    const char* name() const;
};

/// What follows its name in the log.
std::ostream& operator<<(std::ostream& line, const Message& message);

}  // namespace rekeysim::core::rrp
