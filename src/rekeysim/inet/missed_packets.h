#pragma once

#include <inet/networklayer/contract/IInterfaceTable.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

#include <functional>
#include <map>
#include <vector>

#include "rekeysim/core/base/address.h"

namespace rekeysim {

/// Finds the packets that a gateway would have sent out, had it not been down. INET deletes them without a
/// word, so they are watched for on the links that lead to it.
class MissedPackets : private omnetpp::cListener {
  public:
    using Interfaces = std::map<int, const inet::NetworkInterface*>;

    /// It keeps the routes as they are now, since a node that is down has none.
    MissedPackets(const inet::IInterfaceTable& interfaces, const inet::IIpv4RoutingTable& routes,
                  const Interfaces& outside, std::function<void(const core::Flow&)> report);

    /// Reports what has arrived so far, if the gateway was down, and notes its state from now on.
    void settle(bool isDown);

  private:
    struct Route {
        inet::Ipv4Address network;
        inet::Ipv4Address mask;
        bool leadsOutside;
    };

    using omnetpp::cListener::receiveSignal;
    void receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal, omnetpp::cObject* value,
                       omnetpp::cObject* details) override;
    bool leadsOutside(const inet::Ipv4Address& destination) const;

    std::function<void(const core::Flow&)> report_;
    /// The first that matches counts.
    std::vector<Route> routes_;
    /// By the time of arrival.
    std::multimap<omnetpp::simtime_t, core::Flow> coming_;
    bool isDown_ = false;
};

}  // namespace rekeysim
