#include "rekeysim/core/ipsec/key_usage.h"

#include <gtest/gtest.h>

#include <cmath>

#include "key_fixture.h"

namespace rekeysim::test {
namespace {

/// One direction, whose attacker tries a forgery a second.
struct AttackedSender {
    explicit AttackedSender(const char* suite, Time warmup = 0s)
        : metrics(warmup), usage(*core::findSuite(suite), metrics) {
        metrics.configure(nedDefaults("Metrics", {{"forgeryRate", 1}}));
    }

    // 2,030 bytes, the ESP trailer and the associated data fill 2^7 blocks.
    void send(Time now, int packets) {
        for (int i = 0; i < packets; ++i) {
            usage.addPacket(now, 2030);
        }
    }

    core::Metrics metrics;
    core::KeyUsage usage;
};

double log2BoundAfter(const char* suite, int packets) {
    AttackedSender sender(suite);
    sender.send(0s, packets);
    return std::log2(sender.usage.exposure(1s).cipherEpsilon);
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

TEST(CipherBound, FasterRekeyingGivesTheAttackerNoMoreForgeries) {
    for (const Time period : {Time(10ms), Time(70ms), Time(4s), Time(100s)}) {
        AttackedSender sender("chacha20poly1305", 2s);
        for (Time now = 0s; now < 20s; now += 10ms) {
            if (now % period == 0s) {
                sender.usage.changeKey(now, true);
            }
            sender.send(now, now % 50ms == 0s && now < 15s ? 1 : 0);
        }
        EXPECT_NEAR(sender.usage.exposure(20s).cipherEpsilon / 0x1p-103, 18 * 129, 1e-6);
    }
}

TEST(Exposure, AKeyCountsInFullIfItServesAfterTheWarmUp) {
    AttackedSender sender("aes256gcm16", 10s);
    sender.usage.changeKey(0s, false);
    sender.send(1s, 5000);
    sender.usage.changeKey(5s, true);
    sender.send(9s, 999);
    EXPECT_EQ(sender.usage.exposure(11s).cipherEpsilon, 0);
    sender.send(10s, 1);
    const core::Exposure exposure = sender.usage.exposure(10s);
    EXPECT_EQ(exposure.mostBytesPerKey, 1000 * 2030);
    EXPECT_DOUBLE_EQ(exposure.cipherEpsilon, std::pow(129001, 2) * 0x1p-129);
    EXPECT_TRUE(exposure.allFromQkd);

    sender.usage.changeKey(11s, false);
    EXPECT_TRUE(sender.usage.exposure(12s).allFromQkd);
    sender.send(12s, 1);
    EXPECT_FALSE(sender.usage.exposure(12s).allFromQkd);
    EXPECT_EQ(sender.usage.exposure(12s).mostBytesPerKey, 1000 * 2030);
}

// A block holds four keys. The slow stream takes the first key, and the fast one a key every second after it.
double blocksInUse(Time warmup, int fastKeys) {
    TestLink link("unlimited", keyValues({{"blockSize", 1024}}), 0.5, warmup);
    Reader slow = link.open(core::Role::master, "slow");
    const auto consume = [](Reader& reader, Time now) {
        reader.take(now);
        reader.stream->noteConsumed();
    };
    consume(slow, 0s);
    for (int second = 1; second <= fastKeys; ++second) {
        consume(link.master, second * 1s);
    }
    return std::round(scalar(link.metrics, "epsilon", 100s) / 1e-10);
}

TEST(Epsilon, CountsEachBlockThatIsInUseAfterTheWarmUpOnce) {
    EXPECT_EQ(blocksInUse(0s, 0), 1);
    EXPECT_EQ(blocksInUse(50s, 0), 1);
    EXPECT_EQ(blocksInUse(0s, 19), 5);
    EXPECT_EQ(blocksInUse(2500ms, 19), 5);
    EXPECT_EQ(blocksInUse(11500ms, 19), 4) << "keys 0 and 11 to 19";
    EXPECT_EQ(blocksInUse(12500ms, 19), 3) << "keys 0 and 12 to 19";
}

}  // namespace
}  // namespace rekeysim::test
