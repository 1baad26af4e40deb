#include "rekeysim/core/protocols/rrp/message.h"

#include <array>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim::core::rrp {
namespace {

constexpr std::size_t epochOffset = 4;
constexpr std::size_t positionOffset = 8;
constexpr std::size_t spiOffset = 16;

}  // namespace

Bytes Message::encode() const {
    Bytes wire(wireBytes);
    encode(wire.data());
    return wire;
}

void Message::encode(std::uint8_t* wire) const {
    wire[0] = static_cast<std::uint8_t>(type);
    writeBigEndian(epoch, &wire[epochOffset]);
    writeBigEndian(position, &wire[positionOffset]);
    writeBigEndian(spi, &wire[spiOffset]);
}

Message Message::decode(const std::uint8_t* wire) {
    return {static_cast<MessageType>(wire[0]), readBigEndian<std::uint32_t>(wire + epochOffset),
            readBigEndian<std::uint64_t>(wire + positionOffset), readBigEndian<Spi>(wire + spiOffset)};
}

const char* Message::name() const {
    constexpr std::array names{"keyChangeRequest",  "keyChangeAck",  "keyChangeFail",
                               "resetRequest",      "resetAck",      "resetConfirm",
                               "controlKeyRequest", "controlKeyAck", "controlKeyConfirm"};
    return names.at(static_cast<std::size_t>(type) - 1);
}

std::ostream& operator<<(std::ostream& line, const Message& message) {
    line << " for key " << message.position;
    return message.type < MessageType::controlKeyRequest ? line << " in epoch " << message.epoch : line;
}

}  // namespace rekeysim::core::rrp
