#include "rekeysim/core/protocols/ppk/message.h"

#include <algorithm>
#include <utility>

#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/crypto/prf.h"

namespace rekeysim::core::ppk {
namespace {

constexpr std::size_t secretOffset = 1 + (3 * 8);
constexpr std::size_t sealOffset = secretOffset + secretBytes;

}  // namespace

Bytes Message::sealed(const Bytes& key) const {
    const Bytes body =
        joined({{static_cast<std::uint8_t>(type)}, bytesOf(asker), bytesOf(other), bytesOf(number), secret});
    return joined({body, derive(key, "seal", body)});
}

Message Message::reply(MessageType replyType, Bytes replySecret) const {
    return {replyType, asker, other, number, std::move(replySecret)};
}

bool Message::answers(const Message& request) const {
    return static_cast<int>(type) == static_cast<int>(request.type) + 1 && asker == request.asker &&
           other == request.other && number == request.number;
}

std::optional<Message> readMessage(const Bytes& bytes) {
    if (bytes.size() != sealOffset + secretBytes || bytes[0] > static_cast<int>(MessageType::acceptance)) {
        return std::nullopt;
    }
    const auto field = [&](std::size_t index) {
        return readBigEndian<std::uint64_t>(&bytes[1 + (8 * index)]);
    };
    return Message{static_cast<MessageType>(bytes[0]), field(0), field(1), field(2),
                   Bytes(&bytes[secretOffset], &bytes[sealOffset])};
}

bool sealedWith(const Bytes& bytes, const Bytes& key) {
    const std::optional<Message> message = readMessage(bytes);
    return message && message->sealed(key) == bytes;
}

Bytes derive(const Bytes& key, std::string_view label, const Bytes& data) {
    return prf(Prf::sha256, key, joined({Bytes(label.begin(), label.end()), data}));
}

Bytes randomSecret(Host& host) {
    Bytes secret(secretBytes);
    std::generate(secret.begin(), secret.end(),
                  [&] { return static_cast<std::uint8_t>(256 * host.random()); });
    return secret;
}

Bytes Ratchet::advance() {
    Bytes session = derive(key, "session");
    key = derive(key, "ratchet");
    ++step;
    return session;
}

}  // namespace rekeysim::core::ppk
