#include "rekeysim/embedded/node.h"

#include <stdexcept>
#include <utility>

#include "rekeysim/core/catalogue.h"

namespace rekeysim::embedded {
namespace {

constexpr const char* tunnelEnd = "rekeysim::RekeyingModule";
constexpr const char* keyManager = "rekeysim::KeyManagerModule";
constexpr const char* noRoute = "this host has no route to it. Name another host, and connect the two.";

core::Port portParameter(const Module& module, const char* name) {
    return static_cast<core::Port>(module.integer(name));
}

}  // namespace

World::World(const Plan& plan, Scheduler& scheduler) : plan(plan), scheduler(scheduler) {
    const Module& ledgers = plan.module(plan.metricsPath);
    metrics.configure(ledgers);
    // The branches of a search for rare events would write over each other.
    recordings.trace.open(ledgers, plan.checkOnly || !plan.rare.empty() ? "" : plan.scalarFile);
    for (const Module* module : plan.inOrder) {
        if (module->hasText("metricsModule") && plan.namedBy(*module, "metricsModule") != &ledgers) {
            module->reject("metricsModule",
                           "that is no Metrics module. Write \"<root>." + plan.metricsPath + "\".");
        }
    }
}

Node::Node(World& world, std::size_t place)
    : world_(world),
      place_(place),
      name_(world.plan.nodes[place].path),
      ip_(world.scheduler,
          {name_, addIpsec(), world.plan.nodes[place].forwards,
           [this](core::Address destination) { return routeTo(destination); }},
          world.transit, world.digest),
      udp_(ip_),
      icmp_(world.scheduler, world.metrics, ip_) {
    if (world.plan.has(name_ + ".tcp")) {
        const bool isLinux = part("tcp").identity().className == "rekeysim::LinuxTcpModule";
        tcp_.emplace(world.scheduler, part("tcp"), ip_, isLinux ? Tcp::Kind::linuxTcp : Tcp::Kind::reno);
    }
    ip_.connect(udp_, tcp_ ? &*tcp_ : nullptr, &icmp_);
}

core::Ipsec* Node::addIpsec() {
    if (!world_.plan.has(name_ + ".ipsec")) {
        return nullptr;
    }
    const Module& module = part("ipsec");
    if (module.text("networkProtocolModule") != "^.ipv4.ip") {
        module.reject("networkProtocolModule",
                      R"(the embedded engine has only "^.ipv4.ip". Write that, or use --engine inet.)");
    }
    core::Ipsec& ipsec =
        ipsec_.emplace(module, world_.hosts, ipsecRecorder_.emplace(world_.recordings, module),
                       world_.metrics.addDirection({module.identity().path, name_}));
    ipsec.attachWire(module, world_.capture);
    return &ipsec;
}

std::size_t Node::routeTo(core::Address destination) const {
    const Plan::Interface* way = world_.topology.wayOut(place_, destination);
    if (way == nullptr) {
        throw std::runtime_error(name_ + " has no route to " + core::dotted(destination) +
                                 ", and the embedded engine has no ICMP error for that. Correct the address, "
                                 "or use --engine inet.");
    }
    return way->index;
}

void Node::addInterface(const Plan::Interface& interface, PacketSink& link) {
    const auto mtu = static_cast<int>(world_.plan.module(interface.path + ".ppp").integer("mtu"));
    ip_.addInterface(interface.address, mtu, link).isOutside = interface.isOutside;
}

void Node::announce() {
    for (const Module* module : world_.plan.partsOf(name_)) {
        if (module->identity().className == tunnelEnd) {
            world_.setup.announce(*module, firstAddress(), world_.hosts, world_.topology);
        } else if (module->identity().className == keyManager) {
            keyManager_ = &programs_.emplace_back(*this, *module, firstAddress(), 0);
            world_.keys.addManager(module->identity().path, *module, keyManager_->host, world_.metrics,
                                   firstAddress());
        }
    }
}

void Node::addPrograms() {
    for (const Module* module : world_.plan.partsOf(name_)) {
        addProgram(*module);
    }
}

void Node::addTunnel(const Module& rekeying) {
    const core::Address peer = core::addressParameter(rekeying, "peer", world_.hosts);
    const Plan::Interface* route = world_.topology.wayOut(place_, peer);
    if (route == nullptr) {
        rekeying.reject("peer", noRoute);
    }
    const Module& ipsec = part("ipsec");
    if (world_.plan.namedBy(rekeying, "ipsecModule") != &ipsec) {
        rekeying.reject("ipsecModule", R"(that is not this node's Ipsec module. Write "^.ipsec".)");
    }
    Interface& way = ip_.interface(route->index);
    if (!way.isOutside) {
        core::requireOutside(ipsec, "ppp" + std::to_string(route->index));
        way.isOutside = true;
    }
    const Module* source = world_.plan.namedBy(rekeying, "keySourceModule");
    const auto keys =
        world_.keys.named(rekeying, source == nullptr ? "" : source->identity().path, world_.hosts);

    const core::Address local = world_.setup.localAddress(rekeying, peer, way.address);
    ip_.preferSource(peer, local);
    Program& program = programs_.emplace_back(*this, rekeying, local, peer);
    core::Metrics& metrics =
        core::addTunnelEnd(world_.metrics, rekeying.identity().path, name_, rekeying, local, peer);
    world_.tunnelEnds.emplace(metrics.direction(), &program.host);
    program.start(world_.setup.makeProtocol(
        rekeying.identity().coreName, keys.origin,
        {rekeying, program.host, ipsec_.value(), keys.manager, metrics, local, peer}));
}

void Node::Program::start(std::unique_ptr<core::Service> made) {
    service = std::move(made);
    host.setTimer(host.createTimer([this] { service->start(); }), host.now());
}

core::ServiceContext Node::contextOf(const Module& service, Program& program) {
    return {service, program.host, world_.metrics, world_.hosts, firstAddress(), ipsec()};
}

void Node::addProgram(const Module& module) {
    const std::string& kind = module.identity().className;
    constexpr const char* portTaken = "another sink of this host has that port. Give each its own.";
    if (kind == tunnelEnd) {
        addTunnel(module);
    } else if (kind == "rekeysim::ServiceModule") {
        Program& program = programs_.emplace_back(*this, module, firstAddress(), 0);
        program.start(core::makeService(module.identity().coreName, contextOf(module, program)));
    } else if (kind == keyManager) {
        keyManager_->start(world_.keys.makeProgram(module.identity().path, contextOf(module, *keyManager_)));
    } else if (kind == "rekeysim::UdpSourceModule") {
        udpSources_.emplace_back(world_.scheduler, module, addDestination(module, core::IpProtocol::udp),
                                 udp_);
    } else if (kind == "rekeysim::UdpSinkModule") {
        const auto receive = [&world = world_](const Packet& packet) {
            world.metrics.deliveredToApplication(world.scheduler.now(),
                                                 packet.transportBytes - udpHeaderBytes, packet.flow);
        };
        if (!udp_.bind(portParameter(module, "localPort"), receive)) {
            module.reject("localPort", portTaken);
        }
    } else if (kind == "rekeysim::PingSourceModule") {
        world_.metrics.addPingSource();
        pingSources_.emplace_back(world_.scheduler, module,
                                  addDestination(module, core::IpProtocol::icmp).address, icmp_);
    } else if (kind == "rekeysim::TcpBulkSourceModule") {
        bulkSources_.emplace_back(world_.scheduler, module, addDestination(module, core::IpProtocol::tcp),
                                  tcp_.value());
    } else if (kind == "rekeysim::TcpBulkSinkModule") {
        BulkSink& sink = bulkSinks_.emplace_back(world_.scheduler, world_.metrics, tcp_.value());
        if (!tcp_.value().listen(portParameter(module, "localPort"), sink)) {
            module.reject("localPort", portTaken);
        }
    } else if (module.identity().path.rfind(name_ + ".app[", 0) == 0) {
        module.reject("typename", "the embedded engine has no such application. Use --engine inet.");
    }
}

core::Endpoint Node::addDestination(const Module& source, core::IpProtocol protocol) {
    const core::Endpoint endpoint{
        core::addressParameter(source, "destAddress", world_.hosts),
        protocol == core::IpProtocol::icmp ? core::Port{0} : portParameter(source, "destPort")};
    destinations_.push_back({source, protocol, endpoint});
    return endpoint;
}

std::vector<core::Endpoint> Node::bulkDestinations() const {
    std::vector<core::Endpoint> found;
    for (const Destination& each : destinations_) {
        if (each.protocol == core::IpProtocol::tcp) {
            found.push_back(each.endpoint);
        }
    }
    return found;
}

void Node::checkDestinations(const std::function<const Node&(std::size_t)>& nodeAt) const {
    for (const auto& [source, protocol, endpoint] : destinations_) {
        const Plan::Interface* end = world_.topology.interfaceWith(endpoint.address);
        if (end == nullptr || end->node == place_) {
            source.reject(
                "destAddress",
                "the embedded engine sends only to the other hosts. Name one, or use --engine inet.");
        }
        if (world_.topology.wayOut(place_, endpoint.address) == nullptr) {
            source.reject("destAddress", noRoute);
        }
        const Node& node = nodeAt(end->node);
        const std::string port = std::to_string(endpoint.port);
        if (protocol == core::IpProtocol::udp && !node.udp_.bound(endpoint.port)) {
            source.reject("destPort", node.name_ + " has no sink on UDP port " + port +
                                          ". Add a UdpTrafficSink with that localPort.");
        }
        if (protocol == core::IpProtocol::tcp && !(node.tcp_ && node.tcp_->listens(endpoint.port))) {
            source.reject("destPort", node.name_ + " has no sink on TCP port " + port +
                                          ". Add a TcpBulkSink with that localPort.");
        }
    }
}

}  // namespace rekeysim::embedded
