#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "rekeysim/core/setup.h"
#include "rekeysim/embedded/applications.h"
#include "rekeysim/embedded/ip_layer.h"
#include "rekeysim/embedded/link.h"
#include "rekeysim/embedded/protocol_host.h"

namespace rekeysim::embedded {

/// What all parts of one run share.
struct World {
    const Plan& plan;
    Scheduler& scheduler;
    core::Metrics& metrics;
    core::KeyManager& keys;
    core::Setup& setup;
    VectorFile& vectors;
    Digest& digest;
    core::wire::Capture& capture;
    core::HostLookup hosts;
};

/// An IpsecHost, an IpsecGateway or a plain host, with the direction of each link that it sends on.
class Node {
  public:
    /// `channel` names its first link. `peer` is the other end of the IPsec link. A plain host has none.
    Node(const World& world, std::string name, core::Address address, std::string channel,
         std::optional<core::Address> peer);

    void connectToPeer(Node& peer) { link_.connect(peer.ip_.fromLink()); }
    /// Adds `ppp1` with the address `own`: the link of alice or bob to the server, or the server's to bob.
    void addSideLink(const std::string& channel, core::Address own,
                     std::unordered_set<core::Address> destinations);
    /// Joins the side links of alice and bob to this node, the server.
    void serve(Node& alice, Node& bob);
    /// Joins a plain host to this gateway's next interface.
    void addHost(Node& host);
    /// Checks that someone receives all that this node's applications send. `nodeAt` may give null.
    void checkDestinations(const std::function<const Node*(core::Address)>& nodeAt) const;

    core::InFlight inFlight() const { return ip_.inFlight(world_.metrics) + link_.inFlight(); }

  private:
    /// A protocol or a service.
    struct Program {
        Program(Node& node, const Module& module)
            : host(node.world_.scheduler, node.world_.vectors, module, node.udp_, node.tcp_) {}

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
    Link& addLink(const std::string& channel);
    core::Ipsec* addIpsec();
    void addApplication(const Module& app);
    core::Endpoint addDestination(const Module& source, core::IpProtocol protocol);
    void addTunnels(core::Address peer);
    void addTunnel(const Module& rekeying, core::Address peer);

    const World& world_;
    std::string name_;
    core::Address address_;
    std::string channel_;
    Link link_;
    /// From `ppp1` on: the side link, if there is one, and then those to the hosts.
    std::list<Link> otherLinks_;
    std::optional<ModuleRecorder<>> ipsecRecorder_;
    std::optional<core::Ipsec> ipsec_;
    IpLayer ip_;
    Udp udp_;
    Tcp tcp_;
    Icmp icmp_;
    std::list<Program> programs_;
    std::list<UdpSource> udpSources_;
    std::list<PingSource> pingSources_;
    std::list<BulkSource> bulkSources_;
    BulkSink bulkSink_;
    std::vector<Destination> destinations_;
};

}  // namespace rekeysim::embedded
