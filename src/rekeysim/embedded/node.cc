#include "rekeysim/embedded/node.h"

#include <utility>

namespace rekeysim::embedded {

Node::Node(const World& world, std::string name, core::Address address)
    : world_(world),
      name_(std::move(name)),
      address_(address),
      link_(world.scheduler, world.metrics, part("pppg$o[0].link"), part("ppp[0].queue")),
      ipsecRecorder_(world.vectors, part("ipsec")),
      ipsec_(part("ipsec"), world.hosts, ipsecRecorder_, world.metrics),
      ip_(world.scheduler, ipsec_, part("ppp[0].ppp"), link_, world.digest),
      udp_(address, ip_),
      tcp_(world.scheduler, part("tcp"), address, ip_),
      host_(world.scheduler, world.vectors, part("rekeying"), udp_, tcp_) {
    ip_.connect(udp_, tcp_);
    const std::int64_t apps = world.plan.module(name_).integer("numApps");
    for (std::int64_t i = 0; i < apps; ++i) {
        addApplication(part("app[" + std::to_string(i) + "]"));
    }
    const Module& rekeying = part("rekeying");
    protocol_ = core::makeProtocol(rekeying.identity().coreName,
                                   {rekeying, host_, ipsec_, world.keys, world.metrics, address,
                                    core::addressParameter(rekeying, "peer", world.hosts)});
    host_.setTimer(host_.createTimer([this] { protocol_->start(); }), host_.now());
}

void Node::addApplication(const Module& app) {
    if (app.identity().className == "rekeysim::UdpSourceModule") {
        sources_.emplace_back(world_.scheduler, app, world_.hosts, udp_);
    } else if (app.identity().className == "rekeysim::UdpSinkModule") {
        const auto receive = [&world = world_](const Packet& packet) {
            world.metrics.deliveredToApplication(world.scheduler.now(),
                                                 packet.transportBytes - udpHeaderBytes);
        };
        if (!udp_.bind(static_cast<core::Port>(app.integer("localPort")), receive)) {
            app.reject("localPort", "another sink of this host has that port. Give each its own.");
        }
    } else {
        app.reject("typename", "the embedded engine has no such application. Use --engine inet.");
    }
}

void Node::connect(Node& peer) {
    link_.connect(peer.ip_.fromLink());
    const core::Suite& suite = core::suiteParameter(part("rekeying"), "dataSuite");
    for (const TrafficSource& source : sources_) {
        if (source.destination().address != peer.address_) {
            source.module().reject("destAddress", "the embedded engine sends only to the other host. Name " +
                                                      peer.name_ + ", or use --engine inet.");
        }
        if (!peer.udp_.bound(source.destination().port)) {
            source.module().reject("destPort", peer.name_ + " has no sink on UDP port " +
                                                   std::to_string(source.destination().port) +
                                                   ". Add a UdpTrafficSink with that localPort.");
        }
        if (const int bytes = core::ipv4HeaderBytes + suite.protectedBytes(source.datagramBytes());
            !ip_.fits(bytes)) {
            source.module().reject("messageLength", ip_.tooLong(bytes));
        }
    }
}

}  // namespace rekeysim::embedded
