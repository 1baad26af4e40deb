#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <optional>
#include <ostream>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "two_peers.h"

namespace rekeysim::test {
namespace {

struct Contestant {
    const char* name;
    const char* core;
    const char* type;
    std::map<std::string, double> numbers;
    std::map<std::string, std::string> texts;

    Scenario scenario() const {
        return {core, nedDefaults(type, numbers, texts), nedDefaults(type, numbers, texts)};
    }
    bool hasBroker() const { return texts.count("broker") != 0; }
};

std::map<std::string, double> impatientIke(std::map<std::string, double> more = {}) {
    more.insert({{"keyInterval", 2},
                 {"expiryMargin", 1},
                 {"dpdInterval", 1},
                 {"retransmitTimeout", 0.2},
                 {"retransmitBase", 1},
                 {"retransmitTries", 3}});
    return more;
}

// Each gives a dead peer up within a few seconds.
std::vector<Contestant> contestants() {
    const std::map<std::string, double> rrp{
        {"maxCatchUp", 15}, {"keepaliveTimeout", 2}, {"controlKeyInterval", 1}};
    return {
        {"RapidRekeyingTcp", "rrp", "RapidRekeying", rrp, {}},
        {"RapidRekeyingUdp", "rrp", "RapidRekeying", rrp, {{"controlTransport", "udp"}}},
        {"Ikev2", "ike", "Ikev2", impatientIke(), {}},
        {"PpkStatic", "ppk", "Ikev2Ppk", impatientIke(), {{"ppkSource", "static"}}},
        {"PpkQkd", "ppk", "Ikev2Ppk", impatientIke({{"ppkAtRekeying", 1}}), {{"ppkSource", "qkd"}}},
        {"PpkBroker",
         "ppk",
         "Ikev2Ppk",
         impatientIke({{"ppkAtRekeying", 1}, {"ppkRequired", 1}, {"ppkRetryInterval", 0.1}}),
         {{"ppkSource", "broker"}, {"broker", "server"}}},
        {"Ipseq",
         "ipseq",
         "Ipseq",
         impatientIke({{"keyInterval", 3600},
                       {"allowFallback", 0},
                       {"qkiTimeout", 2},
                       {"fixedKeyReuse", 10},
                       {"initialKeyReuse", 100}}),
         {}},
        {"MkmpManual", "mkmp", "Mkmp", {{"keyInterval", 2}}, {}},
        {"MkmpBothInitiate", "mkmp", "Mkmp", {}, {{"initiator", "both"}}},
        {"MkmpQkd", "mkmp", "Mkmp", {{"masterKeyLifetime", 2}}, {{"masterKeySource", "qkd"}}},
        {"Herald", "herald", "Herald", {}, {}},
    };
}

Scenario scenarioOf(const std::string& name) {
    for (const Contestant& each : contestants()) {
        if (each.name == name) {
            return each.scenario();
        }
    }
    throw std::out_of_range(name);
}

void setBoth(Scenario& scenario, const char* name, double value) {
    scenario.alice.numbers.at(name) = scenario.bob.numbers.at(name) = value;
}

/// Watches the link, as an eavesdropper who can tell keys apart would.
struct Wiretap {
    explicit Wiretap(TwoPeers& world) {
        world.network.drops = [this, &world](const embedded::Packet& packet) {
            const core::Address sender = packet.flow.source.address;
            if (sender == serverAddress) {
                return false;
            }
            const Peer& peer = sender == aliceAddress ? world.alice : world.bob;
            sentWhileDown += peer.status() == "down" ? 1 : 0;
            if (!packet.isProtected) {
                dataInTheClear += packet.flow.destination.port == 5000 ? 1 : 0;
                return false;
            }
            // A key belongs to one life of one sender, and its sequence numbers only rise.
            const std::pair user(sender, lives[sender]);
            Use& use = uses.try_emplace(packet.envelope.keyFingerprint, Use{user, 0}).first->second;
            keysReused += use.user != user || packet.envelope.sequence <= use.sequence ? 1 : 0;
            use.sequence = packet.envelope.sequence;
            return false;
        };
    }

    struct Use {
        std::pair<core::Address, int> user;
        std::uint32_t sequence;
    };

