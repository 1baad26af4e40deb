#pragma once

#include <inet/common/packet/Packet.h>

#include <memory>
#include <optional>

#include "rekeysim/inet/deliveries.h"
#include "rekeysim/inet/lifecycle_guard.h"
#include "rekeysim/inet/protected_packet.h"
#include "rekeysim/inet/run_end.h"

namespace rekeysim {

/// See Metrics.ned. It hears of drops and deliveries through signals, so it works in any network.
class MetricsModule : public omnetpp::cSimpleModule, public omnetpp::cListener {
  public:
    /// The module that the `metricsModule` parameter names.
    static MetricsModule& of(omnetpp::cModule& user);

    const std::shared_ptr<Ledger>& ledger() const { return ledger_; }

  private:
    void initialize() override;
    void finish() override;
    void finish(omnetpp::cComponent* /*source*/, omnetpp::simsignal_t /*signal*/) override {}
    void preDelete(omnetpp::cComponent* root) override;
    void refreshDisplay() const override;
    void receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal, omnetpp::cObject* value,
                       omnetpp::cObject* details) override;
    void record(omnetpp::cModule& owner, const core::Scalar& scalar, omnetpp::opp_string_map attributes);

    std::shared_ptr<Ledger> ledger_;
    mutable std::int64_t inFlight_ = 0;
    RunEnd runEnd_;
    LifecycleGuard lifecycleGuard_;
    std::optional<Deliveries> deliveries_;
    omnetpp::simsignal_t discardedSignal_ = registerSignal("messageDiscarded");
};

}  // namespace rekeysim
