#pragma once

#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

#include <unordered_map>
#include <vector>

#include "rekeysim/core/base/topology.h"

namespace rekeysim {

/// Answers from INET's interface and routing tables. Make it once the nodes have their addresses.
class InetTopology : public core::Topology {
  public:
    InetTopology();

    core::Address nodeOf(core::Address address) const override;
    std::vector<core::Address> path(core::Address from, core::Address to) const override;

  private:
    struct Node {
        core::Address name;
        const inet::IIpv4RoutingTable* routes;
    };

    /// By each of their addresses.
    std::unordered_map<core::Address, Node> nodes_;
};

}  // namespace rekeysim
