#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>

#include "network.h"
#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/core/protocols/ppk/broker.h"
#include "rekeysim/core/protocols/ppk/broker_source.h"
#include "rekeysim/core/protocols/ppk/ppk_store.h"
#include "rekeysim/core/protocols/ppk/qkd_source.h"

namespace rekeysim::test {

namespace ppk = core::ppk;
using core::ike::SharedKey;
using PpkType = ppk::MessageType;

inline constexpr core::Address brokerAddress = 0x0a000003;

/// Hosts that exchange datagrams under a `Weather`.
struct PpkWorld {
    struct Node : core::Host {
        Node(PpkWorld& world, core::Address address) : world(world), address(address) {
            world.nodes[address] = this;
        }

        core::SignalId signal(const char* /*name*/) override { return 0; }
        void record(core::SignalId /*signal*/, double /*value*/) override {}
        Time now() const override { return world.scheduler.now(); }
        double random() override { return world.random.uniform(); }
        core::TimerId createTimer(std::function<void()> action) override {
            alarms.emplace_back(world.scheduler, std::move(action));
            return static_cast<core::TimerId>(alarms.size() - 1);
        }
        void setTimer(core::TimerId timer, Time deadline) override { alarms[timer].startAt(deadline); }
        core::SocketId openUdp(core::Port port, core::Endpoint remote, core::SocketListener& to) override {
            serveUdp(port, to);
            return udpSocketTo(port, remote);
        }
        void serveUdp(core::Port port, core::SocketListener& to) override { listeners[port] = &to; }
        core::SocketId udpSocketTo(core::Port port, core::Endpoint remote) override {
            sockets.emplace_back(port, remote);
            return static_cast<core::SocketId>(sockets.size() - 1);
        }
        core::Endpoint remoteOf(core::SocketId socket) override { return sockets[socket].second; }
        void listenTcp(core::Port /*port*/, core::SocketListener& /*to*/) override { ADD_FAILURE(); }
        core::SocketId connectTcp(core::Endpoint /*remote*/, core::SocketListener& /*to*/) override {
            return -1;
        }
        void abort(core::SocketId /*socket*/) override { ADD_FAILURE(); }
        void forget(core::SocketId /*socket*/) override { ADD_FAILURE(); }
        void transmit(core::SocketId socket, const Bytes& bytes, const char* /*name*/) override {
            world.carry({address, sockets[socket].first}, remoteOf(socket), bytes);
        }

        PpkWorld& world;
        core::Address address;
        std::deque<embedded::Alarm> alarms;
        std::map<core::Port, core::SocketListener*> listeners;
        std::vector<std::pair<core::Port, core::Endpoint>> sockets;
    };

    struct End : Node {
        End(PpkWorld& world, core::Address address, core::Address peer)
            : Node(world, address),
              ipsec(ipsecDefaults(), findHost, *this, world.metrics),
              context{world.endpoint, *this, ipsec, world.keys, world.metrics, address, peer} {}

        template <typename Source, typename... More>
        void use(More... more) {
            source = std::make_unique<ppk::PpkStore>(context, std::make_unique<Source>(context, more...));
            source->start();
        }
        void ask() {
            source->fetchNew([this](std::optional<SharedKey> key) { answers.push_back(std::move(key)); });
        }
        /// The secret under an identifier, or nothing. It allows the source 100 ms.
        Bytes find(const Bytes& id) {
            std::vector<Bytes> found;
            source->fetch(
                id, [&](std::optional<SharedKey> key) { found.push_back(key ? key->secret : Bytes()); });
            world.run(found.empty() ? 100ms : 0ms);
            return found.at(0);
        }

        core::Ipsec ipsec;
        core::ProtocolContext context;
        std::unique_ptr<ppk::PpkStore> source;
        std::vector<std::optional<SharedKey>> answers;
    };

    explicit PpkWorld(std::uint32_t seed = 1, const Values& supply = constantRate(256))
        : random(seed),
          keys(core::makeKeySource("constantRate", supply), [this] { return random.uniform(); }, metrics) {}

    void useBroker() {
        broker.emplace(core::ServiceContext{service, server, metrics, hosts, brokerAddress, nullptr});
        broker->start();
        alice.use<ppk::BrokerSource>();
        bob.use<ppk::BrokerSource>();
    }

    void useQkd() {
        alice.use<ppk::QkdSource>([](bool /*waits*/) {});
        bob.use<ppk::QkdSource>([](bool /*waits*/) {});
    }

    void carry(core::Endpoint from, core::Endpoint to, const Bytes& bytes) {
        if (from.address == brokerAddress || to.address == brokerAddress) {
            brokerSaw.push_back(bytes);
        }
        if (drops(bytes) || random.uniform() < weather.loss) {
            return;
        }
        for (int copies = random.uniform() < weather.duplication ? 2 : 1; copies > 0; --copies) {
            const Time jitter = core::fromSeconds(core::toSeconds(weather.jitter) * random.uniform());
            agenda.schedule(weather.delay + jitter, [this, from, to, bytes] {
                Node& node = *nodes.at(to.address);
                node.listeners.at(to.port)->received(node.udpSocketTo(to.port, from), bytes);
            });
        }
    }

    void run(Time span) { scheduler.runUntil(scheduler.now() + span); }
    double metric(const std::string& name) { return scalar(metrics, name, scheduler.now()); }
    std::ptrdiff_t seen(PpkType type) const {
        return std::count_if(brokerSaw.begin(), brokerSaw.end(),
                             [&](const Bytes& bytes) { return ppk::readMessage(bytes)->type == type; });
    }

    Values endpoint{{{"tunnelIndex", 0},
                     {"keyPriority", 0},
                     {"reservedKeyRate", 0},
                     {"ppkTimeout", 3},
                     {"ppkReuseAge", 0},
                     {"brokerPort", 4600},
                     {"ppkPort", 20000},
                     {"ppkRetryInterval", 0.25},
                     {"authKeyLifetime", 600}},
                    {{"broker", "10.0.0.3"}}};
    Values service{{{"localPort", 4600}, {"serviceTime", 0}, {"queueCapacity", 1000}}, {{"outages", ""}}};
    Weather weather;
    std::function<bool(const Bytes&)> drops = [](const Bytes&) { return false; };
    std::vector<Bytes> brokerSaw;
    core::HostLookup hosts = findHost;
    embedded::Scheduler scheduler;
    embedded::RandomStream random;
    core::Metrics metrics{0s};
    core::KeyLink keys;
    Network agenda{scheduler, metrics, 0};
    std::map<core::Address, Node*> nodes;
    Node server{*this, brokerAddress};
    std::optional<ppk::Broker> broker;
    End alice{*this, aliceAddress, bobAddress};
    End bob{*this, bobAddress, aliceAddress};
};

}  // namespace rekeysim::test
