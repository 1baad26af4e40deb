#include <optional>
#include <vector>

#include "ipseq_fixture.h"

namespace rekeysim::test {
namespace {

/// Over 10 ms, with a packet every 5 ms each way unless a test says otherwise.
class IpseqTest : public testing::Test {
  protected:
    void set(const char* name, double value) {
        scenario.alice.numbers.at(name) = scenario.bob.numbers.at(name) = value;
    }
    void hold() {
        scenario.alice.texts["starvationPolicy"] = scenario.bob.texts["starvationPolicy"] = "hold";
    }
    void supply(double bitsPerSecond, double stock = 0, const char* outages = "") {
        scenario.keySource = "constantRate";
        scenario.keys = constantRate(bitsPerSecond, stock);
        scenario.keys.texts["outages"] = outages;
    }

    /// The first use fixes the scenario.
    TwoPeers& peers() {
        if (!peers_) {
            peers_.emplace(scenario).network.drops = [this](const embedded::Packet& packet) {
                watch_(packet);
                if (packet.envelope.isData && packet.flow.source.address == aliceAddress) {
                    data.push_back(packet.envelope);
                }
                return cutsTcp && packet.flow.protocol == core::IpProtocol::tcp;
            };
        }
        return *peers_;
    }
    void settle() { peers().runUntil(1s); }
    double metric(const char* name) { return peers().metric(name); }

    Scenario scenario = ipseqScenario();
    /// What alice has sent.
    std::vector<core::Envelope> data;
    bool cutsTcp = false;

