// Services, and the sockets that they use.

#include <gtest/gtest.h>

#include <numeric>

#include "rrp_fixture.h"

namespace rekeysim::test {
namespace {

constexpr core::Port probePort = 500;

/// Serves `probePort` over UDP and TCP and notes what arrives. A test does its sending.
struct Probe : core::Service, core::SocketListener {
    struct Arrival {
        core::SocketId socket;
        core::Endpoint from;
        Bytes bytes;
    };

    explicit Probe(const core::ServiceContext& context) : context(context), host(context.host) {
        if (context.ipsec != nullptr) {
            context.ipsec->addPlainControl(core::readSelector("remote=server", context.hosts));
        }
    }

    void start() override {
        host.serveUdp(probePort, *this);
        host.listenTcp(probePort, *this);
    }
    std::string status() const override { return ""; }
    void connected(core::SocketId socket) override { connections.push_back(host.remoteOf(socket)); }
    void received(core::SocketId socket, const Bytes& bytes) override {
        arrivals.push_back({socket, host.remoteOf(socket), bytes});
    }
    void closed(core::SocketId /*socket*/) override {}

    core::SocketId to(core::Address address) { return host.udpSocketTo(probePort, {address, probePort}); }

    core::ServiceContext context;
    core::Host& host;
    std::vector<Arrival> arrivals;
    std::vector<core::Endpoint> connections;
};

struct Services : testing::Test {
    Services() { world.runUntil(0s); }

    Probe& add(Peer* node) {
        const auto make = [](const core::ServiceContext& context) {
            return std::make_unique<Probe>(context);
        };
        return dynamic_cast<Probe&>(*world.addService(make, {}, node).service);
    }
    void wait() { world.runUntil(world.now() + 100ms); }

    TwoPeers world{rrpScenario()};
    Probe& server = add(nullptr);
    Probe& alice = add(&world.alice);
    Probe& bob = add(&world.bob);
};

TEST_F(Services, EachRemoteEndpointHasOneSocketOnWhichRepliesReachIt) {
    alice.host.serveUdp(501, alice);
    const core::SocketId otherPort = alice.host.udpSocketTo(501, {serverAddress, probePort});
    alice.host.send(alice.to(serverAddress), {1});
    bob.host.send(bob.to(serverAddress), {2});
    alice.host.send(otherPort, {3});
    alice.host.send(alice.to(serverAddress), {4});
    wait();

    ASSERT_EQ(server.arrivals.size(), 4U);
    EXPECT_EQ(server.arrivals[0].socket, server.arrivals[3].socket);
    EXPECT_EQ(server.arrivals[1].socket, server.to(bobAddress));
    EXPECT_EQ(server.arrivals[2].from.address, aliceAddress);
    EXPECT_EQ(server.arrivals[2].from.port, 501);
    for (const Probe::Arrival& arrival : server.arrivals) {
        server.host.send(arrival.socket, arrival.bytes);
    }
    wait();

    ASSERT_EQ(alice.arrivals.size(), 3U);
    EXPECT_EQ(alice.arrivals[0].socket, alice.to(serverAddress));
    EXPECT_EQ(alice.arrivals[1].socket, otherPort);
    EXPECT_EQ(alice.arrivals[1].bytes, Bytes{3});
    ASSERT_EQ(bob.arrivals.size(), 1U);
    EXPECT_EQ(bob.arrivals[0].bytes, Bytes{2});
}

TEST_F(Services, ADatagramAboveTheMtuArrivesWholeOrNotAtAll) {
    Bytes large(4000);
    std::iota(large.begin(), large.end(), std::uint8_t{0});
    int fragments = 0;
    world.network.drops = [&](const embedded::Packet& packet) {
        return packet.inner.isCut() && ++fragments == 2;
    };
    alice.host.send(alice.to(serverAddress), large);
    alice.host.send(alice.to(serverAddress), large);
    wait();
    EXPECT_EQ(fragments, 6) << "4008 bytes in parts of 1480";
    ASSERT_EQ(server.arrivals.size(), 1U);
    EXPECT_EQ(server.arrivals[0].bytes, large);
}

TEST_F(Services, APortOpenedToOneEndpointHearsNoOther) {
    server.host.openUdp(600, {bobAddress, probePort}, server);
    alice.host.send(alice.host.udpSocketTo(probePort, {serverAddress, 600}), {1});
    bob.host.send(bob.host.udpSocketTo(probePort, {serverAddress, 600}), {2});
    wait();
    ASSERT_EQ(server.arrivals.size(), 1U);
    EXPECT_EQ(server.arrivals[0].bytes, Bytes{2});
}

TEST_F(Services, ANodeReachesItsOwnServiceButNotFromInsideSend) {
    alice.host.send(alice.to(aliceAddress), {1});
    EXPECT_TRUE(alice.arrivals.empty());
    world.runUntil(world.now());
    ASSERT_EQ(alice.arrivals.size(), 1U);
    EXPECT_EQ(alice.arrivals[0].from.address, aliceAddress);
}

TEST_F(Services, BothEndsOfAConnectionKnowTheOther) {
    bob.host.connectTcp({serverAddress, probePort}, bob);
    wait();
    ASSERT_EQ(server.connections.size(), 1U);
    EXPECT_EQ(server.connections[0].address, bobAddress);
    ASSERT_EQ(bob.connections.size(), 1U);
    EXPECT_EQ(bob.connections[0].address, serverAddress);
    EXPECT_EQ(bob.connections[0].port, probePort);
}

TEST_F(Services, ATakenPortAndAnUnknownServiceAreErrors) {
    EXPECT_TRUE(contains(errorOf([&] { server.host.serveUdp(probePort, server); }), "UDP port 500"));
    EXPECT_TRUE(contains(errorOf([&] { world.addService("nothing", {}); }), "no service \"nothing\""));
}

}  // namespace
}  // namespace rekeysim::test
