#include "rekeysim/core/protocols/ppk/broker_keys.h"

#include <algorithm>

#include "rekeysim/core/crypto/prf.h"

namespace rekeysim::core::ppk {

std::optional<Bytes> BrokerKeys::answer(const Bytes& request) {
    const std::optional<Message> message = readMessage(request);
    if (!message) {
        return std::nullopt;
    }
    if (message->type == MessageType::registration) {
        return sealedWith(request, {}) ? enrol(*message) : std::nullopt;
    }
    const auto found = accounts_.find(message->asker);
    if (found == accounts_.end()) {
        return std::nullopt;
    }
    Account& account = found->second;
    if (message->type == MessageType::authentication) {
        return authenticate(account, *message, request);
    }
    if (message->type == MessageType::keyRequest && account.ratchet.step > 0 &&
        sealedWith(request, account.sessionKey)) {
        return message->reply(MessageType::keyReply, intermediateKey(*message)).sealed(account.sessionKey);
    }
    return std::nullopt;
}

std::optional<Bytes> BrokerKeys::enrol(const Message& request) {
    Ratchet& ratchet = accounts_[request.asker].ratchet;
    // An endpoint that has authenticated has its key. A late copy must not turn the ratchet back.
    if (ratchet.step > 0) {
        return std::nullopt;
    }
    ratchet.key = derive(root_, "master", bytesOf(request.asker));
    return request.reply(MessageType::registered, ratchet.key).sealed({});
}

// An endpoint repeats an authentication byte for byte until it has the reply. So the broker can know the
// repetition, and answer it again, without keeping the old key.
std::optional<Bytes> BrokerKeys::authenticate(Account& account, const Message& request, const Bytes& bytes) {
    if (request.number == account.ratchet.step && sealedWith(bytes, account.ratchet.key)) {
        account.sessionKey = account.ratchet.advance();
        account.lastAuthentication = bytes;
    }
    if (bytes != account.lastAuthentication) {
        return std::nullopt;
    }
    return request.reply(MessageType::authenticated).sealed(account.sessionKey);
}

// One of the two identities is the authenticated one, so no third endpoint can get this key.
Bytes BrokerKeys::intermediateKey(const Message& request) const {
    const auto [low, high] = std::minmax(request.asker, request.other);
    return derive(root_, "intermediate", joined({bytesOf(low), bytesOf(high), bytesOf(request.number)}));
}

}  // namespace rekeysim::core::ppk
