#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/base/random_word.h"

namespace rekeysim::core::ppk {

/// Of every key here, and of a PPK: the white paper has 256 bits.
inline constexpr std::size_t secretBytes = 32;

/// One end of one tunnel: a hash of its address, its port for agreements and its peer's address.
using Identity = std::uint64_t;

inline Identity identityOf(Endpoint end, Address peer) {
    return randomWord(randomWord(end.address, end.port), peer);
}

enum class MessageType : std::uint8_t {
    registration,
    registered,
    authentication,
    authenticated,
    keyRequest,
    keyReply,
    offer,
    acceptance,
};

inline const char* nameOf(MessageType type) {
    constexpr std::array names{"brokerRegistration",
                               "brokerRegistered",
                               "brokerAuthentication",
                               "brokerAuthenticated",
                               "brokerKeyRequest",
                               "brokerKeyReply",
                               "ppkOffer",
                               "ppkAcceptance"};
    return names.at(static_cast<std::size_t>(type));
}

/// The one format of all messages to the broker, from it, and between the peers. It stands for a record of a
/// confidential channel, so `secret` is not enciphered.
struct Message {
    MessageType type = MessageType::registration;
    /// The endpoint that asks. A reply repeats it, as it does `other` and `number`.
    Identity asker = 0;
    /// In an agreement, the other endpoint.
    Identity other = 0;
    /// The step of the ratchet, or the number of the agreement.
    std::uint64_t number = 0;
    Bytes secret = Bytes(secretBytes);

    /// Its bytes, which end in an HMAC under `key`.
    Bytes sealed(const Bytes& key) const;
    Message reply(MessageType replyType, Bytes replySecret = Bytes(secretBytes)) const;
    bool answers(const Message& request) const;
};

/// Reads a message without checking its HMAC. Gives nothing for other bytes.
std::optional<Message> readMessage(const Bytes& bytes);
bool sealedWith(const Bytes& bytes, const Bytes& key);

/// HMAC-SHA-256 of `label | data`.
Bytes derive(const Bytes& key, std::string_view label, const Bytes& data = {});
Bytes randomSecret(Host& host);

/// An endpoint's authentication key, of which it and the broker each have a copy.
struct Ratchet {
    Bytes key;
    std::uint64_t step = 0;

    /// Replaces the key by a one-way function of it. Gives the key of the session that the old one opened.
    Bytes advance();
};

}  // namespace rekeysim::core::ppk
