#include "rekeysim/core/protocols/ipseq/forger.h"

#include <algorithm>

#include "rekeysim/core/protocols/ike/ikev2.h"
#include "rekeysim/core/protocols/ipseq/quantum_init.h"

namespace rekeysim::core::ipseq {

Forger::Forger(const ServiceContext& context)
    : host_(context.host),
      forged_(context.metrics.tally("handshakesForged")),
      localPort_(static_cast<Port>(context.parameters.integer("localPort"))),
      responder_{addressParameter(context.parameters, "destAddress", context.hosts),
                 static_cast<Port>(context.parameters.integer("destPort"))},
      interval_(context.parameters.number("requestRate") > 0
                    ? fromSeconds(1 / context.parameters.number("requestRate"))
                    : never),
      startTime_(context.parameters.duration("startTime")),
      stopTime_(context.parameters.number("stopTime") < 0 ? never : context.parameters.duration("stopTime")),
      timer_(host_, [this] { forge(); }) {}

void Forger::start() {
    socket_ = host_.openUdp(localPort_, responder_, *this);
    scheduleAt(interval_ == never ? never : std::max(startTime_, host_.now()));
}

void Forger::scheduleAt(Time time) { timer_.startAt(time < stopTime_ ? time : never); }

void Forger::forge() {
    // No key stream gets this far.
    const Bytes keyId(sizeof(std::uint64_t), 0xff);
    host_.send(socket_, ike::anonymousInitRequest(++sent_, useQuantumKeys, quantumOffer(keyId, keyId)),
               "forged IKE_SA_INIT request");
    forged_.add(host_.now());
    scheduleAt(after(host_.now(), interval_));
}

}  // namespace rekeysim::core::ipseq
