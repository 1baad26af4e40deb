#include "rekeysim/core/protocols/ike/ike_sa.h"

#include <algorithm>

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

IkeSa::Datagrams IkeSa::encoded(Exchange exchange, bool isResponse, std::uint32_t id,
                                Payloads payloads) const {
    const Message message{spiI,       spiR, exchange,           local_.settings.initiator,
                          isResponse, id,   std::move(payloads)};
    if (exchange == Exchange::init) {
        return {message.encode()};
    }
    const Settings& settings = local_.settings;
    Datagrams datagrams = message.encodeWithin(fragments ? settings.longestFragment : SIZE_MAX,
                                               protection(message.fromInitiator));
    if (settings.marksNonEsp) {
        std::transform(datagrams.begin(), datagrams.end(), datagrams.begin(), withMarker);
    }
    return datagrams;
}

void IkeSa::send(const Datagrams& datagrams, const char* name, const char* remark) const {
    for (const Bytes& datagram : datagrams) {
        local_.context.host.send(socket, datagram, name, datagrams.size() > 1 ? ", a fragment" : "", remark);
    }
}

const Bytes& IkeSa::request(Exchange exchange, Payloads payloads, Handler onResponse) {
    ownExchange_ = exchange;
    request_ = encoded(exchange, false, nextOwnId_++, std::move(payloads));
    onResponse_ = std::move(onResponse);
    transmit(0);
    return request_.front();
}

void IkeSa::transmit(int copy) {
    send(request_, messageName(ownExchange_, false), copy > 0 ? ", again" : "");
    retransmission_.set(after(local_.now(), local_.settings.timeout(copy)), [this, copy] {
        if (copy < local_.settings.retransmitTries) {
            local_.tallies.retransmissions.add(local_.now());
            transmit(copy + 1);
        } else {
            local_.context.host.log("gives up on its ", messageName(ownExchange_, false));
            whileAlive([this] { onGiveUp_(*this); })();
        }
    });
}

std::optional<Message> IkeSa::receive(const Message& header, const Bytes& wire) {
    const bool plain = header.exchange == Exchange::init;
    if (header.fromInitiator == local_.settings.initiator || (plain ? header.id != 0 : keys.d.empty())) {
        return std::nullopt;
    }
    // A repeated request is known by its bytes, as the keys may have changed since. Of its fragments, only
    // the first brings the response again (RFC 7383 section 2.6.1).
    if (wire == answeredStart_) {
        send(response_, messageName(header.exchange, true), ", again");
        return std::nullopt;
    }
    const bool expected = header.isResponse
                              ? onResponse_ && header.id + 1 == nextOwnId_ && header.exchange == ownExchange_
                              : header.id == nextPeerId_ && !answering_;
    const Protection peers = protection(header.fromInitiator);
    const auto piece = expected ? Piece::decode(wire, plain ? nullptr : &peers) : std::nullopt;
    if (!piece) {
        return std::nullopt;
    }
    if (!header.isResponse && piece->number == 1) {
        requestStart_ = wire;
    }
    auto message = (header.isResponse ? responseParts_ : requestParts_).add(*piece);
    if (!message || (plain && !isCompleteInit(*message))) {
        return std::nullopt;
    }
    local_.context.host.log("receives ", messageName(message->exchange, message->isResponse));
    if (message->isResponse) {
        retransmission_.cancel();
        local_.lastHeard = plain ? local_.lastHeard : local_.now();
        std::exchange(onResponse_, nullptr)(*message);
        return std::nullopt;
    }
    if (state == State::established) {
        local_.lastHeard = plain ? local_.lastHeard : local_.now();
    }
    answering_ = message->exchange;
    return message;
}

const Bytes& IkeSa::respond(Payloads payloads) {
    const Exchange exchange = std::exchange(answering_, std::nullopt).value();
    response_ = encoded(exchange, true, nextPeerId_++, std::move(payloads));
    answeredStart_ = requestStart_;
    send(response_, messageName(exchange, true), "");
    return response_.front();
}

}  // namespace rekeysim::core::ike
