#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/L3AddressResolver.h>

#include <memory>

#include "rekeysim/core/catalogue.h"
#include "rekeysim/inet/core_module.h"
#include "rekeysim/inet/ipsec_module.h"
#include "rekeysim/inet/metrics_module.h"

namespace rekeysim {

/// See ServiceBase.ned.
class ServiceModule : public CoreModule {
  private:
    core::Address localAddress(const core::Parameters& /*parameters*/) override {
        return inet::L3AddressResolver()
            .addressOf(inet::getContainingNode(this), inet::L3AddressResolver::ADDR_IPv4)
            .toIpv4()
            .getInt();
    }

    std::unique_ptr<core::Restartable> make(const core::Parameters& parameters,
                                            core::Address local) override {
        auto* module = dynamic_cast<IpsecModule*>(inet::getContainingNode(this)->getSubmodule("ipsec"));
        core::Ipsec* ipsec = module == nullptr ? nullptr : &module->ipsec();
        core::Metrics& metrics = MetricsModule::of(*this).ledger()->metrics;
        core::Host& host = *this;
        return std::make_unique<core::Restartable>(
            host, metrics, ipsec, [this, &parameters, &metrics, local, ipsec](core::Host& life) {
                return core::makeService(coreName(*this), {parameters, life, metrics, hosts_, local, ipsec});
            });
    }

    core::HostLookup hosts_ = inetHosts();
};

Define_Module(ServiceModule);

}  // namespace rekeysim
