#include "rekeysim/core/protocols/ppk/broker_client.h"

#include <algorithm>
#include <utility>

namespace rekeysim::core::ppk {

BrokerClient::BrokerClient(Host& host, const Settings& settings)
    : host_(host), settings_(settings), retryTimer_(host, [this] { retry(); }) {}

void BrokerClient::request(std::uint64_t agreement, std::function<void(const Bytes&)> deliver) {
    wishes_.push_back({agreement, std::move(deliver)});
    if (wishes_.size() == 1) {
        expireSession();
        sendDue();
    }
}

void BrokerClient::cancel(std::uint64_t agreement) {
    const auto wish = std::find_if(wishes_.begin(), wishes_.end(),
                                   [&](const Wish& each) { return each.agreement == agreement; });
    if (wish == wishes_.end()) {
        return;
    }
    const bool underWay = wish == wishes_.begin();
    wishes_.erase(wish);
    if (underWay) {
        expireSession();
        sendDue();
    }
}

// Only between two wishes, so that a session shorter than a round trip still yields one key.
void BrokerClient::expireSession() {
    if (host_.now() >= sessionEnd_) {
        sessionKey_.reset();
    }
}

Message BrokerClient::due() const {
    if (!ratchet_) {
        return {MessageType::registration, settings_.self};
    }
    if (!sessionKey_) {
        return {MessageType::authentication, settings_.self, 0, ratchet_->step};
    }
    return {MessageType::keyRequest, settings_.self, settings_.peer, wishes_.front().agreement};
}

void BrokerClient::sendDue() {
    if (wishes_.empty()) {
        retryTimer_.stop();
        return;
    }
    const Message message = due();
    host_.send(socket_, message.sealed(sessionKey_.value_or(ratchet_ ? ratchet_->key : Bytes())),
               nameOf(message.type));
    retryTimer_.startAfter(backOff_ * settings_.retryInterval);
}

void BrokerClient::retry() {
    constexpr int greatestBackOff = 8;
    backOff_ = std::min(2 * backOff_, greatestBackOff);
    sendDue();
}

void BrokerClient::received(SocketId /*socket*/, const Bytes& bytes) {
    const std::optional<Message> reply = readMessage(bytes);
    if (!reply || wishes_.empty() || !reply->answers(due())) {
        return;
    }
    backOff_ = 1;
    if (!ratchet_) {
        if (sealedWith(bytes, {})) {
            ratchet_ = Ratchet{reply->secret};
            sendDue();
        }
    } else if (!sessionKey_) {
        // The ratchet moves only on the broker's proof that its own has.
        Ratchet next = *ratchet_;
        if (Bytes session = next.advance(); sealedWith(bytes, session)) {
            ratchet_ = std::move(next);
            sessionKey_ = std::move(session);
            sessionEnd_ = after(host_.now(), settings_.sessionLifetime);
            sendDue();
        }
    } else if (sealedWith(bytes, *sessionKey_)) {
        const Wish wish = std::move(wishes_.front());
        cancel(wish.agreement);
        wish.deliver(reply->secret);
    }
}

}  // namespace rekeysim::core::ppk