    std::map<core::Address, int> lives;
    std::map<std::size_t, Use> uses;
    int keysReused = 0;
    int dataInTheClear = 0;
    int sentWhileDown = 0;
};

void PrintTo(const Contestant& contestant, std::ostream* out) {
    *out << contestant.name;
}  // NOLINT: GoogleTest's name

class AnyProtocol : public testing::TestWithParam<Contestant> {};

TEST_P(AnyProtocol, UsesNoKeyTwiceAndGetsBackInStepAfterAnyRestarts) {
    for (std::uint32_t seed = 1; seed <= 12; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        std::mt19937 random(seed);
        Scenario scenario = GetParam().scenario();
        scenario.seed = seed;
        if (seed % 2 == 0) {
            scenario.keySource = "constantRate";
            scenario.keys = constantRate(30000);
        }
        // Herald's receiver has one SA, and loses packets at each change if its key takes time.
        if (seed % 2 == 0 && scenario.protocol != "herald") {
            scenario.keys.texts["delivery"] = seed % 3 == 0   ? "etsi014"
                                              : seed % 3 == 1 ? "etsi004"
                                                              : "direct";
        }
        TwoPeers world(scenario);
        if (GetParam().hasBroker()) {
            world.addService("broker", nedDefaults("KeyBroker"));
        }
        Wiretap tap(world);
        world.network.weather = seed % 4 < 2 ? Weather{} : Weather{5ms, 60ms, 0.15, 0.1};
        for (int round = 0; round < 4; ++round) {
            // Short gaps strike a recovery that is under way.
            world.sendDataUntil(world.now() + (1ms * (random() % (random() % 2 == 0 ? 80 : 3000))), 20ms);
            const unsigned victims = seed <= 3 ? seed : 1 + (random() % 3);
            for (Peer* peer : {&world.alice, &world.bob}) {
                if ((victims & (peer == &world.alice ? 1U : 2U)) != 0) {
                    peer->restart(1ms * (random() % 3 == 0 ? 0 : random() % 2500));
                    ++tap.lives[peer->address];
                }
            }
        }
        world.sendDataUntil(world.now() + 3s, 20ms);
        world.network.weather = {};
        world.sendDataUntil(world.now() + 12s, 50ms);

        EXPECT_EQ(world.dataLostOver(500ms), 0) << world.alice.status() << "\n" << world.bob.status();
        EXPECT_GE(tap.uses.size(), 2U);
        EXPECT_EQ(tap.keysReused, 0);
        EXPECT_EQ(tap.dataInTheClear, 0);
        EXPECT_EQ(tap.sentWhileDown, 0);
        EXPECT_EQ(world.metric("packetsDiscardedByPolicy"), 0);  // and both ledgers balance
    }
}

TEST_P(AnyProtocol, HasNoSaAndHoldsTrafficBackWhileDown) {
    Scenario scenario = GetParam().scenario();
    scenario.bob.numbers["restartAt"] = 1.001;
    scenario.bob.numbers["restartDuration"] = 0.3;
    TwoPeers world(scenario);
    if (GetParam().hasBroker()) {
        world.addService("broker", nedDefaults("KeyBroker"));
    }
    world.runUntil(1s);
    EXPECT_GT(world.bob.inboundSas(), 0U);
    const double starved = world.metric("starvationTime");
    world.runUntil(1002ms);
    const int sent = world.sendDataUntil(1250ms);
    world.runUntil(1300ms);
    EXPECT_EQ(world.bob.status(), "down");
    EXPECT_EQ(world.bob.inboundSas(), 0U);
    EXPECT_EQ(world.metric("packetsHeldBack"), sent);
    EXPECT_EQ(world.metric("packetsOutOfSync"), sent);
    EXPECT_EQ(world.metric("starvationTime"), starved);
}

TEST_P(AnyProtocol, PacketsWaitWhileAnSaIsInstalled) {
    const auto longestLatency = [](double cost) {
        Scenario scenario = GetParam().scenario();
        scenario.ipsec.numbers["saInstallCost"] = cost;
        TwoPeers world(scenario);
        if (GetParam().hasBroker()) {
            world.addService("broker", nedDefaults("KeyBroker"));
        }
        world.sendDataUntil(500ms, 1ms);
        return world.metric("latencyMax");
    };
    EXPECT_DOUBLE_EQ(longestLatency(0), 0.01);
    EXPECT_GE(longestLatency(0.003), 0.01 + 0.003 - 0.001);
}

INSTANTIATE_TEST_SUITE_P(Restart, AnyProtocol, testing::ValuesIn(contestants()),
                         [](const auto& each) { return std::string(each.param.name); });

TEST(SaInstallCost, IsSpentAtTheSenderAndThenAtTheReceiver) {
    Scenario scenario = scenarioOf("Herald");
    scenario.ipsec.numbers["saInstallCost"] = 0.003;
    TwoPeers world(scenario);
    // Alice installs from 100 to 103 ms. Bob hears of it at 110 ms, and is done when the packet comes.
    world.runUntil(101ms);
    world.alice.sendData();
    world.runUntil(150ms);
    EXPECT_DOUBLE_EQ(world.metric("latencyMax"), 0.012);
}

TEST(Restart, TheKeysThatAPeerHeldAreDiscarded) {
    TwoPeers world(scenarioOf("RapidRekeyingUdp"));
    world.runUntil(550ms);
    EXPECT_EQ(world.metric("keyBitsDiscarded"), 0);
    world.alice.restart(1s);
    // Half of 15 data keys of AES-256-CCM with their salt, and half of 3 control keys.
    EXPECT_EQ(world.metric("keyBitsDiscarded"), (7 * (256 + 24)) + 256);
}

TEST(Restart, ACrashSendsNoResetButTheNextLifeAnswersWithOne) {
    Scenario scenario = scenarioOf("Ipseq");
    setBoth(scenario, "dpdInterval", 30);
    setBoth(scenario, "qkiTimeout", 10);
    TwoPeers world(scenario);
    std::vector<Time> resets;
    world.network.drops = [&](const embedded::Packet& packet) {
        if (packet.flow.protocol == core::IpProtocol::tcp && packet.tcp.rst) {
            EXPECT_EQ(packet.flow.source.address, bobAddress);
            resets.push_back(world.now());
        }
        return false;
    };
    world.sendDataUntil(1s);
    world.bob.restart(2s);
    world.sendDataUntil(10s);
    ASSERT_EQ(resets.size(), 1U);
    EXPECT_GE(resets[0], 3s);
}

TEST(Restart, OutagesThatOverlapEndWithTheLast) {
    TwoPeers world(scenarioOf("Herald"));
    world.runUntil(1s);
    world.bob.restart(2s);
    world.bob.restart(1s);
    world.runUntil(2999ms);
    EXPECT_EQ(world.bob.status(), "down");
    world.runUntil(3200ms);
    EXPECT_EQ(world.dataLostOver(1s), 0);
    EXPECT_EQ(world.metric("keysMissed"), 2s / 100ms);
}

TEST(Restart, RapidRekeyingOverUdpIsBackAfterItsSetupAndAReset) {
    TwoPeers world(scenarioOf("RapidRekeyingUdp"));
    world.runUntil(1s);
    world.bob.restart(1s);
    // Two round trips of 20 ms for bob.
    world.runUntil(2039ms);
    EXPECT_PRED2(contains, world.bob.status(), "resetting");
    world.runUntil(2041ms);
    EXPECT_PRED2(contains, world.bob.status(), "master: key");
    EXPECT_EQ(world.dataLostOver(1s), 0);
}

TEST(Restart, RapidRekeyingSetsUpAgainIfTheFirstControlKeyIsLost) {
    Scenario scenario = scenarioOf("RapidRekeyingUdp");
    scenario.keys.numbers["keyLossProbability"] = 1;
    scenario.keys.texts["keyFaultPeriods"] = "2s..2.5s";
    TwoPeers world(scenario);
    world.runUntil(1s);
    world.bob.restart(1s);
    world.runUntil(3s);
    EXPECT_GT(world.dataLostOver(100ms), 0);
    world.runUntil(10s);
    EXPECT_EQ(world.dataLostOver(1s), 0);
}

TEST(Restart, AManualMasterKeyGetsNoYounger) {
    Scenario scenario = scenarioOf("MkmpManual");
    setBoth(scenario, "masterKeyLifetime", 3);
    setBoth(scenario, "restartAt", 1);
    TwoPeers world(scenario);
    world.runUntil(2s);
    EXPECT_EQ(world.dataLostOver(500ms), 0);
    world.runUntil(3001ms);
    EXPECT_EQ(world.bob.status(), "master key expired");
    world.bob.restart(0s);
    world.runUntil(3100ms);
    EXPECT_EQ(world.bob.status(), "master key expired");
}

TEST(Restart, APeerThatIsDownIsNotCoveredByItsPpk) {
    Scenario scenario = scenarioOf("PpkStatic");
    setBoth(scenario, "restartAt", 10);
    setBoth(scenario, "restartDuration", 5);
    TwoPeers world(scenario);
    world.runUntil(20s);
    EXPECT_NEAR(world.metric("ppkCoverage"), 0.75, 0.051);
}

/// The link is cut from 1 s on. The keepalive expires 2 s after the next request, and each reset takes 2 s
/// more.
struct Suspension : testing::TestWithParam<const char*> {
    TwoPeers& cutAfterOneSecond(double maxFailedResets, double suspensionTime = -1) {
        Scenario scenario = scenarioOf(GetParam());
        setBoth(scenario, "maxFailedResets", maxFailedResets);
        setBoth(scenario, "suspensionTime", suspensionTime);
        world.emplace(scenario).runUntil(1s);
        world->network.weather.loss = 1;
        return *world;
    }

