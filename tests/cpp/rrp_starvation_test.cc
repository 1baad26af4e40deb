#include <algorithm>

#include "rrp_fixture.h"

namespace rekeysim::test {
namespace {

// A data key has 280 bits and a control key 256. The stock lasts for some seconds, and no more comes.
class RunningDry : public RrpTest {
  protected:
    RunningDry() {
        scenario.keySource = "constantRate";
        scenario.keys = constantRate(0, 20000);
    }

    /// When alice installed her last key, in seconds. Bob's is at most one period away.
    double lastChange() { return 0.02 + (0.1 * (masterKey() - 1)); }
};

TEST_F(RunningDry, KeepUsesTheLastKeyUntilItsGreatestAge) {
    set("maxKeyAge", 20);
    peers().sendDataUntil(100s, 10ms);
    EXPECT_NEAR(peers().metric("keyAgeMax"), 19.995, 0.0051);
    EXPECT_NEAR(peers().metric("starvationTime"), 100 - lastChange() - 0.1, 0.051);
    EXPECT_NEAR(peers().metric("timeWithoutKey"), 0.02 + 100 - lastChange() - 20, 0.051);
    EXPECT_NEAR(peers().metric("packetsHeldBack"), 2 * peers().metric("timeWithoutKey") / 0.01, 4);
    EXPECT_EQ(peers().metric("resets"), 0);
}

TEST_F(RunningDry, HoldUsesNoKeyBeyondItsPeriod) {
    setText("starvationPolicy", "hold");
    peers().sendDataUntil(100s, 10ms);
    EXPECT_LE(peers().metric("keyAgeMax"), 0.1);
    EXPECT_NEAR(peers().metric("timeWithoutKey"), 0.02 + peers().metric("starvationTime"), 1e-9);
    EXPECT_NEAR(peers().metric("starvationTime"), 100 - lastChange() - 0.1, 0.051);
    EXPECT_EQ(peers().metric("resets"), 0);
}

// With n of 50 keys left, a key serves for 50/n periods. That makes H(50) times what the full queue holds.
TEST_F(RunningDry, AStretchedPeriodGrowsAsTheQueueEmpties) {
    scenario.keys = constantRate(0, 60000);
    set("installedSas", 101);
    set("maxKeyInterval", 8);
    runUntil(100s);
    const Times changes = timesOf(Type::keyChangeRequest);
    for (std::size_t left = 1; left <= 50; ++left) {
        const Time period = changes.at(changes.size() - left) - changes.at(changes.size() - left - 1);
        EXPECT_NEAR(core::toSeconds(period), 0.1 * 50 / static_cast<double>(left), 1e-9) << left;
    }
    EXPECT_NEAR(peers().metric("starvationTime"), 100 - core::toSeconds(changes.back()) - 8, 0.051);
}

TEST_F(RunningDry, NoStretchedKeyOutlivesItsGreatestAge) {
    set("maxKeyInterval", 100);
    set("maxKeyAge", 2);
    peers().sendDataUntil(30s, 10ms);
    EXPECT_NEAR(peers().metric("keyAgeMax"), 1.995, 0.0051);
}

TEST_F(RunningDry, WithNoKeyAtAllASenderStarvesFromTheStart) {
    scenario.keys = constantRate(0);
    runUntil(7s);
    EXPECT_EQ(peers().metric("starvationTime"), 7);
}

TEST_F(RunningDry, AnUnknownPolicyIsRefused) {
    setText("starvationPolicy", "clear");
    EXPECT_PRED2(contains, errorOf([&] { peers(); }), "starvationPolicy: unknown policy");
}

using Starving = RrpTest;

TEST_F(Starving, StretchingChangesNothingWhileThereIsKey) {
    set("maxKeyInterval", 5);
    runUntil(350ms);
    EXPECT_EQ(timesOf(Type::keyChangeRequest), (Times{120ms, 220ms, 320ms}));
}

TEST_F(Starving, AStretchedPeriodEndsWhenKeyComesAgain) {
    scenario.keySource = "constantRate";
    scenario.keys = constantRate(100000);
    scenario.keys.numbers.at("capacity") = 1000;
    scenario.keys.texts.at("outages") = "2s..5s";
    set("maxKeyInterval", 50);
    setText("starvationPolicy", "hold");
    runUntil(1s);
    EXPECT_EQ(peers().dataLostOver(3900ms), 0);
    runUntil(6s);
    const Times changes = timesOf(Type::keyChangeRequest);
    EXPECT_LT(*std::upper_bound(changes.begin(), changes.end(), 3s), 5050ms);
    EXPECT_EQ(changes.back() - changes.at(changes.size() - 2), 100ms);
}

TEST_F(Starving, TheGreatestAgeDoesNotShortenAPeriodWhileThereIsKey) {
    set("keyInterval", 5);
    set("maxKeyAge", 1);
    setText("starvationPolicy", "hold");
    runUntil(1s);
    EXPECT_EQ(peers().dataLostOver(20s), 0);
    EXPECT_EQ(peers().metric("starvationTime"), 0);
}

// Each key serves for exactly one period, so the time with a key follows from the key rate alone.
TEST_F(Starving, HoldResumesTheMomentAKeyComes) {
    setText("starvationPolicy", "hold");
    set("controlKeyInterval", 1000);
    scenario.keySource = "constantRate";
    scenario.keys = constantRate(1234);
    runUntil(20s);
    const double before = peers().metric("timeWithoutKey");
    peers().sendDataUntil(220s, 20ms);
    const double keysPerSender = 200 * 1234 / 280.0 / 2;
    EXPECT_NEAR(peers().metric("timeWithoutKey") - before, 200 - (0.1 * keysPerSender), 0.2);
    EXPECT_EQ(peers().metric("packetsOutOfSync"), 0);
    EXPECT_EQ(peers().metric("resets"), 0);
}

class AnyShortage : public RrpTest, public testing::WithParamInterface<std::uint32_t> {};

TEST_P(AnyShortage, CausesNoResetNoCleartextAndNoOverageKey) {
    embedded::RandomStream random(GetParam());
    const bool hold = random.upTo(1) == 0;
    const double maxKeyAge = 0.2 * (1 + random.upTo(20));
    setText("starvationPolicy", hold ? "hold" : "keep");
    setText("controlTransport", random.upTo(1) == 0 ? "tcp" : "udp");
    set("maxKeyAge", maxKeyAge);
    set("installedSas", 2 + random.upTo(20));
    scenario.keySource = "constantRate";
    scenario.keys = constantRate(100 + random.upTo(3000));
    peers().network.drops = [](const embedded::Packet& packet) {
        EXPECT_TRUE(packet.isProtected);
        return false;
    };
    peers().sendDataUntil(120s, 53ms);
    EXPECT_LE(peers().metric("keyAgeMax"), (hold ? 0.1 : maxKeyAge) + 1e-9);
    EXPECT_GT(peers().metric("starvationTime"), 0);
    EXPECT_GT(peers().metric("packetsDeciphered"), 0);
    EXPECT_GT(peers().metric("controlKeyChanges"), 0);
    EXPECT_EQ(peers().metric("packetsOutOfSync"), 0);
    EXPECT_EQ(peers().metric("resets"), 0);
}

INSTANTIATE_TEST_SUITE_P(, AnyShortage, testing::Range(0U, 40U));

using Omitting = RrpTest;

TEST_F(Omitting, LeavesOutTheGivenRequestsButStillChangesTheKey) {
    set("omitAfter", 2);
    set("omitCount", 1);
    runUntil(800ms);
    EXPECT_EQ(timesOf(Type::keyChangeRequest), (Times{120ms, 220ms, 420ms, 520ms, 720ms}));
    EXPECT_EQ(masterKey(), 8);
}

TEST_F(Omitting, AsManyAsMaxCatchUpCausesAResetEachCycle) {
    scenario.alice.numbers["omitAfter"] = 20;
    scenario.alice.numbers["omitCount"] = 5;
    runUntil(11s);  // four cycles of 25 periods, and the resets
    EXPECT_EQ(peers().metric("resets"), 4);
}

}  // namespace
}  // namespace rekeysim::test
