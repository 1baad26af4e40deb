#include "rekeysim/inet/core_module.h"

#include <utility>

namespace rekeysim {

CoreModule::~CoreModule() {
    for (const ModuleTimer& timer : timers_) {
        cancelAndDelete(timer.message);
    }
}

void CoreModule::initialize(int stage) {
    if (stage == inet::INITSTAGE_TRANSPORT_LAYER) {
        logTo(&log_);
        parameters_.checkRanges();
        if (hasGate("socketOut") && !nodeIsUp(*this)) {
            throw omnetpp::cRuntimeError(
                "A node that starts down has no address yet, which a protocol or service needs for its "
                "set-up. Leave initialStatus at \"up\", and crash the node at 0s");
        }
        peer_ = announce(parameters_);
    }
    if (stage != inet::INITSTAGE_APPLICATION_LAYER) {
        return;
    }
    const core::Address local = localAddress(parameters_);
    if (hasGate("socketOut")) {
        sockets_ = std::make_unique<SocketTable>(gate("socketOut"), local, peer_);
    }
    service_ = make(parameters_, local);
    powerOn();
    if (!up()) {
        service_->crash();
    }
    setTimer(createTimer([this] { service_->start(); }), now());
    WATCH(status_);
}

void CoreModule::goDown() {
    if (sockets_) {
        sockets_->lose();
    }
    service_->crash();
}

void CoreModule::comeUp() {
    if (sockets_) {
        sockets_->reopenPorts();
    }
    service_->boot();
}

void CoreModule::handleMessage(omnetpp::cMessage* message) {
    if (message->isSelfMessage()) {
        static_cast<ModuleTimer*>(message->getContextPointer())->action();
    } else {
        sockets_->dispatch(message);
    }
}

void CoreModule::refreshDisplay() const {
    status_ = status();
    getDisplayString().setTagArg("t", 0, status_.c_str());
}

core::SignalId CoreModule::signal(const char* name) {
    const core::SignalId id = registerSignal(name);
    const omnetpp::cProperty* statistic = getProperties()->get("statistic", name);
    const char* mode = statistic == nullptr ? nullptr : statistic->getValue("interpolationmode");
    if (omnetpp::opp_strcmp(mode, "sample-hold") == 0) {
        levelSignals_.insert(id);
    }
    return id;
}

void CoreModule::record(core::SignalId signal, double value) {
    if (omnetpp::simTime() >= getSimulation()->getWarmupPeriod()) {
        releaseLevels();
    } else if (levelSignals_.count(signal) != 0) {
        levels_.keep(signal, value);
    }
    emit(signal, value);
}

void CoreModule::releaseLevels() {
    levels_.release([this](core::SignalId signal, double value) {
        omnetpp::cTimestampedValue sample(getSimulation()->getWarmupPeriod(), value);
        emit(signal, &sample);
    });
}

core::TimerId CoreModule::createTimer(std::function<void()> action) {
    Enter_Method_Silent();
    timers_.push_back({new omnetpp::cMessage("timer"), std::move(action)});
    omnetpp::cMessage* message = timers_.back().message;
    message->setContextPointer(&timers_.back());
    // Last among events of the same instant. INET's TCP stops the run if it gets data for a
    // connection that it has just closed, so the protocol must hear of that first.
    message->setSchedulingPriority(1);
    return static_cast<core::TimerId>(timers_.size() - 1);
}

void CoreModule::setTimer(core::TimerId timer, core::Time deadline) {
    Enter_Method_Silent();
    omnetpp::cMessage* message = cancelEvent(timers_[timer].message);
    if (deadline != core::never) {
        scheduleAt(toSimTime(deadline), message);
    }
}

core::SocketId CoreModule::openUdp(core::Port localPort, core::Endpoint remote,
                                   core::SocketListener& listener) {
    Enter_Method_Silent();
    return sockets_->openUdp(localPort, remote, listener);
}

void CoreModule::serveUdp(core::Port localPort, core::SocketListener& listener) {
    Enter_Method_Silent();
    sockets_->serveUdp(localPort, listener);
}

void CoreModule::listenTcp(core::Port localPort, core::SocketListener& listener) {
    Enter_Method_Silent();
    sockets_->listenTcp(localPort, listener);
}

core::SocketId CoreModule::connectTcp(core::Endpoint remote, core::SocketListener& listener) {
    Enter_Method_Silent();
    return sockets_->connectTcp(remote, listener);
}

void CoreModule::transmit(core::SocketId socket, const core::Bytes& bytes, const char* name) {
    Enter_Method_Silent();
    sockets_->send(socket, bytes, name);
}

void CoreModule::abort(core::SocketId socket) {
    Enter_Method_Silent();
    sockets_->abort(socket);
}

void CoreModule::forget(core::SocketId socket) {
    Enter_Method_Silent();
    sockets_->forget(socket);
}

}  // namespace rekeysim
