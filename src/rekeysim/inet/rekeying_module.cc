#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

#include <memory>

#include "rekeysim/core/setup.h"
#include "rekeysim/inet/core_module.h"
#include "rekeysim/inet/ipsec_module.h"
#include "rekeysim/inet/key_source_module.h"
#include "rekeysim/inet/topology.h"

namespace rekeysim {

/// Every IRekeyingProtocol: the host of the core protocol that the NED type names.
class RekeyingModule : public CoreModule {
  private:
    static core::Setup& setup() { return sharedInRun<core::Setup>("rekeysim.setup"); }

    core::Address announce(const core::Parameters& parameters) override {
        const inet::L3Address node = inet::L3AddressResolver().addressOf(inet::getContainingNode(this),
                                                                         inet::L3AddressResolver::ADDR_IPv4);
        const auto& topology = sharedInRun<InetTopology>("rekeysim.topology");
        return setup().announce(parameters, node.toIpv4().getInt(), inetHosts(), topology);
    }

    core::Address localAddress(const core::Parameters& parameters) override {
        ipsec_ = inet::getModuleFromPar<IpsecModule>(par("ipsecModule"), this);
        const inet::IIpv4RoutingTable* routes =
            inet::L3AddressResolver().getIpv4RoutingTableOf(inet::getContainingNode(this));
        const inet::NetworkInterface* interface = routes->getInterfaceForDestAddr(inet::Ipv4Address(peer()));
        if (interface == nullptr) {
            parameters.reject("peer",
                              "this host has no route to it. Name another host, and connect the two.");
        }
        const core::Address local =
            setup().localAddress(parameters, peer(), interface->getIpv4Address().getInt());
        ipsec_->addPeer(*interface, peer(), local);
        return local;
    }

    std::unique_ptr<core::Restartable> make(const core::Parameters& parameters,
                                            core::Address local) override {
        const auto keys = keysOf(*this);
        core::Metrics& metrics =
            core::addTunnelEnd(ipsec_->metrics(), pathInNetwork(*this),
                               pathInNetwork(*inet::getContainingNode(this)), parameters, local, peer());
        return setup().makeProtocol(
            coreName(*this), keys.origin,
            {parameters, *this, ipsec_->ipsec(), keys.manager, metrics, local, peer()});
    }

    IpsecModule* ipsec_ = nullptr;
};

Define_Module(RekeyingModule);

}  // namespace rekeysim
