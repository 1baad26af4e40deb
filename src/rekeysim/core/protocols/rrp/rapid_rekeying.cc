#include "rekeysim/core/protocols/rrp/rapid_rekeying.h"

#include <algorithm>

namespace rekeysim::core::rrp {

RapidRekeying::RapidRekeying(const ProtocolContext& context)
    : settings_(context),
      host_(context.host),
      master_(
          settings_, [this] { connectOnceKeyed(); }, [this](std::int64_t inARow) { resetFailed(inARow); }),
      slave_(settings_, [this] { connectOnceKeyed(); }),
      setup_(settings_, *this),
      maxFailedResets_(context.parameters.integer("maxFailedResets")),
      suspensionTime_(context.parameters.number("suspensionTime") < 0
                          ? never
                          : context.parameters.duration("suspensionTime")),
      resumeTimer_(host_, [this] { setup_.initiate(); }),
      suspensions_(maxFailedResets_ > 0 ? &context.metrics.tally("suspensions", Tally::Kind::total)
                                        : nullptr) {}

void RapidRekeying::start() {
    slave_.listen();
    if (maxFailedResets_ > 0) {
        setup_.listen();
    }
    if (host_.restarted()) {
        setup_.initiate();
    } else {
        slave_.start(0, 0);
        master_.start(0, 0);
    }
}

std::string RapidRekeying::status() const {
    if (!setup_.idle()) {
        return "setting up";
    }
    return suspended_ ? "suspended" : "master: " + master_.status() + "\nslave: " + slave_.status();
}

ConnectionSetup::Standing RapidRekeying::halt() {
    connected_ = suspended_ = false;
    resumeTimer_.stop();
    return {master_.halt(), slave_.halt(), std::max(master_.epoch(), slave_.epoch())};
}

void RapidRekeying::resume(const ConnectionSetup::Standing& agreed) {
    setUpAnew_ = true;
    slave_.start(agreed.receiving, agreed.epoch);
    master_.start(agreed.sending, agreed.epoch);
}

// Without a control key in each direction the first packets would be dropped, and TCP would back off.
void RapidRekeying::connectOnceKeyed() {
    if (!connected_ && settings_.control.outbound() && slave_.hasControlKey()) {
        connected_ = true;
        master_.connect();
    }
}

void RapidRekeying::resetFailed(std::int64_t inARow) {
    if (inARow == maxFailedResets_) {
        halt();
        host_.log("suspends the tunnel after ", inARow, " failed resets");
        suspended_ = true;
        suspensions_->add(host_.now());
        resumeTimer_.startAfter(suspensionTime_);
    } else if (inARow > 1 && setUpAnew_ && !master_.heardSlave() && maxFailedResets_ == 0) {
        // A key manager may have lost the first control key, which no reset replaces. One failure says
        // less: the first SYN may have come before the other end had its keys.
        setup_.initiate();
    } else {
        master_.resetAgain();
    }
}

}  // namespace rekeysim::core::rrp
