#include "rekeysim/core/protocols/mkmp/message.h"

#include <algorithm>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim::core::mkmp {
namespace {

constexpr std::uint8_t sessionKeyProtocol = 1;
constexpr std::uint8_t mkmpVersion = 1;

bool isKind(unsigned flags) {
    return flags != 0 && (flags & (flags - 1)) == 0 &&
           flags <= static_cast<unsigned>(Message::Kind::tellNonce);
}

}  // namespace

Bytes Message::encode() const {
    Bytes bytes{sessionKeyProtocol, mkmpVersion, static_cast<std::uint8_t>(kind), size / 4};
    bytes.resize(size);
    writeBigEndian(source, &bytes[4]);
    writeBigEndian(destination, &bytes[8]);
    writeBigEndian(masterKeyId, &bytes[12]);
    writeBigEndian(said, &bytes[16]);
    writeBigEndian(nonceS, &bytes[20]);
    writeBigEndian(nonceR, &bytes[28]);
    std::copy(mac.begin(), mac.end(), &bytes[36]);
    return bytes;
}

std::optional<Message> Message::decode(const Bytes& bytes) {
    if (bytes.size() != size || bytes[0] != sessionKeyProtocol || bytes[1] != mkmpVersion ||
        bytes[3] != size / 4 || !isKind(bytes[2])) {
        return std::nullopt;
    }
    Message message;
    message.kind = static_cast<Kind>(bytes[2]);
    message.source = readBigEndian<Address>(&bytes[4]);
    message.destination = readBigEndian<Address>(&bytes[8]);
    message.masterKeyId = readBigEndian<MasterKeyId>(&bytes[12]);
    message.said = readBigEndian<Spi>(&bytes[16]);
    message.nonceS = readBigEndian<Nonce>(&bytes[20]);
    message.nonceR = readBigEndian<Nonce>(&bytes[28]);
    std::copy_n(&bytes[36], message.mac.size(), message.mac.begin());
    return message;
}

}  // namespace rekeysim::core::mkmp