    std::optional<TwoPeers> world;
};

TEST_P(Suspension, IsOffByDefault) {
    TwoPeers& peers = cutAfterOneSecond(nedDefaults("RapidRekeying").number("maxFailedResets"));
    peers.runUntil(100s);
    peers.network.weather.loss = 0;
    peers.runUntil(105s);
    EXPECT_EQ(peers.dataLostOver(1s), 0);
}

TEST_P(Suspension, FollowsTheLastFailedResetAndLastsUntilARestart) {
    TwoPeers& peers = cutAfterOneSecond(2);
    peers.runUntil(6900ms);
    EXPECT_EQ(peers.metric("suspensions"), 0);
    peers.runUntil(7200ms);
    EXPECT_EQ(peers.metric("suspensions"), 2);
    const double controlBytes = peers.metric("controlBytes");
    const double keyBits = peers.metric("keyBitsGenerated");
    peers.network.weather.loss = 0;
    const int sent = peers.sendDataUntil(60s, 100ms);
    EXPECT_EQ(peers.alice.status(), "suspended");
    EXPECT_EQ(peers.alice.inboundSas(), 0U);
    EXPECT_EQ(peers.metric("packetsHeldBack"), 2 * sent);
    EXPECT_EQ(peers.metric("controlBytes"), controlBytes);
    EXPECT_EQ(peers.metric("keyBitsGenerated"), keyBits);

    peers.bob.restart(0s);
    peers.runUntil(61s);
    EXPECT_EQ(peers.dataLostOver(1s), 0);
}

TEST_P(Suspension, IsAvoidedByALinkThatReturnsInTime) {
    TwoPeers& peers = cutAfterOneSecond(2);
    for (const Time start : {1s, 21s, 41s}) {
        peers.runUntil(start);
        peers.network.weather.loss = 1;
        peers.runUntil(start + 3900ms);
        peers.network.weather.loss = 0;
    }
    peers.runUntil(60s);
    EXPECT_EQ(peers.metric("suspensions"), 0);
    EXPECT_EQ(peers.dataLostOver(1s), 0);
}

TEST_P(Suspension, EndsAfterTheSuspensionTime) {
    TwoPeers& peers = cutAfterOneSecond(1, 10);
    peers.runUntil(8s);
    peers.network.weather.loss = 0;
    peers.runUntil(14900ms);
    EXPECT_EQ(peers.bob.status(), "suspended");
    peers.runUntil(15500ms);
    EXPECT_EQ(peers.dataLostOver(1s), 0);
}

INSTANTIATE_TEST_SUITE_P(RapidRekeying, Suspension, testing::Values("RapidRekeyingTcp", "RapidRekeyingUdp"));

}  // namespace
}  // namespace rekeysim::test
