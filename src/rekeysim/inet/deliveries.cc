#include "rekeysim/inet/deliveries.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/packet/Packet.h>

#include <utility>

#include "rekeysim/inet/adapters.h"

namespace rekeysim {
namespace {

// Pings have results of their own.
bool isIcmp(const inet::Packet& packet) {
    const auto& tag = packet.findTag<inet::PacketProtocolTag>();
    return tag &&
           (tag->getProtocol() == &inet::Protocol::icmpv4 || tag->getProtocol() == &inet::Protocol::icmpv6);
}

bool isInApplication(const omnetpp::cModule& module) {
    const omnetpp::cModule* parent = module.getParentModule();
    return parent != nullptr && (parent->isName("app") || isInApplication(*parent));
}

}  // namespace

Deliveries::Deliveries(omnetpp::cModule& network, std::shared_ptr<Ledger> ledger)
    : ledger_(std::move(ledger)) {
    watch(network);
    network.subscribe(omnetpp::POST_MODEL_CHANGE, this);
}

void Deliveries::watch(omnetpp::cModule& module) {
    if (!module.isName("app")) {
        for (omnetpp::cModule::SubmoduleIterator child(&module); !child.end(); ++child) {
            watch(**child);
        }
    } else if (module.getProperties()->get("core") == nullptr) {  // a service gets no user's data
        for (omnetpp::cModule::GateIterator gate(&module); !gate.end(); ++gate) {
            if ((*gate)->getType() == omnetpp::cGate::INPUT && (*gate)->isConnectedOutside()) {
                watchGate(*(*gate)->getPreviousGate());
            }
        }
    }
}

void Deliveries::watchGate(omnetpp::cGate& from) {
    if (from.getChannel() == nullptr || dynamic_cast<omnetpp::cIdealChannel*>(from.getChannel()) != nullptr) {
        // Both parameters are set here, so that no wildcard of the ini file reaches them.
        omnetpp::cDelayChannel* channel = omnetpp::cDelayChannel::create("delivery");
        channel->setDelay(0);
        channel->setDisabled(false);
        from.reconnectWith(channel, true);
        channel->callInitialize();
    }
    if (!from.getChannel()->isSubscribed(sentSignal_, this)) {
        from.getChannel()->subscribe(sentSignal_, this);
    }
}

void Deliveries::receiveSignal(omnetpp::cComponent* /*source*/, omnetpp::simsignal_t signal,
                               omnetpp::cObject* value, omnetpp::cObject* /*details*/) {
    if (signal == sentSignal_) {
        const auto* packet = dynamic_cast<const inet::Packet*>(
            omnetpp::check_and_cast<omnetpp::cITimestampedValue*>(value)->objectValue(signal));
        if (packet != nullptr && !isIcmp(*packet)) {
            ledger_->metrics.deliveredToApplication(toCore(omnetpp::simTime()), packet->getByteLength());
        }
    } else if (const auto* ready =
                   dynamic_cast<const omnetpp::cPostComponentInitializeNotification*>(value)) {
        auto* module = dynamic_cast<omnetpp::cModule*>(ready->component);
        if (module != nullptr && module->isName("app") && !isInApplication(*module)) {
            watch(*module);
        }
    }
}

}  // namespace rekeysim
