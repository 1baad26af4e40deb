#include "rekeysim/core/protocols/rrp/slave.h"

#include <utility>

namespace rekeysim::core::rrp {

Slave::Slave(const Settings& settings, std::function<void()> controlKeyed)
    : settings_(settings),
      host_(settings.context.host),
      channel_(host_, settings.transport, ControlChannel::End::answerer, *this),
      dataWindow_(settings.data, settings.dataChain(Role::slave), [this] { recordWindow(); }),
      controlWindow_(settings.control, settings.controlChain(Role::slave), std::move(controlKeyed)),
      reset_(host_, Role::slave, settings.retryInterval, *this),
      firstSignal_(host_.signal("windowFirst")),
      lastSignal_(host_.signal("windowLast")) {
    if (settings.advanceOnData) {
        settings.data.observeAuthentic(
            [this](Spi /*spi*/, std::uint64_t position) { dataWindow_.advanceTo(position); });
    }
}

void Slave::start(std::uint64_t position, std::uint32_t epoch) {
    halted_ = false;
    reset_.abandon(epoch);
    controlWindow_.restartAt(position);
}

std::uint64_t Slave::halt() {
    halted_ = true;
    channel_.forget();
    reset_.abandon(reset_.epoch());
    dataWindow_.clear();
    return controlWindow_.clear();
}

std::string Slave::status() const {
    if (dataWindow_.empty()) {
        return "no keys";
    }
    return "keys " + std::to_string(dataWindow_.first()) + " to " + std::to_string(dataWindow_.last()) +
           (reset_.idle() ? "" : ", resetting");
}

void Slave::send(const Message& message) {
    message.encode(wire_.data());
    channel_.send(wire_, message.name(), message, ", as slave");
}

void Slave::receive(const std::uint8_t* wire) {
    if (halted_) {
        return;  // it had passed IPsec already
    }
    const Message message = Message::decode(wire);
    host_.log("receives ", message.name(), message, ", as slave");
    switch (message.type) {
        case MessageType::keyChangeRequest:
            if (message.epoch == reset_.epoch()) {
                reset_.confirm();
                changeKey(message);
            }
            break;
        case MessageType::controlKeyRequest:
            // The master is on the key before, even if its confirmation of that one was lost.
            controlWindow_.advanceTo(message.position - 1);
            if (controlWindow_.spiAt(message.position) == message.spi) {
                answer(message, MessageType::controlKeyAck);
            } else if (controlWindow_.awaits(message.position) || controlWindow_.lacks(message.position)) {
                // The master must ask again. A sign of life keeps it from a reset, which brings no key.
                answer(message, MessageType::keyChangeAck);
            }
            break;
        case MessageType::controlKeyConfirm:
            controlWindow_.advanceTo(message.position);
            break;
        default:
            reset_.receive(message);
    }
}

void Slave::changeKey(const Message& request) {
    if (request.position <= dataWindow_.current()) {
        answer(request, MessageType::keyChangeAck);  // late or repeated, but still a sign of life
        return;
    }
    if (request.position - dataWindow_.current() > settings_.maxCatchUp) {
        host_.log("is at key ", dataWindow_.current(), ", which is more than maxCatchUp behind");
        reset_.initiate();
        return;
    }
    if (settings_.keyFails()) {
        answer(request, MessageType::keyChangeFail);
        return;
    }
    dataWindow_.advanceTo(request.position);
    const auto spi = dataWindow_.spiAt(request.position);
    if (dataWindow_.lacks(request.position)) {
        answer(request, MessageType::keyChangeFail);
    } else if (spi && *spi != request.spi) {
        host_.log("has another SPI than the master for key ", request.position);
        reset_.initiate();
    } else {
        // A key that has yet to reach this end is installed when it does. A reset would only waste more.
        answer(request, MessageType::keyChangeAck);
    }
}

void Slave::answer(const Message& request, MessageType type) {
    send({type, request.epoch, request.position, request.spi});
}

void Slave::recordWindow() {
    if (firstSignal_ == unrecorded && lastSignal_ == unrecorded) {
        return;
    }
    host_.record(firstSignal_, static_cast<double>(dataWindow_.first()));
    host_.record(lastSignal_, static_cast<double>(dataWindow_.last()));
}

}  // namespace rekeysim::core::rrp
