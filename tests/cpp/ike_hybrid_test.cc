#include <algorithm>
#include <random>

#include "ike_fixture.h"
#include "rekeysim/core/protocols/ike/fragments.h"

namespace rekeysim::test {
namespace {

class HybridTest : public IkeTest {
  protected:
    HybridTest() { setText("additionalKeyExchanges", "mlkem768"); }

    std::ptrdiff_t sent(Exchange exchange, bool isResponse) const {
        return std::count_if(log.begin(), log.end(), [&](const Sent& each) {
            return each.exchange == exchange && each.isResponse == isResponse;
        });
    }
};

// A message has 57 bytes around its payloads, and a KE payload 8 around the values of FIPS 203.
TEST_F(HybridTest, EachKeyExchangeTakesARoundTrip) {
    setText("additionalKeyExchanges", "mlkem1024, mlkem512 mlkem768");
    EXPECT_EQ(lostBetween(100ms, 1s), 0);
    EXPECT_DOUBLE_EQ(metric("handshakeDelay"), 5 * 0.02);
    const std::size_t init = 176 + (3 * 8) + 8;
    EXPECT_EQ(sizes(), (IkeSizes{init, init, 65 + 1568, 65 + 1568, 65 + 800, 65 + 768, 65 + 1184, 65 + 1088,
                                 209, 201}));
}

// A log of strongSwan 6.0dr2 with Kyber768, whose sizes ML-KEM-768 has kept, shows 1249 and 1153 bytes for
// IKE_INTERMEDIATE, and 1258 and 1153 for IKE_FOLLOWUP_KE.
TEST_F(HybridTest, ARekeyingHasStrongswansSizes) {
    rekeyEverySecond();
    setText("mode", "tunnel");
    EXPECT_EQ(lostBetween(60ms, 1500ms), 0);
    EXPECT_EQ(sizes(2), (IkeSizes{1249, 1153, 201, 193, 269 + 8, 257 + 8 + 9, 1258, 1153, 69, 69}));
    EXPECT_DOUBLE_EQ(metric("keyChangeDelay"), 0.04);
}

TEST_F(HybridTest, WithoutPfsOnlyTheIkeSaHasFollowUps) {
    rekeyEverySecond();
    set("pfs", 0);
    set("ikeInterval", 1.5);
    EXPECT_EQ(lostBetween(60ms, 2500ms), 0);
    EXPECT_EQ(metric("ikeRekeys"), 1);
    EXPECT_EQ(metric("keyChanges"), 2 * 2);
    EXPECT_EQ(sent(Exchange::followUp, false), 1);
}

TEST_F(HybridTest, CostsAddUpAlongTheExchanges) {
    rekeyEverySecond();
    set("kemKeygenCost", 0.001);
    set("kemEncapsCost", 0.002);
    set("kemDecapsCost", 0.004);
    EXPECT_NEAR(at(1500ms, "handshakeDelay"), 0.067, 1e-9);
    EXPECT_NEAR(metric("keyChangeDelay"), 0.047, 1e-9);
}

TEST_F(HybridTest, ALostResponseIsRepeatedAlthoughTheKeysHaveChanged) {
    loseFirst(Exchange::intermediate, true);
    EXPECT_DOUBLE_EQ(at(5s, "handshakeDelay"), 4.06);
}

TEST_F(HybridTest, SharedKeysGoInAfterTheLastExchange) {
    for (const Mixing mixing : {Mixing::ppk, Mixing::quantum}) {
        for (const int wrongKey : {0, 1}) {
            IkeWorld run;
            run.setText("additionalKeyExchanges", "mlkem512 mlkem768");
            run.mix(mixing, true);
            run.bob.wrongKey = wrongKey;
            EXPECT_EQ(run.at(1s, "authenticationFailures"), wrongKey);
            EXPECT_EQ(run.metric("handshakeFailureRatio"), wrongKey);
        }
    }
}

TEST_F(HybridTest, OfTwoRekeyingsThatCrossOnlyTheWinnerFollowsUp) {
    rekeyEverySecond();
    scenario.bob.numbers["keyInterval"] = 1.01;
    EXPECT_EQ(lostBetween(60ms, 1500ms), 0);
    EXPECT_EQ(metric("rekeyCollisions"), 1);
    EXPECT_EQ(metric("keyChanges"), 2);
    EXPECT_EQ(sent(Exchange::createChild, false), 2);
    EXPECT_EQ(sent(Exchange::followUp, false), 1);
    EXPECT_EQ(sent(Exchange::informational, false), 1);
}

// Bob's request leaves at 1055 ms and arrives at 1085 ms, after alice has begun to follow up.
TEST_F(HybridTest, ARequestThatComesDuringTheFollowUpsIsRefused) {
    rekeyEverySecond();
    scenario.bob.numbers["keyInterval"] = 1.005;
    fault = [](const Sent& each) { return Copies{each.time == 1055ms ? 20ms : 0ms}; };
    EXPECT_EQ(lostBetween(61ms, 1500ms), 0);
    EXPECT_EQ(metric("keyChanges"), 2);
    const IkeSizes all = sizes();
    EXPECT_EQ(std::count(all.begin(), all.end(), 57 + 8), 1);
}

// Bob's child is due at 1075 ms, between the two exchanges that replace the IKE SA.
TEST_F(HybridTest, AChildWaitsForTheFollowUpsOfTheIkeSa) {
    set("rekeyJitter", 0);
    set("ikeInterval", 1);
    scenario.bob.numbers["keyInterval"] = 1.025;
    EXPECT_EQ(lostBetween(60ms, 1500ms), 0);
    EXPECT_EQ(metric("ikeRekeys"), 1);
    EXPECT_EQ(metric("keyChanges"), 2);
    EXPECT_EQ(sent(Exchange::createChild, false), 2);
}

// 1280 less IPv4, UDP and the marker leaves 1248, of which 61 go around the content.
TEST_F(HybridTest, FragmentsFillTheirSize) {
    set("ikeFragmentSize", 1280);
    set("nonEspMarker", 1);
    EXPECT_EQ(at(1s, "handshakes"), 1);
    EXPECT_EQ(sizes(2), (IkeSizes{4 + 1248, 4 + 61 + (1192 - 1187), 4 + 1153, 4 + 209, 4 + 201}));
}

TEST_F(HybridTest, FragmentsNeedBothPeers) {
    scenario.alice.numbers["ikeFragmentSize"] = 576;
    EXPECT_EQ(at(1s, "handshakes"), 1);
    EXPECT_EQ(sizes(), (IkeSizes{200, 192, 1249, 1153, 209, 201}));
}

TEST_F(HybridTest, FragmentsOfDifferentCopiesMakeAMessage) {
    set("ikeFragmentSize", 1000);
    fault = [n = 0](const Sent& each) mutable {
        n += each.exchange == Exchange::intermediate && !each.isResponse ? 1 : 0;
        return !each.isResponse && each.exchange == Exchange::intermediate && (n == 1 || n == 4) ? Copies{}
                                                                                                 : Copies{0s};
    };
    EXPECT_DOUBLE_EQ(at(5s, "handshakeDelay"), 4.06);
}

TEST_F(HybridTest, OnlyTheFirstFragmentBringsTheResponseAgain) {
    set("ikeFragmentSize", 1000);
    loseFirst(Exchange::intermediate, true);
    EXPECT_EQ(at(5s, "handshakes"), 1);
    EXPECT_EQ(sent(Exchange::intermediate, false), 2 * 2);
    EXPECT_EQ(sent(Exchange::intermediate, true), 2 * 2);
}

TEST_F(HybridTest, FragmentsInAnyOrderGiveTheMessageBack) {
    using namespace core::ike;
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        const Protection protection{
            *core::findSuite(round % 2 == 0 ? "aes256gcm16" : "aes256cbc-sha512"), core::Prf::sha512, {1}};
        Bytes body(random() % 5000);
        std::generate(body.begin(), body.end(), [&] { return static_cast<std::uint8_t>(random()); });
        const std::size_t most = 168 + (random() % 1400);
        const Message message{1, 2, Exchange::auth, true, false, 1, {{PayloadType::certificate, body}}};
        std::vector<Bytes> wires = message.encodeWithin(most, protection);
        std::shuffle(wires.begin(), wires.end(), random);
        Fragments fragments;
        for (const Bytes& wire : wires) {
            EXPECT_LE(wire.size(), most);
            const Piece piece = Piece::decode(wire, &protection).value();
            if (&wire == &wires.back()) {
                EXPECT_EQ(fragments.add(piece).value().body(PayloadType::certificate), body);
            } else {
                EXPECT_FALSE(fragments.add(piece) || fragments.add(piece));
            }
        }
    }
}

TEST_F(HybridTest, AnMlDsaSignatureHasItsSize) {
    setText("authMethod", "mldsa65");
    set("certificateSize", 0);
    EXPECT_EQ(at(1s, "handshakes"), 1);
    EXPECT_EQ(sizes(4), (IkeSizes{209 - 32 + 14 + 3309, 201 - 32 + 14 + 3309}));
}

TEST_F(HybridTest, UnknownRepeatedOrUnequalMethodsAreRejected) {
    const auto fails = [&](const char* problem) {
        return errorOf([&] { const TwoPeers world(scenario); }).find(problem) != std::string::npos;
    };
    scenario.bob.texts["additionalKeyExchanges"] = "mlkem512";
    EXPECT_TRUE(fails("another value"));
    setText("additionalKeyExchanges", "kyber3");
    EXPECT_TRUE(fails("there is no"));
    setText("additionalKeyExchanges", "mlkem768 mlkem768");
    EXPECT_TRUE(fails("twice"));
}

}  // namespace
}  // namespace rekeysim::test
