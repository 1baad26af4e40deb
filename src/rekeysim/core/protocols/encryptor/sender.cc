#include "rekeysim/core/protocols/encryptor/sender.h"

namespace rekeysim::core::encryptor {

Sender::Sender(const Parameters& parameters, Host& host, Metrics& metrics, KeyReader reader)
    : host_(host),
      metrics_(metrics),
      reader_(reader),
      shimRate_(static_cast<std::uint64_t>(parameters.integer("shimRate"))),
      shimBytes_(static_cast<int>(parameters.integer("shimLength"))),
      intervalSeconds_(parameters.sampler("keyInterval")),
      shimBytesSent_(metrics.tally("shimBytes")),
      keySignal_(host.signal("masterKey")),
      channel_(SecureChannel::Kind::data, 0, cipherSuite, 0, noInbound_, metrics),
      starvation_(parameters, host, metrics, channel_),
      keyTimer_(host, [this] { fetchKey(); }),
      changeTimer_(host, [this] { changeDue(); }) {
    metrics.addKeyStock([this](Time /*end*/) { return nextKey_ ? reader_.keyBits() : 0; });
}

void Sender::start(Receiver& receiver) {
    receiver_ = &receiver;
    starvation_.begin();
    fetchKey();
}

void Sender::fetchKey() {
    nextKey_ = reader_.take(host_.now());
    if (nextKey_) {
        receiver_->fetchKey([this] { keyConfirmed(); });
    } else {
        keyTimer_.startAt(reader_.retryAt());
    }
}

void Sender::keyConfirmed() {
    nextKeyConfirmed_ = true;
    if (starvation_.active()) {
        installKey();
    }
}

void Sender::changeDue() {
    if (nextKeyConfirmed_) {
        installKey();
        return;
    }
    metrics_.count(host_.now(), Event::keyChangePostponed);
    starvation_.begin();
    changeTimer_.startAfter(fromSeconds(intervalSeconds_()));
}

void Sender::installKey() {
    const Time now = host_.now();
    const Key key = nextKey_.value();
    starvation_.end();
    channel_.installOutbound(now, 0, key);
    counter_ = 0;
    reader_.noteConsumed(now);
    if (key.position > 0) {
        metrics_.count(now, Event::keyChange);
    }
    host_.record(keySignal_, static_cast<double>(key.position));
    changeTimer_.startAfter(fromSeconds(intervalSeconds_()));
    nextKeyConfirmed_ = false;
    fetchKey();
}

Seal Sender::seal(Time now, int frameBytes) {
    const OutboundSa& key = channel_.outbound().value();
    Seal seal{counter_ % shimRate_ == 0, key.keyPosition, counter_, key.keyFingerprint, frameBytes, now};
    ++counter_;
    if (seal.hasShim) {
        seal.frameBytes += shimBytes_;
        shimBytesSent_.add(now, shimBytes_);
    }
    channel_.noteProtected(now, frameBytes - framingBytes);
    return seal;
}

std::string Sender::status() const {
    const auto& key = channel_.outbound();
    if (!key) {
        return "no key";
    }
    return "key " + std::to_string(key->keyPosition) + (starvation_.active() ? ", overdue" : "");
}

}  // namespace rekeysim::core::encryptor
