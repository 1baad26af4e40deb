#include "rekeysim/core/protocols/ike/ike_sa.h"

namespace rekeysim::core::ike {

bool isCompleteInit(const Message& message) {
    return proposesIkeSa(message) && !message.body(PayloadType::keyExchange).empty() &&
           !message.body(PayloadType::nonce).empty();
}

void IkeSa::deriveKeys(const Bytes& seed, const KeyInputs& inputs) {
    const Algorithms& algorithms = local_.algorithms;
    const std::size_t integrityBytes = algorithms.integrityKeyBytes();
    keys = ikeKeys(algorithms.prf, seed, inputs, spis(), integrityBytes,
                   algorithms.ikeSuite->keyBytes - integrityBytes);
}

Protection IkeSa::protection(bool fromInitiator) const {
    return {*local_.algorithms.ikeSuite, local_.algorithms.prf,
            fromInitiator ? joined({keys.ei, keys.ai}) : joined({keys.er, keys.ar})};
}

Bytes IkeSa::encoded(Exchange exchange, bool isResponse, std::uint32_t id, Payloads payloads) const {
    const Message message{spiI,       spiR, exchange,           local_.settings.initiator,
                          isResponse, id,   std::move(payloads)};
    const Protection own = protection(message.fromInitiator);
    return message.encode(exchange == Exchange::init ? nullptr : &own);
}

const Bytes& IkeSa::request(Exchange exchange, Payloads payloads, Handler onResponse) {
    ownExchange_ = exchange;
    request_ = encoded(exchange, false, nextOwnId_++, std::move(payloads));
    onResponse_ = std::move(onResponse);
    transmit(0);
    return request_;
}

void IkeSa::transmit(int copy) {
    local_.context.host.send(socket, request_);
    retransmission_.set(after(local_.now(), local_.settings.timeout(copy)), [this, copy] {
        if (copy < local_.settings.retransmitTries) {
            local_.tallies.retransmissions.add(local_.now());
            transmit(copy + 1);
        } else {
            whileAlive([this] { onGiveUp_(*this); })();
        }
    });
}

std::optional<Message> IkeSa::receive(const Message& header, const Bytes& wire) {
    const bool plain = header.exchange == Exchange::init;
    if (header.fromInitiator == local_.settings.initiator || (plain ? header.id != 0 : keys.d.empty())) {
        return std::nullopt;
    }
    const Protection peers = protection(header.fromInitiator);
    auto message = Message::decode(wire, plain ? nullptr : &peers);
    if (!message || (plain && !isCompleteInit(*message))) {
        return std::nullopt;
    }
    if (message->isResponse) {
        if (onResponse_ && message->id + 1 == nextOwnId_ && message->exchange == ownExchange_) {
            retransmission_.cancel();
            local_.lastHeard = plain ? local_.lastHeard : local_.now();
            std::exchange(onResponse_, nullptr)(*message);
        }
        return std::nullopt;
    }
    if (message->id + 1 == nextPeerId_ && !response_.empty()) {
        local_.context.host.send(socket, response_);
    }
    if (message->id != nextPeerId_ || answering_) {
        return std::nullopt;
    }
    if (state == State::established) {
        local_.lastHeard = plain ? local_.lastHeard : local_.now();
    }
    answering_ = message->exchange;
    return message;
}

const Bytes& IkeSa::respond(Payloads payloads) {
    response_ = encoded(answering_.value(), true, nextPeerId_++, std::move(payloads));
    answering_.reset();
    local_.context.host.send(socket, response_);
    return response_;
}

}  // namespace rekeysim::core::ike
