#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>

#include "rekeysim/core/protocol.h"
#include "rekeysim/embedded/ip_layer.h"
#include "rekeysim/embedded/link.h"
#include "rekeysim/embedded/protocol_host.h"
#include "rekeysim/embedded/traffic_source.h"

namespace rekeysim::embedded {

/// What all parts of one run share.
struct World {
    const Plan& plan;
    Scheduler& scheduler;
    core::Metrics& metrics;
    core::KeySupply& keys;
    VectorFile& vectors;
    Digest& digest;
    core::HostLookup hosts;
};

/// An IpsecHost, with the direction of the link that it sends on.
class Node {
  public:
    Node(const World& world, std::string name, core::Address address);

    /// Joins the link to the other host, and checks that all traffic is meant for it.
    void connect(Node& peer);
    std::int64_t inFlight() const { return ip_.inFlight(world_.metrics) + link_.inFlight(); }

  private:
    const Module& part(const std::string& name) const { return world_.plan.module(name_ + "." + name); }
    void addApplication(const Module& app);

    const World& world_;
    std::string name_;
    core::Address address_;
    Link link_;
    ModuleRecorder<> ipsecRecorder_;
    core::Ipsec ipsec_;
    IpLayer ip_;
    Udp udp_;
    Tcp tcp_;
    ProtocolHost host_;
    std::unique_ptr<core::Protocol> protocol_;
    std::list<TrafficSource> sources_;
};

}  // namespace rekeysim::embedded
