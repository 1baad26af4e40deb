#include "rekeysim/inet/topology.h"

#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/contract/IInterfaceTable.h>

#include <algorithm>

namespace rekeysim {

InetTopology::InetTopology() {
    inet::L3AddressResolver resolver;
    for (omnetpp::cModule* module : resolver.collectNetworkNodes()) {
        const inet::IInterfaceTable* table = resolver.findInterfaceTableOf(module);
        Node node{0, resolver.findIpv4RoutingTableOf(module)};
        for (int i = 0; table != nullptr && node.routes != nullptr && i < table->getNumInterfaces(); ++i) {
            const inet::NetworkInterface* interface = table->getInterface(i);
            if (const core::Address address = interface->getIpv4Address().getInt();
                address != 0 && !interface->isLoopback()) {
                node.name = node.name == 0 ? address : node.name;
                nodes_.emplace(address, node);
            }
        }
    }
}

core::Address InetTopology::nodeOf(core::Address address) const {
    const auto found = nodes_.find(address);
    return found == nodes_.end() ? 0 : found->second.name;
}

std::vector<core::Address> InetTopology::path(core::Address from, core::Address to) const {
    std::vector<core::Address> names;
    for (core::Address name = nodeOf(from); name != nodeOf(to);) {
        const inet::Ipv4Route* route = nodes_.at(name).routes->findBestMatchingRoute(inet::Ipv4Address(to));
        if (route == nullptr) {
            break;
        }
        name = nodeOf(route->getGateway().isUnspecified() ? to : route->getGateway().getInt());
        if (name == 0 || std::count(names.begin(), names.end(), name) != 0) {
            break;
        }
        names.push_back(name);
    }
    return names;
}

}  // namespace rekeysim
