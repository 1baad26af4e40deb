#include "rekeysim/core/protocols/rrp/master.h"

#include <utility>

namespace rekeysim::core::rrp {

Master::Master(const Settings& settings, std::function<void()> controlKeyed,
               std::function<void(std::int64_t)> resetFailed)
    : settings_(settings),
      host_(settings.context.host),
      metrics_(settings.context.metrics),
      channel_(host_, settings.transport, ControlChannel::End::caller, *this),
      dataQueue_(
          host_, metrics_, settings.data, settings.dataChain(Role::master), [this] { keyInstalled(); },
          [this] { keyCame(); }),
      controlQueue_(host_, metrics_, settings.control, settings.controlChain(Role::master),
                    std::move(controlKeyed), [] {}),
      reset_(host_, Role::master, settings.retryInterval, *this),
      keyClock_(settings, dataQueue_.keys(), [this] { changeKey(); }),
      starvation_(settings.context, settings.data),
      keepaliveTimer_(host_, [this] { keepaliveExpired(); }),
      controlKeyTimer_(host_, [this] { controlKeyDue(); }),
      controlRetryTimer_(host_, [this] { requestControlKey(); }),
      resetFailed_(std::move(resetFailed)),
      keySignal_(host_.signal("masterKey")),
      resetSignal_(host_.signal("reset")) {}

void Master::start(std::uint64_t position, std::uint32_t epoch) {
    failedResets_ = 0;
    heardSlave_ = false;
    reset_.abandon(epoch);
    starvation_.begin();  // until there are control keys for the initial reset
    controlQueue_.restartAt(position);
}

void Master::connect() {
    connected_ = true;
    channel_.open();
    reset_.initiate();
    controlKeyTimer_.startAfter(settings_.controlKeyInterval);
}

std::uint64_t Master::halt() {
    connected_ = false;
    channel_.forget();
    for (Timer* timer : {&keepaliveTimer_, &controlKeyTimer_, &controlRetryTimer_}) {
        timer->stop();
    }
    reset_.abandon(reset_.epoch());
    stopData();
    return controlQueue_.clear();
}

std::string Master::status() const {
    if (const auto& sa = dataQueue_.installed()) {
        return "key " + std::to_string(sa->keyPosition);
    }
    if (!connected_) {
        return "no control key";
    }
    return inStep_ ? "no key" : "resetting";
}

void Master::send(const Message& message) {
    const bool needsAnswer =
        message.type != MessageType::resetConfirm && message.type != MessageType::controlKeyConfirm;
    if (needsAnswer && !keepaliveTimer_.running()) {
        keepaliveTimer_.startAfter(settings_.keepaliveTimeout);
    }
    message.encode(wire_.data());
    channel_.send(wire_, message.name(), message, ", as master");
}

void Master::receive(const std::uint8_t* wire) {
    if (!connected_) {
        return;  // it had passed IPsec already
    }
    const Message message = Message::decode(wire);
    host_.log("receives ", message.name(), message, ", as master");
    heardSlave_ = true;
    keepaliveTimer_.stop();
    switch (message.type) {
        case MessageType::keyChangeAck:
            break;
        case MessageType::keyChangeFail:
            if (message.epoch == reset_.epoch()) {
                reset_.initiate();
            }
            break;
        case MessageType::controlKeyAck:
            controlKeyAcknowledged(message);
            break;
        default:
            reset_.receive(message);
    }
}

void Master::reconnected() {
    keepaliveTimer_.stop();
    reset_.repeat();
    if (controlRetryTimer_.running()) {
        requestControlKey();
    }
}

void Master::keepaliveExpired() {
    host_.log("has had no answer from the slave for keepaliveTimeout");
    reset_.idle() ? resetAgain() : resetFailed_(++failedResets_);
}

void Master::resetAgain() {
    channel_.reconnect();
    reset_.initiate();
}

std::uint64_t Master::stopData() {
    if (inStep_) {
        metrics_.count(host_.now(), Event::reset);
    }
    inStep_ = false;
    keyClock_.stop();
    starvation_.end();
    return dataQueue_.clear();
}

void Master::resetDone(std::uint64_t position) {
    inStep_ = true;
    failedResets_ = 0;
    host_.record(resetSignal_, static_cast<double>(position));
    starvation_.begin();  // until the first key is installed
    dataQueue_.restartAt(position);
}

void Master::keyInstalled() {
    if (const auto& sa = dataQueue_.installed(); sa && keySignal_ != unrecorded) {
        host_.record(keySignal_, static_cast<double>(sa->keyPosition));
    }
    starvation_.end();
    keyClock_.restart();
}

void Master::keyCame() {
    if (starvation_.active() || keyClock_.stretching()) {
        changeKey();
    }
}

void Master::changeKey() {
    if (!starvation_.active() && keyClock_.stretch(dataQueue_.fill())) {
        return;
    }
    const SpiAndKey* next = dataQueue_.upcoming();
    if (next == nullptr) {
        metrics_.count(host_.now(), Event::keyChangePostponed);
        starvation_.begin();
        keyClock_.postpone();
    } else if (settings_.keyFails()) {
        host_.log("fails to install key ", next->key.position);
        reset_.initiate();
    } else {
        // On INET a message reaches IPsec only after this event. So that it waits for the SA's installation
        // on both engines, it comes second.
        const Message request{MessageType::keyChangeRequest, reset_.epoch(), next->key.position, next->spi};
        dataQueue_.installNext();
        if (!omitsRequest()) {
            send(request);
        }
        metrics_.count(host_.now(), Event::keyChange);
        keyInstalled();
    }
}

bool Master::omitsRequest() {
    return settings_.omitCount != 0 &&
           requestsDue_++ % (settings_.omitAfter + settings_.omitCount) >= settings_.omitAfter;
}

void Master::controlKeyDue() {
    controlKeyTimer_.startAfter(settings_.controlKeyInterval);
    if (!controlRetryTimer_.running()) {
        requestControlKey();
    }
}

void Master::requestControlKey() {
    if (const SpiAndKey* next = controlQueue_.upcoming()) {
        send({MessageType::controlKeyRequest, 0, next->key.position, next->spi});
        controlRetryTimer_.startAfter(settings_.retryInterval);
    }
}

void Master::controlKeyAcknowledged(const Message& ack) {
    const SpiAndKey* next = controlQueue_.upcoming();
    if (next != nullptr && next->key.position == ack.position) {
        controlRetryTimer_.stop();
        controlQueue_.installNext();
        metrics_.count(host_.now(), Event::controlKeyChange);
        send({MessageType::controlKeyConfirm, 0, ack.position, ack.spi});
    }
}

}  // namespace rekeysim::core::rrp
