#include "rekeysim/inet/lifecycle_guard.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/common/lifecycle/NodeStatus.h>
#include <inet/linklayer/ppp/Ppp.h>
#include <inet/networklayer/common/NetworkInterface.h>
#include <inet/networklayer/contract/IInterfaceTable.h>

#include <utility>

#include "rekeysim/inet/node_module.h"

namespace rekeysim {
namespace {

struct PppAccess : inet::Ppp {
    using Ppp::currentTxFrame;
    using Ppp::curTxPacket;
    using Ppp::datarateChannel;
    using Ppp::endTransmissionEvent;
    using Ppp::flushQueue;
};

// The frame that it is sending is on the link already, and arrives.
void stopSending(inet::Ppp& ppp) {
    const omnetpp::cContextSwitcher asPpp(&ppp);
    inet::PacketDropDetails details;
    details.setReason(inet::INTERFACE_DOWN);
    (ppp.*(&PppAccess::flushQueue))(details);
    ppp.cancelEvent(ppp.*(&PppAccess::endTransmissionEvent));
    delete std::exchange(ppp.*(&PppAccess::currentTxFrame), nullptr);
    delete std::exchange(ppp.*(&PppAccess::curTxPacket), nullptr);
    if (omnetpp::cChannel* link = ppp.*(&PppAccess::datarateChannel); link != nullptr && link->isBusy()) {
        link->forceTransmissionFinishTime(omnetpp::simTime());  // the node may be up again at once
    }
}

void announceInterfaces(const omnetpp::cModule& node) {
    auto* table = dynamic_cast<inet::IInterfaceTable*>(node.getSubmodule("interfaceTable"));
    for (int i = 0; table != nullptr && i < table->getNumInterfaces(); ++i) {
        if (inet::NetworkInterface* interface = table->getInterface(i); interface->hasCarrier()) {
            interface->setCarrier(false);
            interface->setCarrier(true);
        }
    }
}

}  // namespace

void LifecycleGuard::watch(omnetpp::cModule& network) {
    network.subscribe(inet::NodeStatus::nodeStatusChangedSignal, this);
    network.subscribe(inet::interfaceStateChangedSignal, this);
}

void LifecycleGuard::receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal,
                                   omnetpp::cObject* value, omnetpp::cObject* /*details*/) {
    const auto& module = *omnetpp::check_and_cast<omnetpp::cModule*>(source);
    if (signal == inet::NodeStatus::nodeStatusChangedSignal) {
        if (nodeIsUp(module)) {
            announceInterfaces(*inet::getContainingNode(&module));
        }
        return;
    }
    const inet::NetworkInterface* interface =
        omnetpp::check_and_cast<inet::NetworkInterfaceChangeDetails*>(value)->getNetworkInterface();
    auto* ppp = dynamic_cast<inet::Ppp*>(interface->getSubmodule("ppp"));
    if (ppp != nullptr && omnetpp::getSimulation()->getEventNumber() > 0 &&
        interface->getState() == inet::NetworkInterface::DOWN && !nodeIsUp(module)) {
        stopSending(*ppp);
    }
}

}  // namespace rekeysim
