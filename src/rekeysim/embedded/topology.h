#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "rekeysim/core/base/topology.h"
#include "rekeysim/embedded/plan.h"

namespace rekeysim::embedded {

/// Answers from the addresses and routes of a plan. A node is given by its place in `Plan::nodes`.
class Topology : public core::Topology {
  public:
    explicit Topology(const Plan& plan);

    /// From `ppp0` on.
    const std::vector<const Plan::Interface*>& interfacesOf(std::size_t node) const {
        return interfaces_[node];
    }
    /// Null if no node has the address.
    const Plan::Interface* interfaceWith(core::Address address) const;
    /// The interface by which `node` reaches an address of another. Null if no path leads all the way.
    const Plan::Interface* wayOut(std::size_t node, core::Address destination) const;
    /// Reads `node`, `node%pppN` and `node>neighbour`, as INET does.
    std::optional<core::Address> resolve(const std::string& name) const;

    core::Address nodeOf(core::Address address) const override;
    std::vector<core::Address> path(core::Address from, core::Address to) const override;

  private:
    const Plan::Interface* nextHop(std::size_t node, std::size_t destination) const;
    std::optional<std::size_t> nodeNamed(const std::string& name) const;

    const Plan& plan_;
    std::vector<std::vector<const Plan::Interface*>> interfaces_;
    std::unordered_map<core::Address, const Plan::Interface*> byAddress_;
    std::unordered_map<std::string, std::size_t> byPath_;
};

}  // namespace rekeysim::embedded
