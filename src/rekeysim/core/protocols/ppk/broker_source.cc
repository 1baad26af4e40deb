#include "rekeysim/core/protocols/ppk/broker_source.h"

#include <algorithm>
#include <string>
#include <utility>

#include "rekeysim/core/crypto/prf.h"

namespace rekeysim::core::ppk {
namespace {

/// IKE asks for a PPK one exchange after its agreement, so only a few can be outstanding.
constexpr std::size_t acceptedKept = 8;

BrokerClient::Settings clientSettings(const ProtocolContext& context) {
    const Parameters& parameters = context.parameters;
    const std::optional<Address> broker = resolveAddress(parameters.text("broker"), context.ipsec.hosts());
    if (!broker) {
        parameters.reject("broker",
                          "no host has this name or address. Name the one that runs the KeyBroker; in the "
                          "shipped networks, set hasServer = true.");
    }
    if (*broker == context.local || *broker == context.peer) {
        parameters.reject("broker", "this is an end of the tunnel. Run the KeyBroker on a third host.");
    }
    const auto port = static_cast<Port>(parameters.integer("ppkPort"));
    return {identityOf({context.local, port}, context.peer),
            identityOf({context.peer, port}, context.local),
            static_cast<Port>(port + 1),
            {*broker, static_cast<Port>(parameters.integer("brokerPort"))},
            parameters.duration("authKeyLifetime"),
            parameters.duration("ppkRetryInterval")};
}

Selector udpBetween(Port localPort, Endpoint remote) {
    return {IpProtocol::udp,
            {0, 0, localPort, localPort},
            {remote.address, ~Address{0}, remote.port, remote.port}};
}

/// Step 4. The two shares are the secret of step 1, and never go to the broker.
ike::SharedKey agreedKey(const Message& offer, const Bytes& followerShare, const Bytes& intermediateKey) {
    return {bytesOf(offer.number), derive(intermediateKey, "ppk", joined({offer.secret, followerShare}))};
}

Bytes confirmationKey(const ike::SharedKey& key) { return derive(key.secret, "confirmation"); }

}  // namespace

BrokerSource::BrokerSource(const ProtocolContext& context)
    : host_(context.host),
      settings_(clientSettings(context)),
      peer_{context.peer, static_cast<Port>(settings_.localPort - 1)},
      timeout_(context.parameters.duration("ppkTimeout")),
      client_(host_, settings_),
      nextNumber_(host_.stored<std::uint64_t>("nextAgreement", context.local < context.peer ? 0 : 1)),
      offerTimer_(host_, [this] { sendOffer(); }),
      leadDeadline_(host_, [this] { conclude(std::nullopt); }),
      followDeadline_(host_, [this] { stopFollowing(); }) {
    context.ipsec.addPlainControl(udpBetween(peer_.port, peer_));
    context.ipsec.addPlainControl(udpBetween(settings_.localPort, settings_.broker));
}

void BrokerSource::start() {
    socket_ = host_.openUdp(peer_.port, peer_, *this);
    client_.open();
}

void BrokerSource::fetchNew(Answer answer) {
    waiting_.push_back(std::move(answer));
    if (!lead_) {
        lead();
    }
}

void BrokerSource::fetch(const Bytes& id, Answer answer) {
    const auto key = std::find_if(accepted_.begin(), accepted_.end(),
                                  [&](const ike::SharedKey& each) { return each.id == id; });
    answer(key == accepted_.end() ? std::nullopt : std::optional(*key));
}

void BrokerSource::received(SocketId /*socket*/, const Bytes& bytes) {
    const std::optional<Message> message = readMessage(bytes);
    if (!message) {
        return;
    }
    if (lead_ && message->answers(lead_->offer)) {
        lead_->acceptance = bytes;
        offerTimer_.stop();
        tryToConclude();
    } else if (message->type == MessageType::offer && message->asker == settings_.peer &&
               message->number % 2 != nextNumber_ % 2 && sealedWith(bytes, {})) {
        follow(*message);
    }
}

// The intermediate key does not depend on the peers' secret, so steps 1 and 2 run side by side.
void BrokerSource::lead() {
    lead_ =
        Lead{{MessageType::offer, settings_.self, settings_.peer, nextNumber_, randomSecret(host_)}, {}, {}};
    nextNumber_ += 2;
    leadDeadline_.startAfter(timeout_);
    sendOffer();
    client_.request(lead_->offer.number, [this](const Bytes& intermediateKey) {
        lead_->intermediateKey = intermediateKey;
        tryToConclude();
    });
}

void BrokerSource::sendOffer() {
    host_.send(socket_, lead_->offer.sealed({}), nameOf(MessageType::offer));
    offerTimer_.startAfter(settings_.retryInterval);
}

void BrokerSource::tryToConclude() {
    if (lead_->acceptance && lead_->intermediateKey) {
        const ike::SharedKey key =
            agreedKey(lead_->offer, readMessage(*lead_->acceptance)->secret, *lead_->intermediateKey);
        conclude(sealedWith(*lead_->acceptance, confirmationKey(key)) ? std::optional(key) : std::nullopt);
    }
}

void BrokerSource::conclude(std::optional<ike::SharedKey> key) {
    offerTimer_.stop();
    leadDeadline_.stop();
    client_.cancel(lead_->offer.number);
    lead_.reset();
    const Answer answer = std::move(waiting_.front());
    waiting_.pop_front();
    if (!waiting_.empty()) {
        lead();
    }
    answer(std::move(key));
}

void BrokerSource::follow(const Message& offer) {
    if (followed_ > offer.number) {
        return;
    }
    if (followed_ != offer.number) {
        stopFollowing();
        followed_ = offer.number;
        acceptance_.reset();
    }
    if (acceptance_) {
        host_.send(socket_, *acceptance_, nameOf(MessageType::acceptance));
    } else if (!followDeadline_.running()) {
        followDeadline_.startAfter(timeout_);
        client_.request(offer.number, [this, offer](const Bytes& key) { accept(offer, key); });
    }
}

// The acceptance proves that this end has the same PPK, so IKE never names one that its peer lacks.
void BrokerSource::accept(const Message& offer, const Bytes& intermediateKey) {
    followDeadline_.stop();
    const Bytes share = randomSecret(host_);
    if (accepted_.size() == acceptedKept) {
        accepted_.pop_front();
    }
    accepted_.push_back(agreedKey(offer, share, intermediateKey));
    acceptance_ = offer.reply(MessageType::acceptance, share).sealed(confirmationKey(accepted_.back()));
    host_.send(socket_, *acceptance_, nameOf(MessageType::acceptance));
}

void BrokerSource::stopFollowing() {
    followDeadline_.stop();
    if (followed_) {
        client_.cancel(*followed_);
    }
}

}  // namespace rekeysim::core::ppk
