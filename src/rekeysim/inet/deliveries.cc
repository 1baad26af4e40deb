#include "rekeysim/inet/deliveries.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/packet/Message.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/transportlayer/common/L4PortTag_m.h>
#include <inet/transportlayer/contract/tcp/TcpCommand_m.h>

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

core::Endpoint endpoint(const inet::L3Address& address, int port) {
    return {address.getType() == inet::L3Address::IPv4 ? address.toIpv4().getInt() : 0,
            static_cast<core::Port>(port)};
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

// TCP's data comes with no more than its socket.
void Deliveries::noteConnection(const omnetpp::cObject* message) {
    const auto* indication = dynamic_cast<const inet::Indication*>(message);
    const auto* opened = indication == nullptr
                             ? nullptr
                             : dynamic_cast<const inet::TcpConnectInfo*>(indication->getControlInfo());
    if (opened != nullptr) {
        connections_[indication->getTag<inet::SocketInd>()->getSocketId()] = {
            endpoint(opened->getRemoteAddr(), opened->getRemotePort()),
            endpoint(opened->getLocalAddr(), opened->getLocalPort()), core::IpProtocol::tcp};
    }
}

core::Flow Deliveries::flowOf(const inet::Packet& packet) const {
    if (const auto& socket = packet.findTag<inet::SocketInd>()) {
        if (const auto connection = connections_.find(socket->getSocketId());
            connection != connections_.end()) {
            return connection->second;
        }
    }
    const auto& addresses = packet.findTag<inet::L3AddressInd>();
    const auto& ports = packet.findTag<inet::L4PortInd>();
    if (!addresses || !ports) {
        return {};
    }
    return {endpoint(addresses->getSrcAddress(), ports->getSrcPort()),
            endpoint(addresses->getDestAddress(), ports->getDestPort()), core::IpProtocol::udp};
}

void Deliveries::receiveSignal(omnetpp::cComponent* /*source*/, omnetpp::simsignal_t signal,
                               omnetpp::cObject* value, omnetpp::cObject* /*details*/) {
    if (signal == sentSignal_) {
        const omnetpp::cObject* message =
            omnetpp::check_and_cast<omnetpp::cITimestampedValue*>(value)->objectValue(signal);
        const auto* packet = dynamic_cast<const inet::Packet*>(message);
        core::Metrics& metrics = ledger_->metrics;
        if (packet != nullptr && !isIcmp(*packet)) {
            metrics.deliveredToApplication(toCore(omnetpp::simTime()), packet->getByteLength(),
                                           metrics.perTunnel() ? flowOf(*packet) : core::Flow{});
        } else if (metrics.perTunnel()) {
            noteConnection(message);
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
