#include "rekeysim/inet/node_display.h"

#include <inet/networklayer/common/L3AddressResolver.h>

#include "rekeysim/inet/core_module.h"
#include "rekeysim/inet/ipsec_module.h"
#include "rekeysim/inet/ipv4_packets.h"

namespace rekeysim {
namespace {

enum Colour : std::uint8_t { red, green, blue, white };

/// More would cover the neighbours. Each tunnel's own module shows its state too.
constexpr int mostTunnelsShown = 3;

}  // namespace

NodeDisplay::NodeDisplay(omnetpp::cModule& node)
    : node_(node), hasOwnText_(!omnetpp::opp_isempty(node.getDisplayString().getTagArg("t", 0))) {}

void NodeDisplay::noteDataArrival(bool outOfSync) {
    if (outOfSync && !isOutOfSync_) {
        node_.bubble("out of sync");
    }
    isOutOfSync_ = outOfSync;
    outOfSync_ += outOfSync ? 1 : 0;
}

std::string NodeDisplay::tunnelStates() const {
    std::string text;
    int count = 0;
    for (omnetpp::cModule::SubmoduleIterator each(&node_); !each.end(); ++each) {
        const auto* tunnel = dynamic_cast<const CoreModule*>(*each);
        if (tunnel == nullptr || !tunnel->isTunnelEnd() || ++count > mostTunnelsShown) {
            continue;
        }
        if (tunnel->isVector() && tunnel->getVectorSize() > 1) {
            text += "to " + tunnel->par("peer").stdstringValue() + ": " +
                    omnetpp::opp_replacesubstring(tunnel->status(), "\n", ", ", true) + "\n";
        } else {
            text += tunnel->status() + "\n";
        }
    }
    return count > mostTunnelsShown ? text + "and " + std::to_string(count - mostTunnelsShown) + " more\n"
                                    : text;
}

void NodeDisplay::refresh() const {
    if (hasOwnText_) {
        return;
    }
    const std::string losses = outOfSync_ > 0 ? std::to_string(outOfSync_) + " came out of sync" : "";
    omnetpp::cDisplayString& display = node_.getDisplayString();
    display.setTagArg("t", 0, omnetpp::opp_trim(tunnelStates() + losses).c_str());
    display.setTagArg("t", 2, isOutOfSync_ ? "red" : "");
}

void NodeDisplay::colourPlain(inet::Packet& packet) {
    if (!isIpsec(*packet.peekAtFront<inet::Ipv4Header>())) {
        packet.setKind(white);
    }
}

void NodeDisplay::colour(inet::Packet& packet, const core::Flow& flow, const core::Envelope& envelope) {
    const core::Address to = envelope.tunnelled() ? envelope.outerDestination : flow.destination.address;
    const auto [receiver, isNew] = receivers_.try_emplace(to);
    if (isNew) {
        const omnetpp::cModule* node = inet::L3AddressResolver().findHostWithAddress(inet::Ipv4Address(to));
        auto* module = dynamic_cast<IpsecModule*>(node == nullptr ? nullptr : node->getSubmodule("ipsec"));
        receiver->second = module == nullptr ? nullptr : &module->ipsec();
    }
    const bool lacksKey = receiver->second != nullptr && !receiver->second->hasKeyFor(flow, envelope);
    const Colour ofData = lacksKey ? red : blue;
    packet.setKind(envelope.isData ? ofData : green);
}

}  // namespace rekeysim
