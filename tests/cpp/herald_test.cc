#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "rekeysim/core/base/bytes.h"
#include "two_peers.h"

namespace rekeysim::test {
namespace {

/// The network's delay is 10 ms.
Scenario heraldScenario() { return {"herald", nedDefaults("Herald"), nedDefaults("Herald")}; }

TEST(Herald, ALostAnnouncementCostsOnePeriod) {
    TwoPeers world(heraldScenario());
    world.intercept = [&](const Peer& sender, const Bytes& message) {
        const bool lost = &sender == &world.alice && core::readBigEndian<std::uint64_t>(message.data()) == 3;
        return lost ? TwoPeers::Copies{} : TwoPeers::Copies{0s};
    };
    world.runUntil(1ms);
    world.sendDataUntil(1s, 5ms);
    EXPECT_EQ(world.metric("packetsOutOfSync"), 100ms / 5ms);
    EXPECT_EQ(world.metric("keysMissed"), 1);
}

TEST(Herald, EachPeriodTakesOneKeyAndOneMessageEachWay) {
    TwoPeers world(heraldScenario());
    EXPECT_EQ(world.dataLostOver(930ms), 0);
    EXPECT_EQ(world.alice.signals["sendingKey"], (std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
    EXPECT_EQ(world.metric("keyChanges"), 2 * 9);
    EXPECT_EQ(world.metric("keyBitsConsumed"), 2 * 10 * (256 + 24));  // RFC 4309 section 7.1
    EXPECT_EQ(world.metric("controlBytes"), 2 * 10 * (20 + 8 + 8));
    EXPECT_EQ(world.bob.inboundSas(), 1U);
}

TEST(Herald, WithoutKeysItFollowsTheStarvationPolicy) {
    for (const bool holds : {false, true}) {
        Scenario scenario = heraldScenario();
        scenario.alice.texts["starvationPolicy"] = holds ? "hold" : "keep";
        scenario.keySource = "constantRate";
        scenario.keys = constantRate(0, 4 * 280);  // two keys each way
        TwoPeers world(scenario);
        world.runUntil(1ms);
        world.sendDataUntil(950ms, 5ms);
        EXPECT_EQ(world.metric("packetsHeldBack"), holds ? 750ms / 5ms : 0);
        EXPECT_NEAR(world.metric("starvationTime"), 0.75, 1e-9);
        EXPECT_EQ(world.metric("keyChangesPostponed"), 2 * 8);
    }
}

TEST(Herald, AReceiverWaitsForAKeyThatReachesItLate) {
    Scenario scenario = heraldScenario();
    scenario.keySource = "constantRate";
    scenario.keys = constantRate(560);  // a key each way each second
    scenario.keys.numbers["arrivalSkew"] = 0.06;
    TwoPeers world(scenario);
    world.runUntil(2101ms);
    world.sendDataUntil(5101ms, 5ms);
    // Three times, bob has alice's key 60 ms after her, and 50 ms after her first packet under it.
    EXPECT_EQ(world.metric("packetsOutOfSync"), 3 * 50ms / 5ms);
    EXPECT_EQ(world.metric("keysMissed"), 0);
}

TEST(Herald, AMessageOfAnotherSizeIsIgnored) {
    Scenario scenario = heraldScenario();
    core::Host* alice = nullptr;
    scenario.make = [&](const std::string& name, const core::ProtocolContext& context) {
        alice = context.local == aliceAddress ? &context.host : alice;
        return core::protocolNamed(name).make(context);
    };
    TwoPeers world(scenario);
    world.runUntil(1ms);
    alice->send(-1, Bytes(3, 0xff));  // her first UDP socket
    EXPECT_EQ(world.dataLostOver(50ms), 0);
    EXPECT_EQ(world.metric("controlBytes"), (2 * (20 + 8 + 8)) + (20 + 8 + 3));
}

TEST(Herald, AfterAnyWeatherOnePeriodRestoresTheTunnel) {
    for (std::uint32_t seed = 1; seed <= 20; ++seed) {
        Scenario scenario = heraldScenario();
        scenario.seed = seed;
        scenario.alice.numbers["copies"] = 1 + (seed % 3);
        TwoPeers world(scenario);
        world.network.weather = {10ms, 300ms, 0.3, 0.2};
        world.sendDataUntil(2s);
        world.network.weather = {};
        world.runUntil(2400ms);
        EXPECT_EQ(world.dataLostOver(300ms), 0) << seed;
        EXPECT_EQ(world.metric("packetsFailedAuthentication"), 0) << seed;
    }
}

TEST(Herald, BothEndsNeedTheSamePortAndSuite) {
    Scenario ports = heraldScenario();
    ports.bob.numbers["heraldPort"] = 1;
    EXPECT_TRUE(contains(errorOf([&] { const TwoPeers world(ports); }), "heraldPort: the peer has another"));
    Scenario suites = heraldScenario();
    suites.bob.texts["dataSuite"] = "aes256gcm16";
    EXPECT_TRUE(contains(errorOf([&] { const TwoPeers world(suites); }), "dataSuite: the peer has another"));
}

}  // namespace
}  // namespace rekeysim::test
