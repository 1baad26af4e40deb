#include <cmath>

#include "rekeysim/core/ipsec/key_usage.h"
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

// 2,030 bytes, the ESP trailer and the associated data fill 2^7 blocks.
double log2BoundAfter(const char* suite, int packets) {
    core::KeyUsage usage;
    double bound = 0;
    for (int i = 0; i < packets; ++i) {
        bound += usage.add(*core::findSuite(suite), 2030);
    }
    return std::log2(bound);
}

TEST(CipherBound, IsThePublishedOne) {
    EXPECT_NEAR(log2BoundAfter("aes128gcm16", 1 << 16), (2 * std::log2(129 << 16)) - 129, 1e-6);
    EXPECT_NEAR(log2BoundAfter("aes256gcm16", 1), std::log2((130 * 130) + (4 * 129)) - 129, 1e-12);
    EXPECT_NEAR(log2BoundAfter("chacha20poly1305", 1000), std::log2(129) - 103, 1e-12);
    EXPECT_NEAR(log2BoundAfter("aes256ccm12", 1 << 16), (2 * 24) + 1 - 128, 1e-4);
    EXPECT_NEAR(log2BoundAfter("aes128ccm12", 1), -96, 1e-3) << "the chance of guessing the tag";
}

TEST(CipherBound, IsNanWhereTheSourceHasNone) {
    for (const char* suite : {"aes256cbc-sha256", "null-sha256", "ah-sha256"}) {
        EXPECT_TRUE(std::isnan(log2BoundAfter(suite, 1))) << suite;
    }
}

}  // namespace
}  // namespace rekeysim::test
