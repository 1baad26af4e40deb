#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

#include <memory>

#include "rekeysim/core/setup.h"
#include "rekeysim/inet/core_module.h"
#include "rekeysim/inet/ipsec_module.h"
#include "rekeysim/inet/key_source_module.h"

namespace rekeysim {

/// Every IRekeyingProtocol: the host of the core protocol that the NED type names.
class RekeyingModule : public CoreModule {
  private:
    core::Address localAddress(const core::Parameters& parameters) override {
        ipsec_ = inet::getModuleFromPar<IpsecModule>(par("ipsecModule"), this);
        peer_ = core::addressParameter(parameters, "peer", inetHosts());
        const inet::IIpv4RoutingTable* routes =
            inet::L3AddressResolver().getIpv4RoutingTableOf(inet::getContainingNode(this));
        const inet::NetworkInterface* interface = routes->getInterfaceForDestAddr(inet::Ipv4Address(peer_));
        if (interface == nullptr || routes->isLocalAddress(inet::Ipv4Address(peer_))) {
            parameters.reject("peer",
                              "this host has no route to it. Name another host, and connect the two.");
        }
        ipsec_->requireOutside(*interface);
        return interface->getIpv4Address().getInt();
    }

    std::unique_ptr<core::Service> make(const core::Parameters& parameters, core::Address local) override {
        auto* keys = inet::getModuleFromPar<KeySourceModule>(par("keySourceModule"), this);
        auto& setup =
            inet::getSimulationOrSharedDataManager()->getSharedVariable<core::Setup>("rekeysim.setup");
        core::Metrics& metrics =
            core::addTunnelEnd(ipsec_->metrics(), pathInNetwork(*this),
                               pathInNetwork(*inet::getContainingNode(this)), parameters, local, peer_);
        return setup.makeProtocol(coreName(*this), keys->getFullPath(),
                                  {parameters, *this, ipsec_->ipsec(), keys->keys(), metrics, local, peer_});
    }

    IpsecModule* ipsec_ = nullptr;
    core::Address peer_ = 0;
};

Define_Module(RekeyingModule);

}  // namespace rekeysim
