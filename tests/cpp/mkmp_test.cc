#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "key_fixture.h"
#include "rekeysim/core/protocols/mkmp/master_key.h"
#include "two_peers.h"

namespace rekeysim::test {
namespace {

namespace mkmp = core::mkmp;
using MkmpKind = mkmp::Message::Kind;

/// The defaults of Mkmp.ned, but with keys of 1 s and a timeout of 25 ms. The network's delay is 10 ms.
Scenario mkmpScenario(std::map<std::string, double> numbers = {},
                      const std::map<std::string, std::string>& texts = {}) {
    numbers.insert({{"keyInterval", 1}, {"retransmitTimeout", 0.025}});
    const Values both = nedDefaults("Mkmp", std::move(numbers), texts);
    return {"mkmp", both, both};
}

/// Logs the messages, and fails the test if data leaves in the clear.
struct MkmpWorld : TwoPeers {
    explicit MkmpWorld(Scenario scenario) : TwoPeers(std::move(scenario)) {
        intercept = [this](const Peer& /*sender*/, const Bytes& bytes) {
            log.push_back(mkmp::Message::decode(bytes).value());
            return copies(log.size() - 1);
        };
        network.drops = [](const embedded::Packet& packet) {
            EXPECT_TRUE(packet.isProtected || packet.flow.destination.port == 20000);
            return false;
        };
    }

