#include "rekeysim/core/protocols/encryptor/encryptor.h"

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "key_fixture.h"

namespace rekeysim::test {
namespace {

using core::encryptor::Encryptor;
using core::encryptor::Seal;
using FrameAction = core::encryptor::Verdict::Action;

Values encryptorValues(std::map<std::string, double> numbers = {}, const std::string& policy = "keep") {
    numbers.emplace("keyInterval", 1);
    return nedDefaults("Encryptor", std::move(numbers), {{"starvationPolicy", policy}});
}

/// Frames go from `left` to `right`.
struct EncryptorPair {
    explicit EncryptorPair(Values settings, const std::string& source = "unlimited",
                           const Values& supply = keyValues())
        : values(std::move(settings)),
          keys(
              core::makeKeySource(source, supply), [] { return 0.5; }, metrics),
          left({values, host, keys, metrics, 1, 2, [this](auto note) { right.fromManagement(note); }}),
          right({values, host, keys, metrics, 2, 1, [this](auto note) { left.fromManagement(note); }}) {
        left.start();
        right.start();
    }

    void runUntil(Time end) { host.scheduler.runUntil(end); }
    double metric(const std::string& name) { return scalar(metrics, name, host.now(), inFlight); }

    Seal send(int bytes = 1518) {
        const auto verdict = left.fromPlain(bytes, 0);
        EXPECT_EQ(verdict.action, FrameAction::forward);
        ++inFlight;
        return verdict.seal;
    }

    bool deliver(const Seal& seal) {
        --inFlight;
        return right.fromPeer(seal, 0) == FrameAction::forward;
    }

    /// Whether a frame gets through, if sent now.
    bool passes() {
        const auto verdict = left.fromPlain(64, 0);
        return verdict.action == FrameAction::forward && right.fromPeer(verdict.seal, 0) == verdict.action;
    }

