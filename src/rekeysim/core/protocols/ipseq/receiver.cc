#include "rekeysim/core/protocols/ipseq/receiver.h"

namespace rekeysim::core::ipseq {

Receiver::Receiver(const Settings& settings)
    : settings_(settings),
      host_(settings.context.host),
      channel_(host_, settings.transport, ControlChannel::End::answerer, *this),
      reader_(settings.dataKeys(Role::slave)),
      keyTimer_(host_, [this] { installPending(); }) {}

void Receiver::receiveUnder(const ike::ChildSa& child) {
    settings_.data.installInbound(child.inboundSpi, child.inboundKey);
    if (child.mixed) {
        childKeys_[child.inboundSpi] = child.inboundKey;
        installPending();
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
            channel_.send(lastInstalled_->encode());
        }
        return;
    }
    if (message.number == 0) {
        pending_.clear();
    } else if (!lastAccepted_ || message.spi != lastAccepted_->spi ||
               message.number != lastAccepted_->number + 1) {
        return;  // The sender repeats it, with those before it, on its next connection.
    }
    lastAccepted_ = message;
    pending_.push_back(message);
    installPending();
}

void Receiver::installPending() {
    for (; !pending_.empty(); pending_.pop_front()) {
        const Message& message = pending_.front();
        const auto child = childKeys_.find(message.spi);
        if (child == childKeys_.end()) {
            return;
        }
        reader_.skipTo(message.keyPosition);
        const auto key = reader_.take(host_.now());
        if (!key) {
            keyTimer_.startAt(reader_.retryAt());
            return;
        }
        settings_.data.addInboundKey(message.spi, message.firstSequence,
                                     settings_.windowKey(*key, child->second));
        lastInstalled_ = message;
        channel_.send(message.encode());
    }
}

}  // namespace rekeysim::core::ipseq
