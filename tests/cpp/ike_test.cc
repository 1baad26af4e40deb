#include <cmath>

#include "ike_fixture.h"

namespace rekeysim::test {
namespace {

TEST_F(IkeTest, AHandshakeTakesTwoRoundTripsAndNoQkdKey) {
    EXPECT_EQ(lostBetween(40ms, 1s), 0);
    EXPECT_DOUBLE_EQ(metric("handshakeDelay"), 0.04);
    EXPECT_EQ(metric("keyBitsConsumed") + metric("keyChanges") + metric("downgrades"), 0);
}

TEST_F(IkeTest, MessagesHaveTheSizesOfTheirPayloads) {
    rekeyEverySecond();
    // Header 28; SK 4 + 8 + 1 + 16; KE 8 + 64; nonce 4 + 32; two selectors and the mode 24 + 24 + 8.
    const std::size_t init = 28 + 40 + 72 + 36;
    const std::size_t auth = 57 + 12 + 40 + 36 + 56;
    const std::size_t create = 57 + 44 + 36 + 72 + 56;
    EXPECT_EQ(at(2s, "controlBytes"), (2 * (init + auth + create + 69)) + 8 + 12 + (8 * 28));
    EXPECT_EQ(sizes(), (IkeSizes{init, init, auth + 8, auth, create + 12, create, 69, 69}));
}

TEST_F(IkeTest, GroupCertificatesAndPaddingSetTheSizes) {
    setText("dhGroup", "modp2048");
    setText("authMethod", "rsa2048");
    setText("ikeSuite", "aes128cbc-sha256");
    EXPECT_EQ(at(1s, "handshakes"), 1);
    // The payloads take 1206 and 1173 bytes, and SK 36 besides its padded content.
    EXPECT_EQ(sizes(), (IkeSizes{28 + 48 + 264 + 36, 376 + 25, 28 + 36 + 1216, 28 + 36 + 1184}));
}

TEST_F(IkeTest, CostsAddUpAlongTheExchanges) {
    rekeyEverySecond();
    setText("authMethod", "ecdsa256");
    set("dhCost", 0.001);
    set("signCost", 0.01);
    set("verifyCost", 0.1);
    set("messageCost", 0.0001);
    set("expiryMargin", -1);
    EXPECT_NEAR(at(2s, "handshakeDelay"), 0.04 + 0.004 + 0.02 + 0.4 + 0.0004, 1e-9);
    EXPECT_NEAR(metric("keyChangeDelay"), 0.02 + 0.004 + 0.0002, 1e-9);
}

TEST_F(IkeTest, OnASharedProcessorDataWaitsForDiffieHellman) {
    rekeyEverySecond();
    set("dhCost", 0.01);
    set("sharesProcessor", 1);
    lostBetween(100ms, 2s);
    EXPECT_GT(metric("latencyMax"), 0.024);
}

TEST_F(IkeTest, AWrongPskFailsAndNothingLeaves) {
    scenario.bob.texts["psk"] = "another";
    lostBetween(0s, 1500ms);
    EXPECT_EQ(metric("authenticationFailures"), 2);
    EXPECT_EQ(metric("packetsHeldBack"), metric("packetsSent"));
}

TEST_F(IkeTest, ASilentPeerIsGivenUpAfter165Seconds) {
    peers().network.weather.loss = 1;
    EXPECT_NEAR(at(166s, "giveUpTime"), 4 * (std::pow(1.8, 6) - 1) / 0.8, 1e-9);
    EXPECT_EQ(metric("retransmissions"), 5);
    peers().network.weather.loss = 0;
    EXPECT_EQ(at(167s, "handshakes"), 1);
}

TEST_F(IkeTest, ALostResponseIsRepeatedAndNotMadeAgain) {
    mix(Mixing::quantum, true);
    loseFirst(Exchange::init, true);
    EXPECT_DOUBLE_EQ(at(5s, "handshakeDelay"), 4.04);
    EXPECT_EQ(bob.taken, 2);
}

TEST_F(IkeTest, RekeyingWithAnOverlapLosesNothing) {
    rekeyEverySecond();
    EXPECT_EQ(lostBetween(40ms, 3500ms), 0);
    EXPECT_EQ(metric("keyChanges"), 2 * 3);
}

TEST_F(IkeTest, RekeyingWithoutAnOverlapLosesARoundTripOfPackets) {
    rekeyEverySecond();
    set("overlap", 0);
    EXPECT_EQ(lostBetween(41ms, 1500ms), 20 / 5);
    EXPECT_EQ(metric("packetsOutOfSync"), 20 / 5);
}

TEST_F(IkeTest, AnOldSaGoesAfterTheOverlap) {
    rekeyEverySecond();
    set("overlap", 0.5);
    peers().runUntil(1560ms);
    EXPECT_EQ(peers().bob.inboundSas(), 2);
    peers().runUntil(1580ms);
    EXPECT_EQ(peers().bob.inboundSas(), 1);
}

TEST_F(IkeTest, PacketsOrBytesStartARekeying) {
    for (const auto& [limit, value] : {std::pair{"rekeyPackets", 100}, {"rekeyBytes", 100 * 108}}) {
        IkeWorld run;
        run.set("rekeyJitter", 0);
        run.scenario.bob.numbers[limit] = value;
        EXPECT_EQ(run.lostBetween(40ms, 700ms), 0);
        EXPECT_EQ(run.log.at(4).time, 50ms + (99 * 5ms));
    }
}

TEST_F(IkeTest, JitterBringsRekeyingForwardByHalfItsShareOnAverage) {
    scenario.alice.numbers["keyInterval"] = 1;
    set("rekeyJitter", 0.5);
    EXPECT_NEAR(at(300s, "keyChanges") / 2, 300 / (0.75 + 0.02), 15);
}

TEST_F(IkeTest, AnExpiredSaHoldsTrafficBackUntilItsSuccessorComes) {
    rekeyEverySecond();
    loseFirst(Exchange::createChild, false);
    EXPECT_DOUBLE_EQ(at(5500ms, "timeWithoutKey"), (0.04 + 0.03 + (5.06 - 1.14)) / 2);
    EXPECT_EQ(metric("childExpiries"), 1);
    EXPECT_EQ(lostBetween(5500ms, 7s), 0);
}

// Alice has the new SA at 1060 ms and drops the old one at 1140 ms. Her delete comes again at 5060 ms.
TEST_F(IkeTest, DataUnderTheNewSaMakesUpForALostDelete) {
    rekeyEverySecond();
    loseFirst(Exchange::informational, false);
    EXPECT_EQ(lostBetween(40ms, 2s), 0);
    EXPECT_EQ(peers().bob.signals.at("childSa"), (std::vector<double>{1, 2}));
}

TEST_F(IkeTest, APeerThatWaitsForALostDeleteSendsUnderAnExpiredSa) {
    rekeyEverySecond();
    set("switchOnData", 0);
    loseFirst(Exchange::informational, false);
    // What bob sends from 1130 ms on arrives too late, and he sends until 2010 ms.
    EXPECT_EQ(lostBetween(41ms, 2s), (2010 - 1130) / 5);
    EXPECT_EQ(metric("packetsOutOfSync"), (2010 - 1130) / 5);
}

TEST_F(IkeTest, DataUnderTheOldSaDoesNotMoveAPeerWhoseResponseIsLost) {
    rekeyEverySecond();
    set("expiryMargin", -1);
    loseFirst(Exchange::createChild, true);
    EXPECT_EQ(lostBetween(40ms, 2s), 0);
    EXPECT_EQ(peers().bob.signals.at("childSa"), (std::vector<double>{1}));
}

// The old SA expires at bob at 1055 ms, and alice has its successor at 1060 ms. So both delete it.
TEST_F(IkeTest, DeletesThatCrossGetResponsesWithoutADelete) {
    rekeyEverySecond();
    scenario.bob.numbers["keyInterval"] = 1.025;
    scenario.bob.numbers["expiryMargin"] = 0;
    peers().runUntil(1500ms);
    EXPECT_EQ(sizes(6), (IkeSizes{69, 69, 57, 57}));
    EXPECT_EQ(lostBetween(1500ms, 1900ms), 0);
    EXPECT_EQ(peers().alice.inboundSas() + peers().bob.inboundSas(), 2);
}

// The SA of the second handshake is used up at about 1.65 s, while that of the first awaits its delete.
TEST_F(IkeTest, ASenderNeverReturnsToAnSaThatItHasLeft) {
    set("rekeyJitter", 0);
    set("ikeInterval", 1);
    setText("ikeRenewal", "reauthenticate");
    scenario.alice.numbers["rekeyPackets"] = 100;
    fault = [](const Sent& sent) {
        return sent.exchange == Exchange::init || sent.exchange == Exchange::auth ? Copies{0s} : Copies{};
    };
    peers().sendDataUntil(1100ms, 50ms);
    peers().sendDataUntil(2s);
    EXPECT_EQ(peers().alice.signals.at("childSa"), (std::vector<double>{1, 2}));
    EXPECT_EQ(metric("childExpiries"), 1);
    EXPECT_EQ(metric("packetsReplayed"), 0);
}

// Alice's delete reaches bob at 1070 ms. He has just answered her second IKE_AUTH, and that answer is lost.
TEST_F(IkeTest, ARekeyingThatCrossesAReauthenticationLosesNothing) {
    rekeyEverySecond();
    set("ikeInterval", 0.995);
    set("expiryMargin", -1);
    setText("ikeRenewal", "reauthenticate");
    peers().runUntil(500ms);
    loseFirst(Exchange::auth, true);
    EXPECT_EQ(lostBetween(1s, 1500ms), 0);
    EXPECT_EQ(peers().bob.signals.at("childSa"), (std::vector<double>{1, 2}));
}

TEST_F(IkeTest, SimultaneousRekeyingLeavesOneSa) {
    for (std::uint32_t seed = 1; seed <= 6; ++seed) {
        IkeWorld run;
        run.scenario.seed = seed;
        run.rekeyEverySecond();
        run.scenario.bob.numbers["keyInterval"] = 1.01;
        EXPECT_EQ(run.lostBetween(40ms, 1500ms), 0);
        EXPECT_EQ(run.metric("rekeyCollisions"), 1);
        EXPECT_EQ(run.metric("keyChanges"), 2);
    }
}

TEST_F(IkeTest, OnlySilenceStartsALivenessCheck) {
    set("dpdInterval", 1);
    lostBetween(40ms, 3s);
    EXPECT_EQ(log.size(), 4);
    peers().runUntil(4500ms);
    EXPECT_EQ(log.at(4).bytes, 57);
}

TEST_F(IkeTest, ARestartedResponderIsFoundDeadAndTheTunnelReturns) {
    scenario.bob.numbers["restartAt"] = 10;
    EXPECT_NEAR(at(196s, "giveUpTime"), 0.04 + 30 + 165.06, 0.01);
    EXPECT_EQ(metric("resets"), 1);
    EXPECT_EQ(lostBetween(196s, 197s), 0);
}

TEST_F(IkeTest, ARestartedInitiatorClearsTheOldSasByInitialContact) {
    scenario.alice.numbers["restartAt"] = 1;
    scenario.alice.numbers["restartDuration"] = 2;
    EXPECT_EQ(at(3030ms, "handshakes"), 1);
    EXPECT_EQ(lostBetween(3040ms, 4s), 0);
    EXPECT_EQ(peers().bob.inboundSas(), 1);
}

TEST_F(IkeTest, RekeyingTheIkeSaKeepsTheChild) {
    set("ikeInterval", 1);
    EXPECT_EQ(lostBetween(40ms, 2500ms), 0);
    EXPECT_EQ(metric("ikeRekeys"), 2);
    EXPECT_EQ(metric("keyChanges"), 0);
}

TEST_F(IkeTest, ReauthenticationTakesAFreshPpkAndLosesNothing) {
    mix(Mixing::ppk, true);
    set("ikeInterval", 1);
    setText("ikeRenewal", "reauthenticate");
    EXPECT_EQ(lostBetween(40ms, 2500ms), 0);
    EXPECT_EQ(bob.taken, 3);
    EXPECT_EQ(metric("keyChanges"), 2 * 2);
}

TEST_F(IkeTest, APpkAtRekeyingGoesIntoEachChild) {
    mix(Mixing::ppk, false, true);
    rekeyEverySecond();
    bob.wrongKey = 3;
    EXPECT_EQ(lostBetween(40ms, 3500ms), 0);
    EXPECT_EQ(bob.taken, 4);
    EXPECT_EQ(metric("downgrades"), 2);
}

TEST_F(IkeTest, ARequiredPpkThatIsMissingStarvesTheSender) {
    mix(Mixing::ppk, true, true);
    rekeyEverySecond();
    alice.stock = 1;
    EXPECT_DOUBLE_EQ(at(3040ms, "starvationTime"), 2.0 / 2);
    alice.stock = 100;
    EXPECT_EQ(lostBetween(4200ms, 5s), 0);
    EXPECT_EQ(metric("downgrades"), 0);
}

TEST_F(IkeTest, AWrongSharedKeyFailsAuthenticationEvenIfOptional) {
    for (const auto& [mixing, key] :
         {std::pair{Mixing::ppk, 1}, {Mixing::quantum, 1}, {Mixing::quantum, 2}}) {
        IkeWorld run;
        run.mix(mixing, false);
        run.bob.wrongKey = key;
        EXPECT_EQ(run.at(1s, "authenticationFailures"), 1);
        EXPECT_EQ(run.metric("handshakes") + run.metric("downgrades"), 0);
    }
}

TEST_F(IkeTest, EveryFallBackIsRecordedOrRefused) {
    for (const Mixing mixing : {Mixing::ppk, Mixing::quantum}) {
        for (unsigned bits = 0; bits < 16; ++bits) {
            SCOPED_TRACE(bits);
            IkeWorld run;
            run.mix(mixing, false);
            IkeSide& lacking = (bits & 1U) != 0 ? run.alice : run.bob;
            IkeSide& other = (bits & 1U) != 0 ? run.bob : run.alice;
            const bool lacksFeature = (bits & 2U) != 0;
            lacking.stock = 0;
            lacking.mixing = lacksFeature ? Mixing::none : mixing;
            lacking.required = !lacksFeature && (bits & 4U) != 0;
            other.required = (bits & 8U) != 0;
            const bool refused = lacking.required || other.required;
            run.lostBetween(40ms, 100ms);
            EXPECT_EQ(run.metric("downgradesRefused"), refused ? 1 : 0);
            EXPECT_EQ(run.metric("downgrades"), refused ? 0 : (lacksFeature ? 1 : 2));
            EXPECT_EQ(run.metric("decipheredRatio"), refused ? 0 : 1);
        }
    }
}

TEST_F(IkeTest, TheRateLimitLeavesHandshakesUnanswered) {
    mix(Mixing::quantum, true);
    bob.rateLimit = 2;
    scenario.bob.texts["psk"] = "another";
    set("retryInterval", 0.01);
    EXPECT_EQ(at(1s, "handshakesLimited"), 1);
    EXPECT_EQ(bob.taken, 2 * 2);
}

TEST_F(IkeTest, PeersThatCouldNeverAgreeAreRejected) {
    for (const auto& [name, value] : {std::pair{"role", "initiator"},
                                      {"dhGroup", "ecp384"},
                                      {"dataSuite", "ah-sha256"},
                                      {"prf", "md5"}}) {
        IkeWorld run;
        run.scenario.bob.texts[name] = value;
        EXPECT_EQ(errorOf([&] { const TwoPeers world(run.scenario); }).rfind(name, 0), 0);
    }
}

TEST_F(IkeTest, AnAlteredOrShortenedMessageIsRefused) {
    using namespace core;
    using namespace core::ike;
    const Protection protection{*core::findSuite("aes128cbc-sha256"), Prf::sha256, {1, 2, 3}};
    const Bytes wire =
        Message{1, 2, Exchange::auth, true, false, 1, {notification(Notify::usePpk)}}.encode(&protection);
    ASSERT_TRUE(Message::decode(wire, &protection).value().notice(Notify::usePpk));
    for (std::size_t i = 0; i < wire.size(); ++i) {
        Bytes altered = wire;
        altered[i] ^= 1U;
        EXPECT_FALSE(Message::decode(altered, &protection));
        EXPECT_FALSE(Message::decode(slice(wire, 0, i), &protection));
    }
}

// Each seed chooses a mode and a policy. Keys come late and at times not at all.
TEST_F(IkeTest, AfterLossDuplicationAndReorderingThePeersAgreeAgain) {
    for (std::uint32_t seed = 0; seed < 192; ++seed) {
        SCOPED_TRACE(seed);
        const auto bit = [&](unsigned n) { return ((seed >> n) & 1U) != 0; };
        IkeWorld run;
        run.scenario.seed = seed;
        const Mixing mixing = bit(0) ? Mixing::ppk : (bit(1) ? Mixing::quantum : Mixing::none);
        const bool required = bit(2) && mixing != Mixing::none;
        run.mix(mixing, required, bit(0) && bit(1));
        run.setText("ikeRenewal", bit(3) ? "reauthenticate" : "rekey");
        run.set("overlap", bit(4) ? 0 : 0.1);
        run.set("expiryMargin", bit(5) ? -1 : 0.5);
        run.set("pfs", seed % 3 == 0 ? 0 : 1);
        run.set("switchOnData", seed % 5 == 2 ? 0 : 1);
        run.set("dhCost", bit(6) ? 0.003 : 0);
        if (seed >= 128) {
            run.setText("additionalKeyExchanges", seed % 7 < 4 ? "mlkem768" : "mlkem512 mlkem768");
            run.set("ikeFragmentSize", seed % 11 < 6 ? 700 : 0);
            run.set("kemEncapsCost", seed % 13 < 6 ? 0.002 : 0);
        }
        for (const auto& [name, value] : {std::pair{"keyInterval", 0.3},
                                          {"ikeInterval", 1.1},
                                          {"dpdInterval", 0.3},
                                          {"retransmitTimeout", 0.05},
                                          {"retransmitTries", 3},
                                          {"retryInterval", 0.05}}) {
            run.set(name, value);
        }
        (bit(6) ? run.scenario.alice : run.scenario.bob).numbers["restartAt"] = seed % 5 == 0 ? 2 : -1;
        TwoPeers& peers = run.peers();
        if (seed % 3 == 1) {
            run.alice.later =
                run.bob.later = [&](const auto& action) { peers.network.schedule(7ms, action); };
        }
        (seed % 7 < 3 ? run.alice : run.bob).stock = static_cast<int>(seed % 11);
        peers.network.weather = {5ms, 80ms, 0.25, 0.2};
        peers.sendDataUntil(5s, 50ms);
        peers.network.weather = {};
        run.alice.stock = run.bob.stock = 1000000;
        peers.sendDataUntil(8s, 50ms);

        const double changes = run.metric("keyChanges");
        // Without an overlap, each key change may lose the packets of a round trip.
        EXPECT_LE(run.lostBetween(8s, 9s), bit(4) ? 50 : 0);
        EXPECT_GE(run.metric("keyChanges"), changes + 4);
        EXPECT_LE(peers.alice.inboundSas() + peers.bob.inboundSas(), 8);
        EXPECT_EQ(run.metric("packetsFailedAuthentication") + run.metric("authenticationFailures"), 0);
        EXPECT_TRUE(!required || run.metric("downgrades") == 0);
    }
}

}  // namespace
}  // namespace rekeysim::test
