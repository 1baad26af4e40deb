#include <gtest/gtest.h>

#include <cmath>

#include "key_fixture.h"
#include "rekeysim/core/keys/bb84.h"
#include "rekeysim/embedded/random_stream.h"

namespace rekeysim::test {
namespace {

double rateOfSource(const char* source, const Values& values, Time now = 0s) {
    return TestLink(source, values).rateAt(now);
}

TEST(Outages, StopTheKeyAndMayOverlapInAnyOrder) {
    TestLink link("constantRate", keyValues({}, {{"outages", "3s..6s, 1500ms .. 4s; 0.125min.."}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 9), (Milliseconds{1000, 6500, 7500}));
    EXPECT_EQ(link.rateAt(2s), 0);
    EXPECT_EQ(link.rateAt(6s), 256);
    EXPECT_EQ(link.bits("Generated", 100s), 3 * 256);
}

TEST(Outages, AnUnlimitedSourceGivesNothingUntilOneEnds) {
    TestLink link("unlimited", keyValues({}, {{"outages", "1s..5s"}}));
    EXPECT_FALSE(link.master.take(1s));
    EXPECT_EQ(link.bits("Generated", 4s), 0);
    EXPECT_EQ(link.rateAt(4s), 0);
    EXPECT_EQ(millisecondsOfKeys(link.master, 2, 4s), (Milliseconds{5000, 5000}));
    EXPECT_TRUE(std::isinf(link.rateAt(5s)));
}

TEST(Blocks, ComeWholeAndLaterAtTheSecondEnd) {
    TestLink link("constantRate", keyValues({{"inBlocks", 1}, {"blockSize", 640}, {"arrivalSkew", 0.25}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 6), (Milliseconds{2500, 2500, 5000, 5000, 5000, 7500}));
    EXPECT_EQ(millisecondsOfKeys(link.slave, 6), (Milliseconds{2750, 2750, 5250, 5250, 5250, 7750}));
    EXPECT_EQ(link.bits("Generated", 9s), 3 * 640);
}

TEST(Blocks, TheLateEndIsAPeerNotARole) {
    TestLink link("constantRate", keyValues({{"arrivalSkew", 0.25}}));
    Reader bob(link.keys, link.metrics, {bobAddress, aliceAddress, 0, "data"}, core::Role::master, 32);
    EXPECT_EQ(millisecondsOfKeys(bob, 1), Milliseconds{1250});
}

TEST(Blocks, JitterIsUniformAndIndependentAtTheTwoEnds) {
    constexpr std::size_t count = 4000;
    TestLink link("constantRate", keyValues({{"inBlocks", 1}, {"blockSize", 256}, {"blockJitter", 0.6}}));
    const auto first = millisecondsOfKeys(link.master, count);
    const auto second = millisecondsOfKeys(link.slave, count);
    double meanDelay = 0;
    double meanGap = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const double delay = first[i] - (1000.0 * static_cast<double>(i + 1));
        ASSERT_TRUE(delay >= 0 && delay <= 600);
        meanDelay += delay / count;
        meanGap += std::fabs(first[i] - second[i]) / count;
    }
    EXPECT_NEAR(meanDelay, 600 / 2.0, 10);
    EXPECT_NEAR(meanGap, 600 / 3.0, 10);
}

TEST(MeasuredRates, PassThroughThePointsAndAreGeometricBetweenThem) {
    const auto at = [](double km) {
        return rateOfSource("measured", keyValues({{"distance", km}, {"extrapolate", 1}}));
    };
    EXPECT_EQ(at(0), 12500);
    EXPECT_EQ(at(25), 3300);
    EXPECT_EQ(at(50), 550);
    EXPECT_NEAR(at(37.5), std::sqrt(3300.0 * 550), 1e-9);
    EXPECT_NEAR(at(75), 550.0 * 550 / 3300, 1e-9);
}

TEST(Bb84, ReachesThePublishedDistances) {
    for (const auto& [decoys, km] : {std::pair("infinite", 142.05), std::pair("vacuumWeak", 140.55)}) {
        const core::Bb84 bb84(keyValues({}, {{"decoys", decoys}}));
        EXPECT_GT(bb84.over(km - 0.1, 0).secretBitsPerPulse, 0) << decoys;
        EXPECT_EQ(bb84.over(km + 0.1, 0).secretBitsPerPulse, 0) << decoys;
    }
}

TEST(Bb84, WithPerfectDevicesEverySiftedSinglePhotonIsSecret) {
    const core::Bb84 bb84(keyValues({{"detectorError", 0}, {"backgroundYield", 0}, {"attenuation", 0.2}},
                                    {{"decoys", "infinite"}}));
    EXPECT_NEAR(bb84.over(50, 0).secretBitsPerPulse, 0.5 * 0.0045 * 0.48 * std::exp(-0.48), 1e-15);
    EXPECT_DOUBLE_EQ(bb84.over(50, 1).qber, 0.25);
}

TEST(Bb84, OneDecoyNeverBeatsManyAndNeitherBeatsThePlobBound) {
    embedded::RandomStream random(1);
    const auto between = [&](double low, double high) {
        return low * std::pow(high / low, random.uniform());
    };
    int withKey = 0;
    for (int i = 0; i < 20000; ++i) {
        const double mu = between(0.01, 1);
        Values values = keyValues({{"signalIntensity", mu},
                                   {"decoyIntensity", mu * between(0.01, 0.99)},
                                   {"receiverEfficiency", between(0.01, 1)},
                                   {"detectorError", between(1e-4, 0.2)},
                                   {"backgroundYield", between(1e-10, 0.01)},
                                   {"siftingFactor", 1},
                                   {"errorCorrectionFactor", 1},
                                   {"maxQber", 0.5}});
        const double km = between(0.1, 1000);
        const double weak = core::Bb84(values).over(km, 0).secretBitsPerPulse;
        values.texts["decoys"] = "infinite";
        const double many = core::Bb84(values).over(km, 0).secretBitsPerPulse;
        ASSERT_LE(weak, many * (1 + 1e-9));
        ASSERT_LE(many, -std::log1p(-std::pow(10, -0.021 * km)) / std::log(2));
        withKey += weak > 0 ? 1 : 0;
    }
    EXPECT_GT(withKey, 5000);
}

TEST(Bb84, AnEavesdropperLowersTheRateAndTheCutOffStopsIt) {
    Values values = keyValues({{"interceptedShare", 0.04}}, {{"eavesdropping", "10s..20s"}});
    EXPECT_NEAR(core::Bb84(values).over(0, 0.04).qber, (0.033 * 0.99) + (0.967 * 0.01), 1e-4);
    const double undisturbed = rateOfSource("bb84", values, 9s);
    EXPECT_GT(rateOfSource("bb84", values, 10s), 0);
    EXPECT_LT(rateOfSource("bb84", values, 10s), undisturbed);
    values.numbers["maxQber"] = 0.04;
    EXPECT_EQ(rateOfSource("bb84", values, 10s), 0);
    EXPECT_EQ(rateOfSource("bb84", values, 20s), undisturbed);
}

TEST(Relays, TheSlowestHopSetsTheRateAndEveryHopPays) {
    TestLink link("relayChain", keyValues({}, {{"hopRates", "1.024kbps; 128bps\r\n256bps\n"}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 3), (Milliseconds{2000, 4000, 6000}));
    EXPECT_FALSE(link.master.take(6s));
    EXPECT_EQ(link.rateAt(0s), 128);
    EXPECT_EQ(link.bits("Generated", 7s), 7 * (1024 + 128 + 256));
    EXPECT_EQ(link.bits("Consumed", 7s), 3 * 3 * 256);
    EXPECT_DOUBLE_EQ(scalar(link.metrics, "epsilon", 7s), 3 * 1e-10);  // one block begun at each hop
}

TEST(Relays, AFastHopBridgesItsOutageFromItsOwnStore) {
    TestLink link("relayChain",
                  keyValues({{"disturbedHop", 1}}, {{"hopRates", "768bps, 256bps"}, {"outages", "1s..10s"}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 4), (Milliseconds{1000, 2000, 3000, 10333.333}));
}

TEST(Relays, TheLongestPieceOfFibreIsTheSlowestHop) {
    EXPECT_EQ(rateOfSource("measured", keyValues({{"distance", 85}}, {{"relayPositions", "25km, 75000m"}})),
              550);
}

TEST(KeySources, RefuseWhatTheyCannotHonour) {
    const auto expect = [](const char* source, const Values& values, const char* message) {
        EXPECT_PRED2(contains, errorOf([&] { core::makeKeySource(source, values); }), message);
    };
    expect("unlimited", keyValues({}, {{"outages", "10s-20s"}}), "outages: \"10s-20s\" is not a period");
    expect("unlimited", keyValues({}, {{"outages", "10..20s"}}), "\"10\" is not a time");
    expect("unlimited", keyValues({}, {{"outages", "nans..2s"}}), "is not a time");
    expect("unlimited", keyValues({}, {{"outages", "20s..10s"}}), "ends before it starts");
    expect("unlimited", keyValues({{"q3pMessageCost", 1}}, {{"store", "q3p"}}), "q3pThreshold: ");
    expect("constantRate", keyValues({{"inBlocks", 1}, {"blockSize", 2e6}}), "blockSize: ");
    expect("constantRate", keyValues({{"blockJitter", 1}}), "inBlocks = true");
    expect("constantRate", keyValues({{"inBlocks", 1}, {"blockSize", 1}, {"blockJitter", 9}}), "1000 blocks");
    expect("constantRate", keyValues({{"disturbedHop", 2}}), "disturbedHop: ");
    expect("measured", keyValues({{"distance", 51}}), "distance: a hop of 51 km lies outside");
    expect("measured", keyValues({}, {{"points", "0km: 1bps"}}), "fewer than two");
    expect("measured", keyValues({}, {{"points", "0km: 1bps, 0km: 2bps"}}), "out of order");
    expect("measured", keyValues({}, {{"points", "0km: 1bps, 9km: 0bps"}}), "above zero");
    expect("measured", keyValues({{"distance", 9}}, {{"relayPositions", "9km"}}), "out of place");
    expect("bb84", keyValues({{"decoyIntensity", 0.48}}), "decoyIntensity: ");
    expect("unlimited", keyValues({}, {{"outages", "0s...20s"}}), "is not a period");
    expect("relayChain", keyValues({}, {{"hopRates", ""}}), "1 to 100 hops");
    expect("relayChain", keyValues({}, {{"hopRates", "12,500bps"}}), "\"12\" is not a key rate");
}

}  // namespace
}  // namespace rekeysim::test