    std::vector<mkmp::Message> log;
    std::function<Copies(std::size_t)> copies = [](std::size_t) { return Copies{0s}; };
};

TEST(Mkmp, AMessageHasTheFieldsOfFigure9) {
    const mkmp::Message message{MkmpKind::r, 0x0a000001, 0x0a000002, 3, 0x104, 5, 6, {7}};
    Bytes expected{1, 1, 2, 13, 10, 0, 0, 1, 10, 0, 0, 2, 0, 0, 0, 3, 0, 0, 1,
                   4, 0, 0, 0,  0,  0, 0, 0, 5,  0, 0, 0, 0, 0, 0, 0, 6, 7};
    expected.resize(52);
    EXPECT_EQ(message.encode(), expected);
    EXPECT_EQ(mkmp::Message::decode(expected).value().encode(), expected);
    expected.pop_back();
    EXPECT_FALSE(mkmp::Message::decode(expected));
}

// The expected bytes are from Python's hmac module.
TEST(Mkmp, TheMacAndTheSessionKeysAreHmacs) {
    const mkmp::MasterKey master{1, Bytes(32, 1), Bytes(32, 2)};
    const mkmp::Mac t = master.macOf({MkmpKind::r, 0x0a000001, 0x0a000002, 3, 0x104, 5, 6});
    EXPECT_EQ(t, (mkmp::Mac{71, 111, 37, 97, 72, 67, 133, 217, 238, 94, 203, 99, 157, 218, 145, 16}));
    const core::Key key = master.sessionKey(*core::findSuite("ipst-des-md5"), mkmp::Direction::rToS, t);
    EXPECT_EQ(Bytes(key.bytes.data(), key.bytes.data() + key.size),
              (Bytes{221, 154, 37,  114, 221, 65,  244, 137, 225, 225, 0, 120,
                     5,   158, 207, 98,  154, 225, 204, 232, 42,  133, 3, 108}));
    EXPECT_NE(master.sessionKey(*core::findSuite("ipst-des-md5"), mkmp::Direction::sToR, t).bytes, key.bytes);
}

TEST(Mkmp, EachRunHasThreeMessagesNewSaidsAndTheNonceOfTheLast) {
    MkmpWorld world(mkmpScenario());
    world.runUntil(50ms);
    EXPECT_EQ(world.dataLostOver(4s), 0);
    ASSERT_GE(world.log.size(), 15U);
    std::set<core::Spi> saids;
    for (std::size_t run = 0; run < 5; ++run) {
        const mkmp::Message* message = &world.log[3 * run];
        EXPECT_EQ(message[0].kind, MkmpKind::s);
        EXPECT_EQ(message[1].kind, MkmpKind::r);
        EXPECT_EQ(message[2].kind, MkmpKind::ack);
        EXPECT_EQ(message[0].nonceR, run == 0 ? 0 : message[-2].nonceR);
        EXPECT_EQ(message[1].nonceS, message[0].nonceS);
        EXPECT_TRUE(saids.insert(message[1].said).second);
    }
    EXPECT_EQ(world.metric("controlBytes"), static_cast<double>(world.log.size()) * (20 + 8 + 52));
    EXPECT_NEAR(world.metric("keyChangeDelay"), 0.02, 1e-9);
    EXPECT_EQ(world.metric("staleMessages") + world.metric("retransmissions"), 0);
}

TEST(Mkmp, AKeyOf60MinutesIsRefreshedWhen6Remain) {
    MkmpWorld world(mkmpScenario({{"keyInterval", 3600}, {"gracePeriod", 5}}));
    world.runUntil(54min + 19ms);
    EXPECT_EQ(world.log.size(), 3U);
    world.runUntil(54min + 21ms);
    EXPECT_EQ(world.log.size(), 4U);
    world.runUntil(60min + 5s);
    EXPECT_EQ(world.bob.inboundSas(), 2U);
    world.runUntil(60min + 5s + 31ms);
    EXPECT_EQ(world.alice.inboundSas() + world.bob.inboundSas(), 2U);
    EXPECT_EQ(world.metric("keyChanges"), 2);
}

TEST(Mkmp, NothingIsSentUnderAnExpiredKeyAndTheGracePeriodSavesWhatIsInFlight) {
    for (const double grace : {0.0, 0.05}) {
        MkmpWorld world(mkmpScenario({{"gracePeriod", grace}}));
        world.copies = [&](std::size_t n) {
            return n < 3 || world.now() > 2s ? TwoPeers::Copies{0s} : TwoPeers::Copies{};
        };
        world.runUntil(50ms);
        world.network.weather.delay = 30ms;
        world.sendDataUntil(2s, 1ms);
        EXPECT_LE(world.metric("keyAgeMax"), 1);
        EXPECT_EQ(world.metric("sessionKeyExpiries"), 2);
        EXPECT_EQ(world.metric("packetsOutOfSync") > 0, grace == 0);
        EXPECT_EQ(world.alice.inboundSas() + world.bob.inboundSas(), 0U);
        world.network.weather.delay = 10ms;
        world.runUntil(2200ms);
        EXPECT_EQ(world.dataLostOver(1s), 0);
    }
}

TEST(Mkmp, ThePeersRecoverFromTheLossOfAnyOneMessage) {
    for (const char* initiator : {"lower", "higher", "both"}) {
        for (std::size_t lost = 0; lost < 9; ++lost) {
            SCOPED_TRACE(initiator + std::to_string(lost));
            MkmpWorld world(mkmpScenario({}, {{"initiator", initiator}}));
            world.copies = [&](std::size_t n) {
                return n == lost ? TwoPeers::Copies{} : TwoPeers::Copies{0s};
            };
            world.runUntil(100ms);
            EXPECT_EQ(world.dataLostOver(3s), 0);
            EXPECT_GE(world.metric("keyChanges"), 6);
        }
    }
}

// The cut starts with the S, R or ACK message of the second run, and is shorter or longer than a key's life.
TEST(Mkmp, OnceACutIsOverNoKeyExpiresBecauseOfIt) {
    for (const char* initiator : {"lower", "higher", "both"}) {
        for (const Time cutAt : {Time(915ms), Time(925ms), Time(935ms)}) {
            for (const Time length : {Time(500ms), Time(3s)}) {
                SCOPED_TRACE(initiator + std::to_string(core::toSeconds(cutAt + length)));
                MkmpWorld world(mkmpScenario({{"gracePeriod", 0.1}}, {{"initiator", initiator}}));
                world.copies = [&](std::size_t) {
                    const bool cut = world.now() > cutAt && world.now() < cutAt + length;
                    return cut ? TwoPeers::Copies{} : TwoPeers::Copies{0s};
                };
                world.runUntil(cutAt + length + 100ms);
                EXPECT_GT(world.metric("retransmissions"), 10);
                EXPECT_EQ(world.dataLostOver(3s), 0);
            }
        }
    }
}

TEST(Mkmp, ARunAddsAtMostTheGracePeriodToTheRefreshPeriod) {
    for (const double grace : {0.0, 0.015, 1.0}) {
        MkmpWorld world(mkmpScenario({{"gracePeriod", grace}, {"refreshmentFactor", 40}}));
        const double period = (1 - (1.0 / 40)) + std::min(grace, 0.02);
        world.runUntil(core::fromSeconds((10 * period) - 1e-3));
        EXPECT_EQ(world.log.size(), 30U) << grace;
        world.runUntil(core::fromSeconds((10 * period) + 1e-3));
        EXPECT_EQ(world.log.size(), 31U) << grace;
        EXPECT_EQ(world.metric("sessionKeyExpiries"), 0) << grace;
    }
}

TEST(Mkmp, ALostAckIsSentAgainForTheRepeatedRMessage) {
    MkmpWorld world(mkmpScenario());
    world.copies = [](std::size_t n) { return n == 2 ? TwoPeers::Copies{} : TwoPeers::Copies{0s}; };
    world.runUntil(800ms);
    ASSERT_EQ(world.log.size(), 5U);
    EXPECT_EQ(world.log[3].encode(), world.log[1].encode());
    EXPECT_EQ(world.log[4].encode(), world.log[2].encode());
    EXPECT_EQ(world.metric("retransmissions"), 1);
}

TEST(Mkmp, AReplayedMessageIsRejectedAtNoCost) {
    for (std::size_t replayed = 0; replayed < 6; ++replayed) {
        MkmpWorld world(mkmpScenario({{"messageCost", 0.001}, {"sharesProcessor", 1}}));
        world.copies = [&](std::size_t n) {
            return n == replayed ? TwoPeers::Copies{0s, 0s, 1500ms, 2500ms} : TwoPeers::Copies{0s};
        };
        for (const Time replayAt : {Time(1500ms), Time(2500ms), Time(3400ms)}) {
            // Data crosses while the late copies arrive, and between the runs.
            world.runUntil(replayAt - 100ms);
            world.sendDataUntil(replayAt + 100ms, 500us);
        }
        EXPECT_NEAR(world.metric("latencyMax"), 0.01, 1e-9) << replayed;
        EXPECT_EQ(world.metric("staleMessages"), 3) << replayed;
        EXPECT_EQ(world.log.size(), 12U);
        EXPECT_NEAR(world.metric("keyChangeDelay"), 0.022, 1e-9);
    }
}

TEST(Mkmp, TheFirstMessageOfAnotherTunnelWithTheSameMasterKeyIsRejected) {
    MkmpWorld other(mkmpScenario({{"tunnelCount", 2}}));
    other.runUntil(1ms);
    for (const char* source : {"manual", "qkd"}) {
        Scenario scenario =
            mkmpScenario({{"tunnelCount", 2}, {"tunnelIndex", 1}}, {{"masterKeySource", source}});
        scenario.seed = 2;
        TwoPeers world(scenario);
        bool replayed = false;
        world.network.drops = [&](const embedded::Packet& packet) {
            if (!std::exchange(replayed, true)) {
                embedded::Packet copy = packet;
                copy.payload = other.log.at(0).encode();
                world.network.take(std::move(copy));
            }
            return false;
        };
        world.runUntil(50ms);
        EXPECT_EQ(world.metric("staleMessages"), 1) << source;
        EXPECT_EQ(world.dataLostOver(2s), 0) << source;
    }
}

TEST(Mkmp, AMessageWithAnyByteAlteredIsRejected) {
    for (std::size_t altered = 0; altered < 6; ++altered) {
        for (std::size_t byte = 0; byte < mkmp::Message::size; ++byte) {
            SCOPED_TRACE(std::to_string(altered) + " " + std::to_string(byte));
            TwoPeers world(mkmpScenario({}, {{"masterKeySource", "qkd"}}));
            std::size_t seen = 0;
            world.network.drops = [&](const embedded::Packet& packet) {
                if (packet.isProtected || seen++ != altered) {
                    return false;
                }
                embedded::Packet copy = packet;
                copy.payload[byte] ^= 1U << (byte % 8);
                world.network.take(std::move(copy));
                return true;
            };
            world.runUntil(1100ms);
            EXPECT_GE(world.metric("retransmissions"), 1);
            EXPECT_GE(world.metric("invalidMessages") + world.metric("staleMessages"), 1);
            if (byte >= 36 || (byte >= 16 && byte < 20)) {
                EXPECT_EQ(world.metric("invalidMessages"), 1);
            }
            EXPECT_EQ(world.metric("keyChanges"), 2);
            EXPECT_EQ(world.dataLostOver(10ms), 0);
        }
    }
}

TEST(Mkmp, PeersWithDifferentMasterKeysAgreeOnNothing) {
    Scenario scenario = mkmpScenario();
    scenario.bob.texts["masterKey"] = "other";
    MkmpWorld world(scenario);
    const int sent = world.sendDataUntil(1s);
    EXPECT_EQ(world.metric("packetsHeldBack"), 2 * sent);
    EXPECT_EQ(world.metric("invalidMessages"), 40);
}

TEST(Mkmp, OfTwoSimultaneousRunsThatOfTheLowerAddressGoesOn) {
    MkmpWorld world(mkmpScenario({}, {{"initiator", "both"}}));
    world.runUntil(500ms);
    ASSERT_EQ(world.log.size(), 4U);
    EXPECT_EQ(world.log[2].source, bobAddress);
    EXPECT_EQ(world.log[2].kind, MkmpKind::r);
    EXPECT_EQ(world.metric("rekeyCollisions"), 1);
    EXPECT_EQ(world.alice.inboundSas() + world.bob.inboundSas(), 2U);
    EXPECT_EQ(world.dataLostOver(3s), 0);
}

TEST(Mkmp, DataWaitsForARefreshOnlyOnASharedProcessor) {
    for (const double shares : {0, 1}) {
        MkmpWorld world(
            mkmpScenario({{"messageCost", 0.03}, {"sharesProcessor", shares}, {"retransmitTimeout", 0.5}}));
        world.runUntil(200ms);
        EXPECT_EQ(world.dataLostOver(2s), 0);
        EXPECT_NEAR(world.metric("keyChangeDelay"), 0.08, 1e-9);
        EXPECT_EQ(world.metric("latencyMax") > 0.03, shares == 1);
    }
}

TEST(Mkmp, APeerSlowerThanTheTimeoutKeepsUp) {
    MkmpWorld world(mkmpScenario({{"messageCost", 0.2}, {"keyInterval", 10}}));
    world.runUntil(30s);
    EXPECT_NEAR(world.metric("keyChangeDelay"), 0.42, 1e-9);
}

TEST(Mkmp, AnExpiredManualMasterKeyEndsAllTraffic) {
    MkmpWorld world(mkmpScenario({{"masterKeyLifetime", 2.5}}));
    world.runUntil(2501ms);
    const std::size_t messages = world.log.size();
    const int sent = world.sendDataUntil(5s);
    EXPECT_EQ(world.metric("packetsHeldBack"), 2 * sent);
    EXPECT_EQ(world.metric("masterKeyExpiries"), 2);
    EXPECT_EQ(world.log.size(), messages);
    EXPECT_EQ(world.alice.inboundSas() + world.bob.inboundSas(), 0U);
}

TEST(Mkmp, QkdMasterKeysChangeWithoutLossUnderEachDelivery) {
    for (const char* delivery : {"direct", "etsi014", "etsi004"}) {
        for (const char* initiator : {"lower", "higher", "both"}) {
            SCOPED_TRACE(std::string(delivery) + initiator);
            Scenario scenario = mkmpScenario(
                {{"masterKeyLifetime", 4}, {"refreshmentFactor", 4}},
                {{"masterKeySource", "qkd"}, {"starvationPolicy", "hold"}, {"initiator", initiator}});
            scenario.keys = keyValues({}, {{"delivery", delivery}});
            MkmpWorld world(scenario);
            world.runUntil(1s);
            EXPECT_EQ(world.dataLostOver(9s), 0);
            EXPECT_EQ(world.metric("masterKeyChanges"), 3);
            EXPECT_EQ(world.metric("keyBitsConsumed"), 4 * 512);
            EXPECT_EQ(world.metric("masterKeyExpiries"), 0);
        }
    }
}

// The stock holds the first master key, and the second takes 10 s to make.
TEST(Mkmp, AnOverdueMasterKeyServesAsLongAsThePolicySays) {
    struct Case {
        const char* policy;
        double maxKeyAge;
        double keyless;
    };
    for (const Case& each :
         {Case{"hold", 60, 8}, Case{"keep", 6, 4}, Case{"keep", 1, 8}, Case{"keep", 60, 0}}) {
        Scenario scenario = mkmpScenario({{"masterKeyLifetime", 2}, {"maxKeyAge", each.maxKeyAge}},
                                         {{"masterKeySource", "qkd"}, {"starvationPolicy", each.policy}});
        scenario.keySource = "constantRate";
        scenario.keys = constantRate(51.2, 512);
        MkmpWorld world(scenario);
        world.sendDataUntil(11s, 20ms);
        EXPECT_NEAR(world.metric("starvationTime"), 8, 1e-6);
        EXPECT_NEAR(world.metric("timeWithoutKey"), each.keyless, 0.051);
        EXPECT_EQ(world.metric("masterKeyExpiries"), each.keyless > 0 ? 2 : 0);
        EXPECT_EQ(world.metric("packetsOutOfSync"), 0);
        EXPECT_EQ(world.dataLostOver(100ms), 0);
    }
}

TEST(Mkmp, SettingsThatCannotWorkAreRefused) {
    const auto error = [](const Scenario& scenario) { return errorOf([&] { TwoPeers{scenario}; }); };
    EXPECT_TRUE(contains(error(mkmpScenario({}, {{"masterKey", ""}})), "masterKey: it is empty"));
    EXPECT_TRUE(contains(error(mkmpScenario({{"masterKeyLifetime", 1e-9}})), "at least 1ms"));
    Scenario scenario = mkmpScenario();
    scenario.bob.texts["initiator"] = "higher";
    EXPECT_TRUE(contains(error(scenario), "initiator: the peer has another value"));
}

TEST(MkmpProperty, ThePeersStayInStepUnderLossDuplicationAndReordering) {
    for (std::uint32_t seed = 1; seed <= 60; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const bool qkd = random() % 2 == 0;
        const std::vector<std::string> initiators{"lower", "higher", "both"};
        Scenario scenario = mkmpScenario({{"masterKeyLifetime", qkd ? 1.5 : 0},
                                          {"messageCost", 0.002 * static_cast<double>(random() % 2)},
                                          {"gracePeriod", 0.5},
                                          {"refreshmentFactor", 4}},
                                         {{"masterKeySource", qkd ? "qkd" : "manual"},
                                          {"initiator", initiators[seed % 3]},
                                          {"starvationPolicy", random() % 2 == 0 ? "keep" : "hold"}});
        scenario.keys = keyValues({}, {{"delivery", random() % 2 == 0 ? "direct" : "etsi014"}});
        scenario.seed = seed;
        MkmpWorld world(scenario);
        world.network.weather = {5ms, 200ms, 0.1 * static_cast<double>(random() % 10), 0.3};
        world.sendDataUntil(10s, 40ms);
        EXPECT_LE(world.alice.inboundSas() + world.bob.inboundSas(), 12U);
        world.network.weather = {};
        world.runUntil(12s);
        EXPECT_EQ(world.dataLostOver(2s), 0);
        EXPECT_EQ(world.metric("packetsFailedAuthentication") + world.metric("invalidMessages"), 0);
        EXPECT_LE(world.metric("keyAgeMax"), 1);
    }
}

}  // namespace
}  // namespace rekeysim::test
