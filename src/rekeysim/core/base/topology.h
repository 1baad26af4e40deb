#pragma once

#include <vector>

#include "rekeysim/core/base/address.h"

namespace rekeysim::core {

/// What an operator knows of the network when setting tunnels up. A node is known by its first address.
class Topology {
  public:
    virtual ~Topology() = default;
    /// The node that has this address, or 0.
    virtual Address nodeOf(Address address) const = 0;
    /// The nodes that a packet comes to after the one that has the address `from`, as far as routes lead.
    virtual std::vector<Address> path(Address from, Address to) const = 0;
};

}  // namespace rekeysim::core
