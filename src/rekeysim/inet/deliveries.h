#pragma once

#include <inet/common/packet/Packet.h>

#include <map>
#include <memory>

#include "rekeysim/inet/protected_packet.h"

namespace rekeysim {

/// Counts the payload that enters each module named `app`, also one that is made during the run.
///
/// INET has no signal for this: its TCP emits none, and some applications report no packet.
/// So a channel without delay goes in front of each application, and reports what passes.
class Deliveries : public omnetpp::cListener {
  public:
    Deliveries(omnetpp::cModule& network, std::shared_ptr<Ledger> ledger);

  private:
    void watch(omnetpp::cModule& module);
    void watchGate(omnetpp::cGate& from);
    void receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal, omnetpp::cObject* value,
                       omnetpp::cObject* details) override;
    void noteConnection(const omnetpp::cObject* message);
    core::Flow flowOf(const inet::Packet& packet) const;

    std::shared_ptr<Ledger> ledger_;
    /// With `perTunnel`, the inbound flow of each TCP socket.
    std::map<int, core::Flow> connections_;
    omnetpp::simsignal_t sentSignal_ = omnetpp::cComponent::registerSignal("messageSent");
};

}  // namespace rekeysim
