#include "rekeysim/core/protocols/ipseq/receiver.h"

namespace rekeysim::core::ipseq {

Receiver::Receiver(const Settings& settings)
    : settings_(settings),
      channel_(settings.context.host, settings.transport, ControlChannel::End::answerer, *this),
      keys_(settings.dataKeys(Role::slave)) {}

void Receiver::receiveUnder(const ike::ChildSa& child) {
    settings_.data.installInbound(child.inboundSpi, child.inboundKey);
    if (child.mixed) {
        childKeys_[child.inboundSpi] = child.inboundKey;
        fetchPending();
    }
}

void Receiver::remove(const ike::ChildSa& child) {
    settings_.data.removeInbound(child.inboundSpi);
    childKeys_.erase(child.inboundSpi);
}

void Receiver::receive(const std::uint8_t* wire) {
    const Message message = Message::decode(wire);
    if (lastAccepted_ && message.keyPosition <= lastAccepted_->keyPosition) {
        // A repetition: the confirmation went down with a connection.
        if (lastInstalled_ && message.keyPosition == lastInstalled_->keyPosition) {
            answer(*lastInstalled_);
        }
        return;
    }
    if (message.number == 0) {
        pending_.clear();
        keys_->cancel();
        asked_ = 0;
    } else if (!lastAccepted_ || message.spi != lastAccepted_->spi ||
               message.number != lastAccepted_->number + 1) {
        return;  // The sender repeats it, with those before it, on its next connection.
    }
    lastAccepted_ = message;
    pending_.push_back(message);
    fetchPending();
}

void Receiver::answer(const Message& message) {
    channel_.send(message.encode(), message.nameAsAnswer(), message);
}

// A confirmation covers all windows before it, so the sender must hear of the exceptions first.
void Receiver::reconnected() {
    for (const Message& refusal : refusals_) {
        answer(refusal);
    }
}

void Receiver::fetchPending() {
    while (asked_ < pending_.size() && childKeys_.count(pending_[asked_].spi) != 0) {
        keys_->fetch(pending_[asked_++].keyPosition,
                     [this](const KeyReply& reply) { installPending(reply); });
    }
}

void Receiver::installPending(const KeyReply& reply) {
    const Message message = pending_.front();
    pending_.pop_front();
    --asked_;
    const auto child = childKeys_.find(message.spi);
    if (child == childKeys_.end()) {
        return;
    }
    if (reply.given()) {
        settings_.data.addInboundKey(message.spi, message.firstSequence,
                                     settings_.windowKey(reply.key, child->second));
        lastInstalled_ = message;
        answer(message);
        return;
    }
    refusals_.push_back(message.refusal());
    answer(refusals_.back());
    if (refusals_.size() > settings_.keyQueueLength) {
        refusals_.pop_front();
    }
}

}  // namespace rekeysim::core::ipseq