  private:
    NonceWatch watch_;
    std::optional<TwoPeers> peers_;
};

TEST_F(IpseqTest, TheSequenceNumberChoosesTheKeyInsideOneSa) {
    settle();
    EXPECT_EQ(peers().dataLostOver(1s), 0);
    ASSERT_EQ(data.size(), 200U);
    for (std::uint32_t i = 0; i < data.size(); ++i) {
        EXPECT_EQ(data[i].spi, data[0].spi);
        EXPECT_EQ(data[i].sequence, i + 1);
        EXPECT_EQ(data[i].keyPosition, i / 10);
    }
    EXPECT_EQ(metric("keyChanges"), 2 * 19);
    EXPECT_EQ(metric("keyReuse"), 10);
    EXPECT_EQ(metric("keyBitsConsumed"), (2 * 256) + (2 * 20 * 128));
    EXPECT_NEAR(metric("keyAgeMax"), 1, 0.1);
}

TEST_F(IpseqTest, AKeyChangeTakesTheQkisDelayAndARoundTrip) {
    set("qkiDelay", 0.003);
    set("keyQueueLength", 1);
    settle();
    peers().sendDataUntil(21s);
    EXPECT_NEAR(metric("keyChangeDelay"), 0.023, 0.0001);
}

TEST_F(IpseqTest, PacketsReorderedAcrossManyWindowsAreAllDeciphered) {
    set("fixedKeyReuse", 3);
    set("keyQueueLength", 200);
    peers().runUntil(3s);
    peers().network.weather.jitter = 100ms;
    EXPECT_EQ(peers().dataLostOver(2s), 0);
}

TEST_F(IpseqTest, WithoutConfirmationsTrafficIsHeldBackUntilANewConnection) {
    set("qkiTimeout", 2);
    settle();
    cutsTcp = true;
    peers().sendDataUntil(6s);
    EXPECT_EQ(data.size(), 17U * 10);
    EXPECT_EQ(metric("starvationTime"), 0);
    cutsTcp = false;
    peers().runUntil(8s);
    EXPECT_EQ(peers().dataLostOver(1s), 0);
    EXPECT_EQ(metric("packetsOutOfSync") + metric("packetsFailedAuthentication"), 0);
    EXPECT_GE(metric("resets"), 2);
}

TEST_F(IpseqTest, AConnectionThatDiesIsReplacedAndNoKeyIsLost) {
    set("retryInterval", 0.1);
    settle();
    peers().alice.killConnection();
    EXPECT_EQ(peers().dataLostOver(3s), 0);
    EXPECT_EQ(peers().alice.connectionsOpened, 2);
    EXPECT_EQ(metric("keyBitsDiscarded"), 0);
}

TEST_F(IpseqTest, AReceiverThatGetsItsKeysLaterConfirmsThemLater) {
    supply(12800);
    scenario.keys.numbers["arrivalSkew"] = 0.3;
    peers().sendDataUntil(5s);
    EXPECT_GT(metric("packetsDeciphered"), 1500);
    EXPECT_EQ(metric("packetsOutOfSync") + metric("packetsFailedAuthentication"), 0);
}

TEST_F(IpseqTest, InAnOutageAKeyIsKeptUpToItsGreatestAge) {
    set("maxKeyAge", 2);
    supply(12800, 0, "1s..10s");
    settle();
    peers().sendDataUntil(10s);
    EXPECT_NEAR(metric("keyAgeMax"), 2, 0.006);
    EXPECT_NEAR(metric("keyReuseMax"), 400, 1);
    EXPECT_GT(metric("packetsHeldBack"), 0);
    peers().runUntil(11s);
    EXPECT_EQ(peers().dataLostOver(1s), 0);
}

TEST_F(IpseqTest, AKeptKeyHandsOverToTheNextWithoutLoss) {
    supply(12800, 0, "1s..10s");
    settle();
    EXPECT_EQ(peers().dataLostOver(12s), 0);
    EXPECT_GT(metric("starvationTime"), 6);
    EXPECT_EQ(metric("keyChangesPostponed"), 2);
}

TEST_F(IpseqTest, UnderHoldNoKeyProtectsMoreThanItsWindow) {
    hold();
    supply(1280);
    peers().sendDataUntil(20s);
    EXPECT_EQ(metric("keyReuseMax"), 10);
    // 25,600 bit, less qkey1 and qkey2, are 196 keys.
    EXPECT_NEAR(metric("packetsDeciphered"), 1960, 25);
}

TEST_F(IpseqTest, TheControllerRecoversUnderHoldBecauseItCountsHeldPackets) {
    hold();
    set("fixedKeyReuse", 0);
    supply(1280);
    peers().sendDataUntil(10s, 500us);
    EXPECT_EQ(peers().alice.last("windowLength"), 2000 * 128 / 640);
}

TEST_F(IpseqTest, AFixedRequestRateLeavesKeyInThePoolThatAFairBufferUses) {
    hold();
    supply(12800, 500000);
    set("keyRequestRate", 1280);
    scenario.bob.numbers["keyRequestRate"] = 0;
    settle();
    const int sent = peers().sendDataUntil(11s);
    peers().runUntil(12s);
    EXPECT_EQ(peers().alice.dataReceived, sent);
    EXPECT_NEAR(peers().bob.dataReceived, 11 * 10 * 10, 15);
}

TEST_F(IpseqTest, ANewChildSaTakesOverWithoutLoss) {
    set("keyInterval", 2);
    settle();
    EXPECT_EQ(peers().dataLostOver(10s), 0);
    EXPECT_NE(data.front().spi, data.back().spi);
    EXPECT_GT(metric("keyBitsDiscarded"), 0);
}

TEST_F(IpseqTest, AWrongPskFailsAuthenticationAndNothingLeaves) {
    scenario.bob.texts["psk"] = "another";
    peers().sendDataUntil(3s);
    EXPECT_GT(metric("authenticationFailures"), 0);
    EXPECT_EQ(metric("downgrades"), 0);
    EXPECT_EQ(metric("packetsHeldBack"), metric("packetsSent"));
}

TEST_F(IpseqTest, AWrongHandshakeKeyFailsAuthenticationAndNothingLeaves) {
    scenario.bob.texts["quantumKeyFault"] = "wrongHandshakeKeys";
    peers().sendDataUntil(3s);
    EXPECT_GT(metric("authenticationFailures"), 0);
    EXPECT_EQ(metric("downgrades"), 0);
    EXPECT_EQ(metric("packetsHeldBack"), metric("packetsSent"));
}

TEST_F(IpseqTest, AWrongDataKeyFailsEveryPacket) {
    scenario.bob.texts["quantumKeyFault"] = "wrongDataKeys";
    settle();
    EXPECT_EQ(peers().dataLostOver(1s), 400);
    EXPECT_EQ(metric("packetsFailedAuthentication"), 400);
}

TEST_F(IpseqTest, APeerWithoutKeysGivesARecordedFallback) {
    scenario.bob.texts["quantumKeyFault"] = "missing";
    settle();
    EXPECT_EQ(peers().dataLostOver(1s), 0);
    EXPECT_GT(metric("downgrades"), 0);
    EXPECT_EQ(metric("keyChanges"), 0);
}

TEST_F(IpseqTest, ASupplyWithoutKeyGivesARecordedFallbackAfterTheWait) {
    supply(12800, 0, "0s..");
    peers().sendDataUntil(990ms);
    EXPECT_TRUE(data.empty());
    peers().runUntil(3s);
    EXPECT_EQ(peers().dataLostOver(1s), 0);
    EXPECT_GT(metric("downgrades"), 0);
}

TEST_F(IpseqTest, WithoutFallbackTrafficWaitsForTheSupply) {
    set("allowFallback", 0);
    supply(12800, 0, "0s..5s");
    peers().sendDataUntil(5s);
    EXPECT_TRUE(data.empty());
    peers().runUntil(9s);
    EXPECT_EQ(peers().dataLostOver(1s), 0);
    EXPECT_EQ(metric("downgrades"), 0);
}

TEST_F(IpseqTest, BoundsThatContradictEachOtherAreRejected) {
    set("minKeyReuse", 200);
    EXPECT_TRUE(contains(errorOf([&] { TwoPeers{scenario}; }), "initialKeyReuse: it is out of bounds"));
    set("maxKeyReuse", 100);
    EXPECT_TRUE(contains(errorOf([&] { TwoPeers{scenario}; }), "minKeyReuse: it is above maxKeyReuse"));
}

}  // namespace
}  // namespace rekeysim::test
