#include "rekeysim/embedded/node.h"

#include <utility>

#include "rekeysim/core/catalogue.h"

namespace rekeysim::embedded {
namespace {

core::Port portParameter(const Module& module, const char* name) {
    return static_cast<core::Port>(module.integer(name));
}

}  // namespace

Node::Node(const World& world, std::string name, core::Address address, std::string channel,
           std::optional<core::Address> peer)
    : world_(world),
      name_(std::move(name)),
      address_(address),
      channel_(std::move(channel)),
      link_(world.scheduler, world.metrics, part("pppg$o[0]." + channel_), part("ppp[0].queue")),
      ip_(world.scheduler, address, peer ? addIpsec() : nullptr, part("ppp[0].ppp"), link_, world.digest),
      udp_(address, ip_),
      tcp_(world.scheduler, part("tcp"), address, ip_),
      icmp_(world.scheduler, world.metrics, ip_),
      bulkSink_(world.scheduler, world.metrics, tcp_) {
    ip_.connect(udp_, tcp_, &icmp_);
    const std::int64_t apps = world.plan.module(name_).integer("numApps");
    for (std::int64_t i = 0; i < apps; ++i) {
        addApplication(part(indexed("app", i)));
    }
    if (peer) {
        addTunnels(*peer);
    }
}

core::Ipsec* Node::addIpsec() {
    const Module& module = part("ipsec");
    const std::string outside = module.text("outsideInterfaces");
    const bool hasServer = world_.plan.has("server");
    const std::string guarded = hasServer ? "ppp0 ppp1" : "ppp0";
    const bool hasInside = world_.plan.has(name_ + (hasServer ? ".ppp[2]" : ".ppp[1]"));
    if (outside != guarded && (hasInside || (outside != "*" && outside != "ppp*"))) {
        module.reject("outsideInterfaces", "the embedded engine has IPsec on " + guarded +
                                               " alone. Write \"" + guarded + "\", or use --engine inet.");
    }
    core::Ipsec& ipsec = ipsec_.emplace(module, world_.hosts, ipsecRecorder_.emplace(world_.vectors, module),
                                        world_.metrics.addDirection({module.identity().path, name_}));
    ipsec.attachWire(module, world_.capture);
    return &ipsec;
}

void Node::addTunnels(core::Address peer) {
    if (world_.plan.has(name_ + ".rekeying")) {
        addTunnel(part("rekeying"), peer);
        return;
    }
    const std::int64_t count = world_.plan.module(name_).integer("numTunnels");
    for (std::int64_t i = 0; i < count; ++i) {
        addTunnel(part(indexed("rekeying", i)), peer);
    }
}

void Node::addTunnel(const Module& rekeying, core::Address peer) {
    if (core::addressParameter(rekeying, "peer", world_.hosts) != peer) {
        rekeying.reject("peer", "the embedded engine keys only the other end of the link. Name that.");
    }
    Program& program = programs_.emplace_back(*this, rekeying);
    core::Metrics& metrics =
        core::addTunnelEnd(world_.metrics, rekeying.identity().path, name_, rekeying, address_, peer);
    program.start(world_.setup.makeProtocol(
        rekeying.identity().coreName, "qkd",
        {rekeying, program.host, ipsec_.value(), world_.keys, metrics, address_, peer}));
}

void Node::Program::start(std::unique_ptr<core::Service> made) {
    service = std::move(made);
    host.setTimer(host.createTimer([this] { service->start(); }), host.now());
}

void Node::addApplication(const Module& app) {
    const std::string& kind = app.identity().className;
    constexpr const char* portTaken = "another sink of this host has that port. Give each its own.";
    if (kind == "rekeysim::UdpSourceModule") {
        udpSources_.emplace_back(world_.scheduler, app, addDestination(app, core::IpProtocol::udp), udp_);
    } else if (kind == "rekeysim::UdpSinkModule") {
        const auto receive = [&world = world_](const Packet& packet) {
            world.metrics.deliveredToApplication(world.scheduler.now(),
                                                 packet.transportBytes - udpHeaderBytes, packet.flow);
        };
        if (!udp_.bind(portParameter(app, "localPort"), receive)) {
            app.reject("localPort", portTaken);
        }
    } else if (kind == "rekeysim::PingSourceModule") {
        world_.metrics.addPingSource();
        pingSources_.emplace_back(world_.scheduler, app, addDestination(app, core::IpProtocol::icmp).address,
                                  icmp_);
    } else if (kind == "rekeysim::TcpBulkSourceModule") {
        bulkSources_.emplace_back(world_.scheduler, app, addDestination(app, core::IpProtocol::tcp), tcp_);
    } else if (kind == "rekeysim::TcpBulkSinkModule") {
        if (tcp_.listens(portParameter(app, "localPort"))) {
            app.reject("localPort", portTaken);
        }
        tcp_.listen(portParameter(app, "localPort"), bulkSink_);
    } else if (kind == "rekeysim::ServiceModule") {
        Program& program = programs_.emplace_back(*this, app);
        program.start(core::makeService(
            app.identity().coreName,
            {app, program.host, world_.metrics, world_.hosts, address_, ipsec_ ? &*ipsec_ : nullptr}));
    } else {
        app.reject("typename", "the embedded engine has no such application. Use --engine inet.");
    }
}

core::Endpoint Node::addDestination(const Module& source, core::IpProtocol protocol) {
    const core::Endpoint endpoint{
        core::addressParameter(source, "destAddress", world_.hosts),
        protocol == core::IpProtocol::icmp ? core::Port{0} : portParameter(source, "destPort")};
    destinations_.push_back({source, protocol, endpoint});
    return endpoint;
}

Link& Node::addLink(const std::string& channel) {
    const auto number = static_cast<std::int64_t>(otherLinks_.size() + 1);
    return otherLinks_.emplace_back(world_.scheduler, world_.metrics,
                                    part(indexed("pppg$o", number) + "." + channel),
                                    part(indexed("ppp", number) + ".queue"));
}

void Node::addSideLink(const std::string& channel, core::Address own,
                       std::unordered_set<core::Address> destinations) {
    ip_.addSideLink(own, std::move(destinations), part("ppp[1].ppp"), addLink(channel));
}

void Node::serve(Node& alice, Node& bob) {
    link_.connect(alice.ip_.fromLink());
    otherLinks_.front().connect(bob.ip_.fromLink());
    alice.otherLinks_.front().connect(ip_.fromLink());
    bob.otherLinks_.front().connect(ip_.fromLink());
}

void Node::addHost(Node& host) {
    Link& link = addLink(host.channel_);
    link.connect(host.ip_.fromLink());
    host.link_.connect(ip_.fromInside());
    ip_.addHost(host.address_, part(indexed("ppp", static_cast<std::int64_t>(otherLinks_.size())) + ".ppp"),
                link);
}

void Node::checkDestinations(const std::function<const Node*(core::Address)>& nodeAt) const {
    for (const auto& [source, protocol, endpoint] : destinations_) {
        const Node* node = nodeAt(endpoint.address);
        if (node == nullptr || node == this) {
            source.reject(
                "destAddress",
                "the embedded engine sends only to the other hosts. Name one, or use --engine inet.");
        }
        const std::string port = std::to_string(endpoint.port);
        if (protocol == core::IpProtocol::udp && !node->udp_.bound(endpoint.port)) {
            source.reject("destPort", node->name_ + " has no sink on UDP port " + port +
                                          ". Add a UdpTrafficSink with that localPort.");
        }
        if (protocol == core::IpProtocol::tcp && !node->tcp_.listens(endpoint.port)) {
            source.reject("destPort", node->name_ + " has no sink on TCP port " + port +
                                          ". Add a TcpBulkSink with that localPort.");
        }
    }
}

}  // namespace rekeysim::embedded
