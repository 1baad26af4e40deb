#include <algorithm>

#include "ike_fixture.h"

namespace rekeysim::test {
namespace {

/// The sizes that strongSwan logs, which leave out the non-ESP marker.
class StrongswanTest : public IkeTest {
  protected:
    StrongswanTest() {
        useStrongswan();
        setText("dataSuite", "aes256gcm16");
        setText("mode", "tunnel");
        set("nonEspMarker", 0);
    }

    void aliceSendsUntil(Time end) {
        while (peers().now() < end) {
            peers().alice.sendData();
            peers().runUntil(peers().now() + 7ms);
        }
    }
};

// Measured on two daemons of strongSwan 5.9.8, apart from the IKE_AUTH response, where they had a shorter
// identity.
TEST_F(StrongswanTest, TheHandshakeHasStrongswansSizes) {
    EXPECT_EQ(at(1s, "handshakes"), 1);
    EXPECT_EQ(sizes(), (IkeSizes{264, 272, 237, 57 + 12 + 40 + 36 + 48}));
}

TEST_F(StrongswanTest, TheMarkerPrecedesAllButIkeSaInit) {
    set("nonEspMarker", 1);
    EXPECT_EQ(at(1s, "handshakes"), 1);
    EXPECT_EQ(sizes(), (IkeSizes{264, 272, 237 + 4, 193 + 4}));
}

TEST_F(StrongswanTest, TenSecondsWithJitterAreEightOrNine) {
    scenario.alice.numbers["keyInterval"] = 10;
    peers().runUntil(300s);
    std::map<Time, int> ages;
    for (std::size_t request = 4; request < log.size(); request += 4) {
        const std::size_t response = request == 4 ? 3 : request - 3;
        ++ages[log[request].time - log[response].time - 10ms];
    }
    // The earlier of two draws acts, one for each direction.
    ASSERT_EQ(ages.size(), 2);
    EXPECT_GT(ages.at(8s), ages.at(9s));
}

TEST_F(StrongswanTest, OneSecondLeavesNoTimeToRekeyAndEachHalfAsksForADelete) {
    scenario.alice.numbers["keyInterval"] = 1;
    EXPECT_EQ(at(1500ms, "childExpiries"), 1);
    EXPECT_EQ(sizes(4), (IkeSizes{69, 69, 57, 57, 257, 257}));
    EXPECT_EQ(lostBetween(1500ms, 1900ms), 0);
}

TEST_F(StrongswanTest, TheResponderMakesAnExpiredChildAnewToo) {
    scenario.bob.numbers["keyInterval"] = 1;
    EXPECT_EQ(lostBetween(1100ms, 1900ms), 0);
    EXPECT_EQ(metric("keyChanges"), 2);
}

TEST_F(StrongswanTest, ALateRekeyingIsFollowedByTwoEmptyExchanges) {
    scenario.alice.numbers["keyInterval"] = 2;
    set("expiryMargin", 0.5);
    loseFirst(Exchange::createChild, false);
    peers().runUntil(7s);
    EXPECT_EQ(sizes(4), (IkeSizes{269, 269, 257, 69, 69, 57, 57, 57, 57}));
}

TEST_F(StrongswanTest, PacketsThatArriveCountToo) {
    scenario.bob.numbers["rekeyPackets"] = 10;
    set("rekeyJitter", 0);
    peers().runUntil(100ms);
    aliceSendsUntil(200ms);
    EXPECT_EQ(log.at(4).time, 100ms + (9 * 7ms) + 10ms);
    // The eleventh is the last. Alice moves at 203 ms, when the delete comes.
    peers().runUntil(300ms);
    EXPECT_EQ(peers().bob.dataReceived, 11);
}

TEST_F(StrongswanTest, BytesThatArriveCountToo) {
    scenario.bob.numbers["rekeyBytes"] = 1250;
    set("rekeyJitter", 0);
    peers().runUntil(100ms);
    aliceSendsUntil(200ms);
    EXPECT_EQ(log.at(4).time, 100ms + (9 * 7ms) + 10ms);
}

// Bob's child expires at 1030 ms, and alice's at 1040 ms, before his delete comes. She asks for a new one at
// 1080 ms. If that reaches him before he asks too, he lets it be.
TEST_F(StrongswanTest, PeersThatBothSawTheExpiryMakeTwoChildrenOnlyIfTheirRequestsCross) {
    for (const auto& [late, children] : {std::pair{Time(5ms), 2}, {Time(25ms), 1}}) {
        IkeWorld run;
        run.useStrongswan();
        run.set("keyInterval", 1);
        run.fault = [late = late](const Sent& sent) { return Copies{sent.time == 1030ms ? late : 0ms}; };
        EXPECT_EQ(run.lostBetween(1500ms, 1900ms), 0);
        EXPECT_EQ(run.peers().alice.inboundSas(), children);
        EXPECT_EQ(run.peers().bob.inboundSas(), children);
    }
}

// Each child carries at most 11 packets a direction, however often a peer returns to it.
TEST_F(StrongswanTest, AnOlderChildTakesOverWithItsSequenceNumbersAndItsUsage) {
    set("rekeyPackets", 10);
    set("retransmitTimeout", 0.05);
    peers().network.weather = {5ms, 15ms, 0.1, 0};
    peers().sendDataUntil(20s);
    const std::vector<double>& used = peers().alice.signals.at("childSa");
    EXPECT_FALSE(std::is_sorted(used.begin(), used.end()));
    EXPECT_EQ(metric("packetsReplayed"), 0);
    EXPECT_EQ(metric("dataPerKeyMax"), 11 * 128);
}

TEST_F(StrongswanTest, SimultaneousRekeyingLeavesOneSa) {
    for (std::uint32_t seed = 1; seed <= 6; ++seed) {
        IkeWorld run;
        run.useStrongswan();
        run.scenario.seed = seed;
        run.set("rekeyPackets", 100);
        run.set("rekeyJitter", 0);
        run.set("overlap", 0.1);
        EXPECT_EQ(run.lostBetween(40ms, 900ms), 0);
        EXPECT_EQ(run.metric("rekeyCollisions"), 1);
        EXPECT_EQ(run.metric("keyChanges"), 2);
        EXPECT_EQ(run.peers().alice.inboundSas() + run.peers().bob.inboundSas(), 2);
    }
}

// Bob's request arrives at 2041 ms, and alice's limit runs out while she handles it.
TEST_F(StrongswanTest, ATaskWaitsForTheMessageThatIsBeingHandled) {
    set("keyInterval", 2);
    set("expiryMargin", 0.5);
    set("messageCost", 0.001);
    EXPECT_EQ(at(2500ms, "keyChanges"), 2);
    EXPECT_EQ(sizes(4), (IkeSizes{269, 257, 69, 69}));
}

TEST_F(StrongswanTest, FractionsAndUnequalRulesAreRejected) {
    const auto error = [&] { return errorOf([&] { const TwoPeers world(scenario); }); };
    set("keyInterval", 0.5);
    EXPECT_NE(error().find("whole seconds"), std::string::npos);
    set("keyInterval", 1);
    scenario.bob.texts["childSaRules"] = "standard";
    EXPECT_EQ(error().rfind("childSaRules", 0), 0);
}

TEST_F(StrongswanTest, AfterLossDuplicationAndReorderingDataFlowsAgain) {
    for (std::uint32_t seed = 0; seed < 64; ++seed) {
        SCOPED_TRACE(seed);
        const auto bit = [&](unsigned n) { return ((seed >> n) & 1U) != 0; };
        IkeWorld run;
        run.useStrongswan();
        run.scenario.seed = seed;
        run.mix(bit(0) ? Mixing::ppk : Mixing::none, bit(0), bit(0));
        run.setText("additionalKeyExchanges", bit(1) ? "mlkem768" : "");
        run.setText("ikeRenewal", bit(2) ? "reauthenticate" : "rekey");
        run.set("rekeyPackets", bit(3) ? 20 : 0);
        run.set("dhCost", bit(4) ? 0.003 : 0);
        run.set("overlap", bit(5) ? 0.2 : 5);
        for (const auto& [name, value] : {std::pair{"keyInterval", 2.0},
                                          {"expiryMargin", 0.5},
                                          {"ikeInterval", 3.3},
                                          {"dpdInterval", 0.5},
                                          {"retransmitTimeout", 0.05},
                                          {"retransmitTries", 4},
                                          {"retryInterval", 0.1}}) {
            run.set(name, value);
        }
        TwoPeers& peers = run.peers();
        peers.network.weather = {5ms, 80ms, 0.25, 0.2};
        peers.sendDataUntil(8s, 50ms);
        peers.network.weather = {};
        peers.sendDataUntil(14s, 50ms);

        const double changes = run.metric("keyChanges");
        const double deciphered = run.metric("packetsDeciphered");
        const int sent = peers.sendDataUntil(17s, 50ms);
        EXPECT_GE(run.metric("packetsDeciphered") - deciphered, (2 * sent) - 2);
        EXPECT_GE(run.metric("keyChanges"), changes + 2);
        EXPECT_EQ(run.metric("packetsFailedAuthentication") + run.metric("authenticationFailures"), 0);
    }
}

}  // namespace
}  // namespace rekeysim::test
