// The NED functions with which IpsecGateway.ned numbers the tunnels to each peer.

#include <inet/common/INETDefs.h>

#include <map>
#include <string>
#include <vector>

#include "rekeysim/inet/adapters.h"

namespace rekeysim {
namespace {

/// Without the interface that may follow the node's name.
std::string peerOf(const omnetpp::cModule& module) {
    const std::string peer = module.par("peer").stdstringValue();
    return peer.substr(0, peer.find_first_of("%>("));
}

/// Of the modules of one vector that exist so far. OMNeT++ sets up each before it makes the next.
struct Numbers {
    std::map<std::string, int> tunnelsTo;
    std::vector<int> earlier;
};

const Numbers& numbersAround(const omnetpp::cModule& tunnel) {
    const omnetpp::cModule* gateway = tunnel.getParentModule();
    Numbers& numbers = sharedInRun<std::map<std::string, Numbers>>(
        "rekeysim.tunnelNumbers")[gateway->getFullPath() + "." + tunnel.getName()];
    for (auto next = static_cast<int>(numbers.earlier.size()); next < tunnel.getVectorSize(); ++next) {
        const omnetpp::cModule* sibling = gateway->getSubmodule(tunnel.getName(), next);
        if (sibling == nullptr) {
            break;
        }
        numbers.earlier.push_back(numbers.tunnelsTo[peerOf(*sibling)]++);
    }
    return numbers;
}

omnetpp::cValue earlierTunnelsToPeer(omnetpp::cComponent* context, omnetpp::cValue* /*arguments*/,
                                     int /*count*/) {
    const auto& tunnel = *omnetpp::check_and_cast<omnetpp::cModule*>(context);
    return numbersAround(tunnel).earlier.at(static_cast<std::size_t>(tunnel.getIndex()));
}

omnetpp::cValue tunnelsToPeer(omnetpp::cComponent* context, omnetpp::cValue* /*arguments*/, int /*count*/) {
    const auto& tunnel = *omnetpp::check_and_cast<omnetpp::cModule*>(context);
    const Numbers& numbers = numbersAround(tunnel);
    const std::string peer = peerOf(tunnel);
    // Another parameter may refer to this one before the later tunnels exist. They default to one peer.
    const int missing = tunnel.getVectorSize() - static_cast<int>(numbers.earlier.size());
    if (missing > 0 && peer != peerOf(*tunnel.getParentModule())) {
        throw omnetpp::cRuntimeError(
            "tunnelCount is not known until all tunnels exist. Set it, or refer to parent.numTunnels");
    }
    return numbers.tunnelsTo.at(peer) + missing;
}

}  // namespace

Define_NED_Function2(earlierTunnelsToPeer, "int earlierTunnelsToPeer()", "rekeysim",
                     "How many modules before this one in its vector name the same peer.");
Define_NED_Function2(tunnelsToPeer, "int tunnelsToPeer()", "rekeysim",
                     "How many modules of this one's vector name the same peer.");

}  // namespace rekeysim
