#include "two_peers.h"

#include <utility>

namespace rekeysim::test {
namespace {

constexpr core::Port dataPort = 5000;

constexpr int mtu = 1500;

std::size_t onlyInterface(core::Address /*destination*/) { return 0; }

}  // namespace

Peer::Host::Host(Peer& peer)
    : ProtocolHost(peer.world_.scheduler_, peer.world_.recordings_, peer.module_, peer.udp_, peer.tcp_,
                   peer.address, peer.other_),
      peer(peer) {}

core::SignalId Peer::Host::signal(const char* name) {
    series.push_back(&peer.signals[name]);
    return static_cast<core::SignalId>(series.size() - 1);
}

double Peer::Host::random() {
    if (peer.forcedDraws.empty()) {
        return ProtocolHost::random();
    }
    const double draw = peer.forcedDraws.front();
    peer.forcedDraws.pop_front();
    return draw;
}

core::SocketId Peer::Host::connectTcp(core::Endpoint remote, core::SocketListener& listener) {
    ++peer.connectionsOpened;
    callerListener = &listener;
    caller = ProtocolHost::connectTcp(remote, listener);
    return caller;
}

void Peer::Host::transmit(core::SocketId socket, const Bytes& bytes, const char* name) {
    TwoPeers& world = peer.world_;
    for (const Time delay : world.intercept ? world.intercept(peer, bytes) : TwoPeers::Copies{0s}) {
        if (delay == 0s) {
            ProtocolHost::transmit(socket, bytes, name);
        } else {
            world.network.schedule(
                delay, [this, socket, bytes, name] { ProtocolHost::transmit(socket, bytes, name); });
        }
    }
}

Peer::Peer(TwoPeers& world, Values& parameters, core::Address address, core::Address other)
    : parameters(parameters),
      address(address),
      world_(world),
      other_(other),
      module_({}, world.random_, world.scheduler_),
      ipsec_(world.scenario_.ipsec, findHost, ipsecRecorder_, world.metrics_),
      ip_(world.scheduler_, {"peer", &ipsec_, false, onlyInterface}, world.transit_, world.digest_),
      udp_(ip_),
      tcp_(world.scheduler_, world.scenario_.tcp, ip_),
      host_(*this) {
    const Scenario& scenario = world.scenario_;
    const core::ProtocolContext context{parameters,     host_,   ipsec_, world.keys_,
                                        world.metrics_, address, other};
    protocol_ =
        scenario.make
            ? std::make_unique<core::Restartable>(
                  context, [&scenario](const auto& life) { return scenario.make(scenario.protocol, life); })
            : world.setup_.makeProtocol(scenario.protocol, "qkd", context);
    ip_.connect(udp_, &tcp_);
    embedded::Interface& interface = ip_.addInterface(address, mtu, world.network);
    interface.isOutside = true;
    world.network.attach(address, ip_.entrance(interface));
    udp_.bind(dataPort, [this](const embedded::Packet&) { ++dataReceived; });
    host_.setTimer(host_.createTimer([this] { protocol_->start(); }), 0s);
}

void Peer::sendData() { udp_.send({address, dataPort}, {other_, dataPort}, 100, {}); }

void Peer::restart(Time downtime) {
    protocol_->crash();
    world_.network.schedule(downtime, [this] { protocol_->boot(); });
}

void Peer::killConnection() {
    host_.abort(host_.caller);
    host_.callerListener->closed(host_.caller);
}

Server::Server(TwoPeers& world)
    : random_(world.scenario_.seed + 0x80000000U),
      module_({}, random_, world.scheduler_),
      ip_(world.scheduler_, {"server", nullptr, false, onlyInterface}, world.transit_, world.digest_),
      udp_(ip_),
      tcp_(world.scheduler_, world.scenario_.tcp, ip_) {
    ip_.connect(udp_, &tcp_);
    world.network.attach(serverAddress, ip_.entrance(ip_.addInterface(serverAddress, mtu, world.network)));
}

TwoPeers::TwoPeers(Scenario scenario)
    : scenario_(std::move(scenario)),
      random_(scenario_.seed),
      keys_(
          core::makeKeySource(scenario_.keySource, scenario_.keys), [this] { return random_.uniform(); },
          metrics_),
      network(scheduler_, metrics_, ~scenario_.seed),
      alice(*this, scenario_.alice, aliceAddress, bobAddress),
      bob(*this, scenario_.bob, bobAddress, aliceAddress) {}

RunningService& TwoPeers::addService(const std::string& name, Values parameters, Peer* node) {
    return addService([&](const core::ServiceContext& context) { return core::makeService(name, context); },
                      std::move(parameters), node);
}

RunningService& TwoPeers::addService(const ServiceMaker& make, Values parameters, Peer* node) {
    const bool onServer = node == nullptr;
    RunningService& added =
        services_.emplace_back(scheduler_, recordings_, server_.module_, onServer ? server_.udp_ : node->udp_,
                               onServer ? server_.tcp_ : node->tcp_, onServer ? serverAddress : node->address,
                               std::move(parameters));
    added.service = make({added.parameters, added.host, metrics_, hosts_,
                          onServer ? serverAddress : node->address, onServer ? nullptr : &node->ipsec_});
    added.host.setTimer(added.host.createTimer([&added] { added.service->start(); }), now());
    return added;
}

int TwoPeers::sendDataUntil(Time end, Time gap) {
    int sent = 0;
    for (; now() < end; ++sent) {
        alice.sendData();
        bob.sendData();
        runUntil(std::min(end, now() + gap));
    }
    return sent;
}

int TwoPeers::dataLostOver(Time span) {
    const Time crossing = network.weather.delay + network.weather.jitter;
    runUntil(now() + crossing);
    const int before = alice.dataReceived + bob.dataReceived;
    const int sent = 2 * sendDataUntil(now() + span);
    runUntil(now() + crossing);
    return sent - (alice.dataReceived + bob.dataReceived - before);
}

}  // namespace rekeysim::test
