#include "rekeysim/core/traffic/burst_loss.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support.h"

namespace rekeysim::test {
namespace {

core::BurstLoss chain(double burst, double gap, double seed = 0.25) {
    const Values channel({{"meanBurstLength", burst}, {"meanBurstGap", gap}, {"burstDropProbability", 0.8}});
    return {channel, [=] { return seed; }};
}

bool inBurst(core::BurstLoss& loss, Time time) { return loss.dropProbability(time, 0) > 0; }

TEST(BurstLoss, WithoutBurstsItDrawsNothingAndKeepsTheDropProbability) {
    core::BurstLoss loss(Values({{"meanBurstLength", 0}}), [] {
        ADD_FAILURE() << "a random number was drawn";
        return 0.0;
    });
    EXPECT_EQ(loss.dropProbability(0s, 0.1), 0.1);
    EXPECT_EQ(loss.dropProbability(never, 0.3), 0.3);
}

TEST(BurstLoss, MeanLossAndBurstLengthsAreThoseOfTheChain) {
    constexpr double burst = 0.05;
    constexpr double gap = 0.2;
    constexpr int samples = 4'000'000;
    auto loss = chain(burst, gap);
    double sum = 0;
    double inBursts = 0;
    double bursts = 0;
    double longBursts = 0;
    int length = 0;
    for (int i = 0; i < samples; ++i) {
        const double drop = loss.dropProbability(i * 1ms, 0.01);
        sum += drop;
        length = drop == 0.8 ? length + 1 : 0;
        inBursts += length > 0 ? 1 : 0;
        bursts += length == 1 ? 1 : 0;
        longBursts += length == 101 ? 1 : 0;
    }
    // Seen every millisecond it is a chain in discrete time, whose runs are geometric. There are 16,000.
    const double leave = gap / (burst + gap) * (1 - std::exp(-0.001 * ((1 / burst) + (1 / gap))));
    EXPECT_NEAR(sum / samples, ((gap * 0.01) + (burst * 0.8)) / (gap + burst), 0.005);
    EXPECT_NEAR(inBursts / bursts, 1 / leave, 1.5);
    EXPECT_NEAR(longBursts / bursts, std::pow(1 - leave, 100), 0.01);
}

TEST(BurstLoss, ItStartsInTheStationaryDistribution) {
    double bursts = 0;
    for (int seed = 0; seed < 10'000; ++seed) {
        auto loss = chain(1, 3, seed / 10'000.0);
        bursts += inBurst(loss, 0s) ? 1 : 0;
    }
    EXPECT_NEAR(bursts / 10'000, 0.25, 0.015);
}

TEST(BurstLoss, TheBurstsDependOnTheSeedAndNotOnThePackets) {
    auto busy = chain(0.1, 0.1);
    auto quiet = chain(0.1, 0.1);
    auto other = chain(0.1, 0.1, 0.5);
    int differences = 0;
    for (int i = 0; i < 500'000; ++i) {
        const bool state = inBurst(busy, i * 1ms);
        if (i % 500 == 0) {
            ASSERT_EQ(inBurst(quiet, i * 1ms), state);
            differences += inBurst(other, i * 1ms) != state ? 1 : 0;
        }
    }
    EXPECT_NEAR(differences, 500, 60);
}

}  // namespace
}  // namespace rekeysim::test
