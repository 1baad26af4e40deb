#include "rekeysim/core/ipsec/key_windows.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/protocols/ipseq/reuse_controller.h"
#include "support.h"

namespace rekeysim::test {
namespace {

/// One SA from alice to bob, whose key changes every `reuse` packets.
class SlidingKeys : public testing::Test {
  protected:
    static constexpr core::Spi spi = 0x1234;

    static core::Key keyNumber(std::uint8_t number) {
        core::Key key;
        key.position = key.bytes[0] = number;
        key.size = 20;
        return key;
    }

    void send(int replayWindow, std::uint32_t reuse, std::uint8_t windows) {
        Values parameters = ipsecDefaults();
        parameters.numbers["replayWindow"] = replayWindow;
        const core::Suite& suite = *core::findSuite("aes128gcm16");
        alice.emplace(parameters, findHost, recorder, metrics);
        core::SecureChannel& out = alice->addDataChannel(bobAddress, suite);
        core::SecureChannel& in =
            bob.emplace(parameters, findHost, recorder, metrics).addDataChannel(aliceAddress, suite);
        in.installInbound(spi, keyNumber(255));
        for (std::uint8_t window = 0; window < windows; ++window) {
            in.addInboundKey(spi, 1 + (window * reuse), keyNumber(window));
            out.removeOutbound(0s);
            out.installOutbound(0s, spi, keyNumber(window), out.lastSequence());
            for (std::uint32_t i = 0; i < reuse; ++i) {
                sent.push_back(alice->send(0s, flow, 100).envelope);
            }
        }
    }

    bool delivers(std::uint32_t sequence) {
        ++arrived;
        return bob->receiveProtected(0s, flow, sent.at(sequence - 1)).has_value();
    }

    double metric(const char* name) {
        return scalar(metrics, name, 1s, static_cast<std::int64_t>(sent.size()) - arrived);
    }

    const core::Flow flow{{aliceAddress, 1}, {bobAddress, 2}};
    NullRecorder recorder;
    core::Metrics metrics{0s};
    std::optional<core::Ipsec> alice;
    std::optional<core::Ipsec> bob;
    std::vector<core::Envelope> sent;
    std::int64_t arrived = 0;
};

TEST_F(SlidingKeys, SequenceNumbersRunOnThroughKeyChanges) {
    send(64, 3, 4);
    for (std::uint32_t i = 0; i < 12; ++i) {
        EXPECT_EQ(sent[i].sequence, i + 1);
        EXPECT_EQ(sent[i].keyPosition, i / 3);
    }
}

TEST_F(SlidingKeys, AWindowsLastPacketMayBeAsLateAsTheReplayWindowAllows) {
    send(64, 100, 3);
    EXPECT_TRUE(delivers(163));
    EXPECT_TRUE(delivers(100));
    EXPECT_TRUE(delivers(264));
    EXPECT_FALSE(delivers(200));
    EXPECT_TRUE(delivers(201));
    EXPECT_EQ(metric("packetsReplayed"), 1);
    EXPECT_EQ(metric("packetsOutOfSync"), 0);
}

TEST_F(SlidingKeys, WithoutAReplayCheckAPacketWhoseKeyIsErasedIsOutOfSync) {
    send(0, 100, 12);
    EXPECT_TRUE(delivers(1123));
    EXPECT_TRUE(delivers(99));
    EXPECT_TRUE(delivers(1124));
    EXPECT_FALSE(delivers(100));
    EXPECT_EQ(metric("packetsOutOfSync"), 1);
    EXPECT_EQ(metric("packetsFailedAuthentication"), 0);
}

TEST_F(SlidingKeys, APacketUnderAnotherWindowsKeyFailsAndMovesNothing) {
    send(64, 100, 3);
    sent[4].sequence = 290;
    EXPECT_FALSE(delivers(5));
    EXPECT_TRUE(delivers(1));
    EXPECT_EQ(metric("packetsFailedAuthentication"), 1);
}

TEST_F(SlidingKeys, AnyOrderWithinTheReplayWindowLosesNothing) {
    send(64, 7, 200);
    std::vector<std::uint32_t> order(sent.size());
    for (std::uint32_t i = 0; i < order.size(); ++i) {
        order[i] = i + 1;
    }
    std::mt19937 random(1);
    for (auto block = order.begin(); block != order.end(); block += 56) {
        std::shuffle(block, block + 56, random);
    }
    for (const std::uint32_t sequence : order) {
        ASSERT_TRUE(delivers(sequence)) << sequence;
    }
}

TEST(KeyWindows, AReceiverThatGetsNoPacketsKeepsABoundedNumberOfKeys) {
    core::KeyWindows windows;
    for (std::uint32_t first = 1; first <= core::KeyWindows::maxKeys + 1; ++first) {
        windows.append(first, {0, first, nullptr});
    }
    EXPECT_EQ(windows.find(1), nullptr);
    EXPECT_EQ(windows.find(2)->position, 2U);
}

Values reuseBounds(double fixed = 0) {
    return {
        {{"fixedKeyReuse", fixed}, {"initialKeyReuse", 100}, {"minKeyReuse", 64}, {"maxKeyReuse", 10000}}};
}

/// Offers `count` packets, and gives the time of the next.
Time offerPackets(core::ipseq::ReuseController& controller, Time from, Time gap, int count) {
    for (int i = 0; i < count; ++i) {
        controller.offered(from + (i * gap));
    }
    return from + (count * gap);
}

TEST(ReuseController, FollowsThePapersEquationAfterOneRound) {
    core::ipseq::ReuseController controller(reuseBounds());
    const Time next = offerPackets(controller, 1s, 120us, 100);
    EXPECT_EQ(controller.next(50), 100U);
    controller.offered(next);
    // 100 × 128 bit / (12 ms × 6,400 bit/s) = 166.7
    EXPECT_EQ(controller.next(6400.0 / 128), 167U);
}

TEST(ReuseController, StaysWithinItsBoundsAtAnyKeyRate) {
    core::ipseq::ReuseController controller(reuseBounds());
    offerPackets(controller, 0s, 120us, 101);
    EXPECT_EQ(controller.next(0), 10000U);
    EXPECT_EQ(controller.next(1e-300), 10000U);
    EXPECT_EQ(controller.next(std::numeric_limits<double>::infinity()), 64U);
}

TEST(ReuseController, ForgetsAnIdleSpellAfterOneRound) {
    core::ipseq::ReuseController controller(reuseBounds());
    offerPackets(controller, 0s, 120us, 150);
    const Time next = offerPackets(controller, 3600s, 120us, 51);
    EXPECT_EQ(controller.next(50), 64U);
    offerPackets(controller, next, 120us, 100);
    EXPECT_EQ(controller.next(50), 167U);
}

TEST(ReuseController, PacketsOfOneInstantMakeOneLongerRound) {
    core::ipseq::ReuseController controller(reuseBounds());
    offerPackets(controller, 0s, 0s, 500);
    controller.offered(100ms);
    EXPECT_EQ(controller.next(50), 100U);
    EXPECT_DOUBLE_EQ(controller.packetRate(1s), 5000);
}

TEST(ReuseController, AFixedReuseIgnoresTrafficAndBounds) {
    core::ipseq::ReuseController controller(reuseBounds(5));
    offerPackets(controller, 0s, 1us, 1000);
    EXPECT_EQ(controller.next(1), 5U);
}

}  // namespace
}  // namespace rekeysim::test