    Values values;
    TimerHost host;
    core::Metrics metrics{0s};
    core::KeyLink keys;
    Encryptor left;
    Encryptor right;
    /// Lost frames too.
    std::int64_t inFlight = 0;
};

TEST(Encryptor, AddsTheShimToOneFrameInShimRate) {
    for (const int rate : {1, 32}) {
        EncryptorPair pair(encryptorValues({{"shimRate", rate}}));
        for (int i = 0; i < 96; ++i) {
            const Seal seal = pair.send();
            EXPECT_EQ(seal.frameBytes, i % rate == 0 ? 1526 : 1518);
            EXPECT_TRUE(pair.deliver(seal));
        }
        EXPECT_EQ(pair.metric("shimBytes"), 8 * 96 / rate);
        EXPECT_EQ(pair.metric("dataBitsPerKeyBit"), 96 * 1500 * 8 / 512.0);
    }
}

TEST(Encryptor, TheFirstFrameUnderANewKeyHasAShimAndFramesUnderTheOldKeyStillArrive) {
    EncryptorPair pair(encryptorValues({{"shimRate", 32}}));
    EXPECT_TRUE(pair.passes());
    const Seal old = pair.send();
    pair.runUntil(3500ms);
    const Seal fresh = pair.send();
    EXPECT_TRUE(fresh.hasShim);
    EXPECT_NE(fresh.keyFingerprint, old.keyFingerprint);
    EXPECT_TRUE(pair.deliver(old));
    EXPECT_TRUE(pair.deliver(fresh));
    EXPECT_EQ(pair.right.inboundKeys(), 2U);
    EXPECT_EQ(pair.metric("keyChanges"), 6);
    EXPECT_EQ(pair.metric("keyBitsConsumed"), 8 * 256);
    EXPECT_EQ(pair.metric("keyAgeMax"), 0.5);
}

TEST(Encryptor, ALostFrameSpoilsThoseUpToTheNextShim) {
    EncryptorPair pair(encryptorValues({{"shimRate", 32}}));
    for (int i = 0; i < 64; ++i) {
        const Seal seal = pair.send();
        if (i != 10) {
            EXPECT_EQ(pair.deliver(seal), i < 10 || i >= 32) << i;
        }
    }
    EXPECT_EQ(pair.metric("packetsOutOfSync"), 21);
}

TEST(Encryptor, ACopyOfAFrameIsDroppedAndCountedOnce) {
    EncryptorPair pair(encryptorValues());
    const Seal seal = pair.send();
    EXPECT_TRUE(pair.deliver(seal));
    EXPECT_EQ(pair.right.fromPeer(seal, 0, false), FrameAction::drop);
    const Seal overtaken = pair.send();
    EXPECT_TRUE(pair.passes());
    EXPECT_FALSE(pair.deliver(overtaken));
    EXPECT_EQ(pair.metric("packetsReplayed"), 1);
}

TEST(Encryptor, AFrameWithoutRoomForAShimIsDroppedEvenIfNoneIsDue) {
    EncryptorPair pair(encryptorValues({{"shimRate", 32}, {"maxFrameLength", 1518}}));
    EXPECT_EQ(pair.send(1510).frameBytes, 1518);
    EXPECT_EQ(pair.left.fromPlain(1511, 0).action, FrameAction::drop);
    EXPECT_EQ(pair.metric("framesTooLong"), 1);
    EXPECT_TRUE(contains(errorOf([] { EncryptorPair(encryptorValues({{"maxFrameLength", 71}})); }), "72B"));
}

TEST(Encryptor, AFullQueueDropsAFrameAndLeavesTheReceiverInStep) {
    EncryptorPair pair(encryptorValues({{"shimRate", 32}, {"queueCapacity", 2}, {"processingDelay", 0.001}}));
    EXPECT_TRUE(pair.passes());
    EXPECT_EQ(pair.left.fromPlain(64, 1).action, FrameAction::queueFull);
    pair.runUntil(2ms);
    EXPECT_EQ(pair.right.fromPeer(pair.left.fromPlain(64, 1).seal, 2), FrameAction::queueFull);
    EXPECT_TRUE(pair.passes());
    EXPECT_EQ(pair.metric("packetsDroppedInQueue"), 2);
}

TEST(Encryptor, AKeyIsUsedOnlyOnceBothEndsHaveFetchedIt) {
    EncryptorPair pair(encryptorValues(), "unlimited", keyValues({}, {{"delivery", "etsi014"}}));
    // enc_keys takes 10 ms, the key's ID 30 ms, and dec_keys 10 ms.
    pair.runUntil(49ms);
    EXPECT_FALSE(pair.passes());
    pair.runUntil(50ms);
    EXPECT_TRUE(pair.passes());
    pair.runUntil(10s);
    EXPECT_EQ(pair.metric("packetsHeldBack"), 1);
    EXPECT_NEAR(pair.metric("starvationTime"), 0.05, 1e-9);
    EXPECT_EQ(pair.metric("keyChangesPostponed"), 0);
}

TEST(Encryptor, StarvationKeepsTheKeyOrHoldsFramesBackUntilAKeyComes) {
    for (const std::string policy : {"keep", "hold"}) {
        // The first direction takes the stock of one key, and the next key comes after 10 s.
        EncryptorPair pair(encryptorValues({{"maxKeyAge", 3}}, policy), "constantRate",
                           keyValues({{"keyRate", 25.6}, {"initialStock", 256}}));
        pair.runUntil(900ms);
        EXPECT_TRUE(pair.passes());
        pair.runUntil(2900ms);
        EXPECT_EQ(pair.passes(), policy == "keep");
        pair.runUntil(3100ms);
        EXPECT_FALSE(pair.passes());
        EXPECT_EQ(pair.metric("keyChangesPostponed"), 3);
        pair.runUntil(10100ms);
        EXPECT_TRUE(pair.passes());
    }
}

TEST(Encryptor, AnIdleReceiverHoldsABoundedNumberOfKeys) {
    EncryptorPair pair(encryptorValues());
    const Seal stale = pair.send();
    pair.runUntil(1000s);
    EXPECT_EQ(pair.right.inboundKeys(), 256U);
    EXPECT_FALSE(pair.deliver(stale));
    EXPECT_TRUE(pair.passes());
}

TEST(EncryptorProperty, AFrameIsDecipheredExactlyIfNoneWasLostSinceItsShim) {
    for (std::uint32_t seed = 0; seed < 40; ++seed) {
        std::mt19937 random(seed);
        EncryptorPair pair(
            encryptorValues({{"shimRate", 1 + (random() % 40)}, {"keyInterval", 0.1}, {"maxKeyAge", 0.3}},
                            seed % 2 == 0 ? "keep" : "hold"),
            "constantRate",
            keyValues({{"keyRate", 1000 + (random() % 9000)}},
                      {{"delivery", seed % 3 == 0 ? "direct" : "etsi014"}}));
        bool intact = false;
        int deciphered = 0;
        for (int i = 1; i <= 2000; ++i) {
            pair.runUntil(i * 2ms);
            const auto [action, seal] = pair.left.fromPlain(64, random() % 1050);
            if (action != FrameAction::forward) {
                continue;
            }
            ++pair.inFlight;
            const bool lost = random() % 20 == 0;
            intact = !lost && (intact || seal.hasShim);
            if (!lost) {
                ASSERT_EQ(pair.deliver(seal), intact) << "seed " << seed << ", frame " << i;
            }
            deciphered += intact ? 1 : 0;
        }
        EXPECT_GT(deciphered, 0);
        EXPECT_EQ(pair.metric("packetsDeciphered"), deciphered);
        EXPECT_LE(pair.metric("keyAgeMax"), 0.3);
    }
}

// Frame k of a group needs itself and the k - 1 before it, so the share is the mean of (1 - p)^k.
TEST(EncryptorProperty, TheShareDecipheredUnderLossFollowsTheFormula) {
    EncryptorPair pair(encryptorValues({{"shimRate", 32}}));
    std::mt19937 random(pair.values.numbers.size());
    for (int i = 0; i < 320000; ++i) {
        pair.runUntil(i * 1us);
        const Seal seal = pair.send();
        if (random() % 100 != 0) {
            pair.deliver(seal);
        }
    }
    EXPECT_NEAR(pair.metric("decipheredRatio"), 0.99 * (1 - std::pow(0.99, 32)) / (32 * 0.01), 0.01);
}

TEST(Encryptor, PassesOverKeysThatThePeerHasLostButNotOverWrongOnes) {
    for (const auto& [fault, passes] :
         {std::pair{"keyLossProbability", true}, {"keyMismatchProbability", false}}) {
        EncryptorPair pair(encryptorValues(), "unlimited",
                           keyValues({{fault, 1}}, {{"keyFaultPeriods", "1s..1.0025s"}}));
        pair.runUntil(2500ms);
        EXPECT_EQ(pair.passes(), passes);
        EXPECT_EQ(pair.metric("keyBitsDiscarded"), passes ? 2 * 3 * 256 : 0);
        pair.runUntil(3500ms);
        EXPECT_TRUE(pair.passes());
    }
}

}  // namespace
}  // namespace rekeysim::test
