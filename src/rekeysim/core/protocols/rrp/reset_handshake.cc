#include "rekeysim/core/protocols/rrp/reset_handshake.h"

#include <algorithm>

namespace rekeysim::core::rrp {

ResetHandshake::ResetHandshake(Host& host, Role role, Time retryInterval, Owner& owner)
    : host_(host), role_(role), retryInterval_(retryInterval), owner_(owner), retryTimer_(host, [this] {
          repeat();
      }) {}

void ResetHandshake::initiate() {
    // The slave's epochs are even and the master's odd, so no two resets share one.
    epoch_ = (epoch_ | 1U) + (role_ == Role::master ? 2 : 1);
    state_ = State::requesting;
    host_.log("starts the reset of epoch ", epoch_, asRole());
    position_ = owner_.resetBegins();
    repeat();
}

void ResetHandshake::abandon(std::uint32_t epoch) {
    state_ = State::idle;
    retryTimer_.stop();
    epoch_ = epoch;
}

void ResetHandshake::repeat() {
    if (!idle()) {
        owner_.send({state_ == State::requesting ? MessageType::resetRequest : MessageType::resetAck, epoch_,
                     position_});
        retryTimer_.startAfter(retryInterval_);
    }
}

void ResetHandshake::receive(const Message& message) {
    if (message.type == MessageType::resetRequest) {
        receiveRequest(message);
    } else if (message.epoch == epoch_ && message.type == MessageType::resetAck) {
        receiveAck(message);
    } else if (message.epoch == epoch_ && message.type == MessageType::resetConfirm) {
        confirm();
    }
}

void ResetHandshake::receiveRequest(const Message& request) {
    if (request.epoch > epoch_) {
        epoch_ = request.epoch;
        state_ = State::acknowledging;
        position_ = std::max(request.position, owner_.resetBegins());
        owner_.positionAgreed(position_);
    }
    if (request.epoch == epoch_) {
        repeat();
    }
}

void ResetHandshake::receiveAck(const Message& ack) {
    if (state_ == State::requesting) {
        state_ = State::idle;
        retryTimer_.stop();
        position_ = ack.position;
        owner_.positionAgreed(position_);
        finish();
    }
    // A repeated ack means that the confirmation was lost, so every ack gets one.
    owner_.send({MessageType::resetConfirm, epoch_, ack.position});
}

void ResetHandshake::confirm() {
    if (state_ == State::acknowledging) {
        state_ = State::idle;
        retryTimer_.stop();
        finish();
    }
}

void ResetHandshake::finish() {
    host_.log("ends the reset of epoch ", epoch_, " at key ", position_, asRole());
    owner_.resetDone(position_);
}

}  // namespace rekeysim::core::rrp
