#include "rekeysim/inet/ppp_guard.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/common/lifecycle/NodeStatus.h>
#include <inet/linklayer/ppp/Ppp.h>
#include <inet/networklayer/common/NetworkInterface.h>

#include <utility>

#include "rekeysim/inet/node_module.h"

namespace rekeysim {
namespace {

struct PppAccess : inet::Ppp {
    using Ppp::currentTxFrame;
    using Ppp::curTxPacket;
    using Ppp::endTransmissionEvent;
    using Ppp::txQueue;
};

// In a shutdown the interface first sends what it has queued.
void endTransmission(inet::Ppp& ppp) {
    omnetpp::cMessage* timer = ppp.*(&PppAccess::endTransmissionEvent);
    if (timer->isScheduled() && (ppp.*(&PppAccess::txQueue))->isEmpty()) {
        const omnetpp::cContextSwitcher asPpp(&ppp);
        ppp.cancelEvent(timer);
        delete std::exchange(ppp.*(&PppAccess::currentTxFrame), nullptr);
        delete std::exchange(ppp.*(&PppAccess::curTxPacket), nullptr);
    }
}

}  // namespace

void PppGuard::watch(omnetpp::cModule& network) {
    network.subscribe(inet::NodeStatus::nodeStatusChangedSignal, this);
    network.subscribe(inet::interfaceStateChangedSignal, this);
}

void PppGuard::receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t /*signal*/,
                             omnetpp::cObject* /*value*/, omnetpp::cObject* /*details*/) {
    const auto& module = *omnetpp::check_and_cast<omnetpp::cModule*>(source);
    if (!source->initialized() || nodeIsUp(module)) {
        return;
    }
    for (omnetpp::cModule::SubmoduleIterator part(inet::getContainingNode(&module)); !part.end(); ++part) {
        const auto* interface = dynamic_cast<inet::NetworkInterface*>(*part);
        if (interface != nullptr && interface->getState() == inet::NetworkInterface::DOWN) {
            if (auto* ppp = dynamic_cast<inet::Ppp*>(interface->getSubmodule("ppp"))) {
                endTransmission(*ppp);
            }
        }
    }
}

}  // namespace rekeysim
