#pragma once

#include <string>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/host.h"
#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim::core {

/// What a service works with. All that it refers to outlives the service's last event.
struct ServiceContext {
    const Parameters& parameters;
    Host& host;
    Metrics& metrics;
    const HostLookup& hosts;
    /// The address that the node's name stands for. The service's sockets send from it on every link.
    Address local;
    /// Null on a node without IPsec.
    Ipsec* ipsec;
};

/// A program on any node, such as a key broker. After `start` it acts on its host's timers and sockets.
class Service {
  public:
    virtual ~Service() = default;
    /// The place to open sockets.
    virtual void start() = 0;
    /// Follows `start` once this end or the other has crashed. It is the place to open a port that only a
    /// restart needs: a real peer has that from the start, but other runs need not set it aside. It must not
    /// be taken as news of the peer.
    virtual void expectRestarts() {}
    /// A few words on its state, for display.
    virtual std::string status() const = 0;
};

}  // namespace rekeysim::core
