#include "rekeysim/core/protocols/restartable.h"

#include <algorithm>
#include <utility>

namespace rekeysim::core {

Restartable::Restartable(Host& host, Metrics& metrics, Ipsec* ipsec, Make make)
    : host_(host),
      metrics_(metrics),
      ipsec_(ipsec),
      make_(std::move(make)),
      crashTimer_(host,
                  [this] {
                      crash();
                      bootTimer_.startAfter(restartDuration_);
                  }),
      bootTimer_(host, [this] { boot(); }),
      catchUpTimer_(host, [this] { catchUp(); }) {
    // A service has no direction of its own.
    if (metrics.direction() != 0) {
        metrics.course().recordTo(host);
    }
    makeProgram();
}

Restartable::Restartable(const ProtocolContext& context,
                         const std::function<std::unique_ptr<Protocol>(const ProtocolContext&)>& make)
    : Restartable(context.host, context.metrics, &context.ipsec, [context, make](Host& host) {
          return make({context.parameters, host, context.ipsec, context.keys, context.metrics, context.local,
                       context.peer, context.hashes, context.topology});
      }) {
    planRestart(context.parameters);
}

void Restartable::planRestart(const Parameters& parameters) {
    restartAt_ = parameters.number("restartAt") < 0 ? never : parameters.duration("restartAt");
    restartDuration_ = parameters.duration("restartDuration");
}

void Restartable::pairWith(Restartable& peer) {
    peer_ = &peer;
    peer.peer_ = this;
}

void Restartable::makeProgram() {
    firstStock_ = metrics_.keyStocks();
    const auto make = [this] { program_ = make_(host_); };
    ipsec_ != nullptr ? ipsec_->addUnder(lease_, make) : make();
    endOfStocks_ = metrics_.keyStocks();
}

void Restartable::start() {
    crashTimer_.startAt(std::max(restartAt_, host_.now()));
    catchUp();
}

void Restartable::catchUp() {
    if (down()) {
        return;
    }
    if (!std::exchange(running_, true)) {
        if (ipsec_ != nullptr && host_.restarted()) {
            ipsec_->resume(lease_);
        }
        program_->start();
    }
    if (expectsRestarts_ && !std::exchange(programExpectsRestarts_, true)) {
        program_->expectRestarts();
    }
}

void Restartable::crash() {
    if (outages_++ > 0) {
        return;
    }
    // The policies that this adds must stand while the program is down.
    if (running_ && !programExpectsRestarts_) {
        program_->expectRestarts();
    }
    expectsRestarts_ = true;
    if (peer_ != nullptr && !std::exchange(peer_->expectsRestarts_, true)) {
        peer_->catchUpTimer_.startAt(host_.now());
    }

    host_.log("goes down");
    running_ = programExpectsRestarts_ = false;
    host_.crash();
    metrics_.loseKeyStocks(host_.now(), firstStock_, endOfStocks_);
    if (ipsec_ != nullptr) {
        ipsec_->revoke(lease_);
    }
    program_.reset();
    makeProgram();
}

// In an event of its own, so that all of a node is up before the program sends.
void Restartable::boot() {
    if (down() && --outages_ == 0) {
        host_.log("comes up");
        catchUpTimer_.startAt(host_.now());
    }
}

}  // namespace rekeysim::core
