#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rekeysim/core/ipsec/wire/capture.h"
#include "rekeysim/core/key_supply.h"
#include "rekeysim/core/setup.h"
#include "rekeysim/embedded/applications.h"
#include "rekeysim/embedded/ip_layer.h"
#include "rekeysim/embedded/protocol_host.h"
#include "rekeysim/embedded/topology.h"

namespace rekeysim::embedded {

/// What all parts of one run share.
struct World {
    World(const Plan& plan, Scheduler& scheduler);

    const Plan& plan;
    Scheduler& scheduler;
    const Topology topology{plan};
    const core::HostLookup hosts = [this](const std::string& name) { return topology.resolve(name); };
    core::Metrics metrics{plan.warmup};
    Transit transit{metrics};
    core::KeySupply keys;
    core::Setup setup;
    /// By the direction in which they send.
    std::map<core::DirectionId, ProtocolHost*> tunnelEnds;
    Recordings recordings{plan, scheduler};
    Digest digest;
    core::wire::Capture capture{plan.checkOnly ? "" : plan.scalarFile};
};

/// A host, gateway or router. It is made of those submodules of its plan that it has a use for.
class Node {
  public:
    /// `place` is that in `Plan::nodes`.
    Node(World& world, std::size_t place);

    /// The steps of set-up, each of which all nodes take before the next. Interfaces come in their order.
    void addInterface(const Plan::Interface& interface, PacketSink& link);
    void announce();
    void addPrograms();
    /// Checks that someone receives all that this node's applications send.
    void checkDestinations(const std::function<const Node&(std::size_t place)>& nodeAt) const;
    PacketSink& entrance(std::size_t interface) { return ip_.entrance(ip_.interface(interface)); }

    const IpLayer& ip() const { return ip_; }
    IpLayer& ip() { return ip_; }
    /// Null if it has none.
    core::Ipsec* ipsec() { return ipsec_ ? &*ipsec_ : nullptr; }
    std::list<UdpSource>& udpSources() { return udpSources_; }
    std::vector<core::Endpoint> bulkDestinations() const;

  private:
    /// A protocol or a service.
    struct Program {
        Program(Node& node, const Module& module, core::Address local, core::Address peer)
            : host(node.world_.scheduler, node.world_.recordings, module, node.udp_, node.tcp_.value(), local,
                   peer) {}

        void start(std::unique_ptr<core::Service> made);

        ProtocolHost host;
        std::unique_ptr<core::Service> service;
    };

    struct Destination {
        const Module& source;
        core::IpProtocol protocol;
        core::Endpoint endpoint;
    };

    const Module& part(const std::string& name) const { return world_.plan.module(name_ + "." + name); }
    core::Address firstAddress() const { return world_.topology.interfacesOf(place_).front()->address; }
    core::Ipsec* addIpsec();
    std::size_t routeTo(core::Address destination) const;
    void addProgram(const Module& module);
    core::ServiceContext contextOf(const Module& service, Program& program);
    void addTunnel(const Module& rekeying);
    core::Endpoint addDestination(const Module& source, core::IpProtocol protocol);

    World& world_;
    std::size_t place_;
    std::string name_;
    std::optional<ModuleRecorder<>> ipsecRecorder_;
    std::optional<core::Ipsec> ipsec_;
    IpLayer ip_;
    Udp udp_;
    /// A router has none.
    std::optional<Tcp> tcp_;
    Icmp icmp_;
    std::list<Program> programs_;
    Program* keyManager_ = nullptr;
    std::list<UdpSource> udpSources_;
    std::list<PingSource> pingSources_;
    std::list<BulkSource> bulkSources_;
    std::list<BulkSink> bulkSinks_;
    std::vector<Destination> destinations_;
};

}  // namespace rekeysim::embedded
