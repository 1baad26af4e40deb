#include "rrp_fixture.h"

namespace rekeysim::test {
namespace {

class FollowingTraffic : public RrpTest {
  protected:
    FollowingTraffic() {
        set("targetDataBitsPerKeyBit", target);
        set("installedSas", 15);
    }

    /// Alice's key changes a second, while both send a datagram every `gap`.
    double changesPerSecond(Time span, Time gap) {
        const double before = masterKey();
        peers().sendDataUntil(peers().now() + span, gap);
        return (masterKey() - before) / core::toSeconds(span);
    }

    static constexpr double target = 20;
    static constexpr double controlKeyBitsPerSecond = 256.0 / 3;
};

TEST_F(FollowingTraffic, HoldsTheTargetAcrossAStep) {
    runUntil(100ms);
    const double slow = changesPerSecond(60s, 50ms);
    EXPECT_NEAR(peers().metric("dataBitsPerKeyBit"), target, 0.02 * target);
    // Ten times the data pays for ten times the key, from the first second on.
    const double keyBitsPerSecond = 10 * ((280 * slow) + controlKeyBitsPerSecond);
    EXPECT_NEAR(changesPerSecond(1s, 5ms), (keyBitsPerSecond - controlKeyBitsPerSecond) / 280, 1.5);
    changesPerSecond(20s, 5ms);
    EXPECT_NEAR(peers().metric("dataBitsPerKeyBit"), target, 0.005 * target);
}

TEST_F(FollowingTraffic, StopsAtItsShareOfTheKeyRate) {
    setText("starvationPolicy", "hold");
    scenario.keySource = "constantRate";
    scenario.keys = constantRate(2000, 100000);
    runUntil(100ms);
    EXPECT_NEAR(changesPerSecond(50s, 5ms), (1000 - controlKeyBitsPerSecond) / 280, 0.021);
    EXPECT_EQ(peers().metric("starvationTime"), 0);
}

TEST_F(FollowingTraffic, AnIdleKeyChangesAtItsGreatestAge) {
    set("maxKeyAge", 7);
    runUntil(22s);
    EXPECT_EQ(timesOf(Type::keyChangeRequest), (Times{7020ms, 14020ms, 21020ms}));
}

}  // namespace
}  // namespace rekeysim::test
