#include "rekeysim/inet/missed_packets.h"

#include <inet/common/packet/chunk/SequenceChunk.h>
#include <inet/networklayer/common/NetworkInterface.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "rekeysim/inet/ipv4_packets.h"

namespace rekeysim {
namespace {

std::optional<core::Flow> flowInFrame(const omnetpp::cPacket& sent) {
    // An Ethernet signal carries its frame inside.
    const omnetpp::cPacket* inner = sent.getEncapsulatedPacket();
    const auto* frame = dynamic_cast<const inet::Packet*>(inner != nullptr ? inner : &sent);
    const auto parts =
        frame == nullptr ? nullptr : inet::dynamicPtrCast<const inet::SequenceChunk>(frame->peekAll());
    if (!parts) {
        return {};
    }
    inet::b offset(0);
    for (const auto& part : parts->getChunks()) {
        if (dynamic_cast<const inet::Ipv4Header*>(part.get()) != nullptr) {
            return flowOf(inet::Packet("", frame->peekAt(offset, parts->getChunkLength() - offset)));
        }
        offset += part->getChunkLength();
    }
    return {};
}

}  // namespace

MissedPackets::MissedPackets(const inet::IInterfaceTable& interfaces, const inet::IIpv4RoutingTable& routes,
                             const Interfaces& outside, std::function<void(const core::Flow&)> report)
    : report_(std::move(report)) {
    for (int i = 0; i < interfaces.getNumInterfaces(); ++i) {
        inet::NetworkInterface& interface = *interfaces.getInterface(i);
        routes_.push_back({interface.getIpv4Address(), inet::Ipv4Address::ALLONES_ADDRESS, false});
        omnetpp::cChannel* link = interface.getRxTransmissionChannel();
        if (link != nullptr && outside.count(interface.getInterfaceId()) == 0) {
            link->subscribe("messageSent", this);
        }
    }
    // INET keeps its routes in the order in which it tries them.
    for (int i = 0; i < routes.getNumRoutes(); ++i) {
        const inet::Ipv4Route& route = *routes.getRoute(i);
        const bool isOutside = outside.count(route.getInterface()->getInterfaceId()) != 0;
        routes_.push_back({route.getDestination(), route.getNetmask(), isOutside});
    }
}

bool MissedPackets::leadsOutside(const inet::Ipv4Address& destination) const {
    const auto route = std::find_if(routes_.begin(), routes_.end(), [&destination](const Route& each) {
        return inet::Ipv4Address::maskedAddrAreEqual(destination, each.network, each.mask);
    });
    return destination.isUnicast() && route != routes_.end() && route->leadsOutside;
}

void MissedPackets::receiveSignal(omnetpp::cComponent* /*source*/, omnetpp::simsignal_t /*signal*/,
                                  omnetpp::cObject* value, omnetpp::cObject* /*details*/) {
    settle(isDown_);
    const auto& sending = *omnetpp::check_and_cast<omnetpp::cChannel::MessageSentSignalValue*>(value);
    const auto* sent = dynamic_cast<const omnetpp::cPacket*>(sending.getMessage());
    if (sent == nullptr || sent->isUpdate() || sent->hasBitError()) {
        return;
    }
    if (const auto flow = flowInFrame(*sent);
        flow && leadsOutside(inet::Ipv4Address(flow->destination.address))) {
        const omnetpp::cChannel::Result& travel = *sending.getChannelResult();
        coming_.emplace(omnetpp::simTime() + travel.delay + travel.duration, *flow);
    }
}

void MissedPackets::settle(bool isDown) {
    for (; !coming_.empty() && coming_.begin()->first < omnetpp::simTime(); coming_.erase(coming_.begin())) {
        if (isDown_) {
            report_(coming_.begin()->second);
        }
    }
    isDown_ = isDown;
}

}  // namespace rekeysim
