#include "rekeysim/core/traffic/traffic.h"

#include <gtest/gtest.h>

#include "rekeysim/embedded/random_stream.h"
#include "support.h"

namespace rekeysim::test {
namespace {

using Times = std::vector<Time>;

/// At the full rate a datagram leaves every 10 ms.
Times sendingTimes(const char* pattern, double start, double stop, double on = 1, double off = 1,
                   double rate = 8e5) {
    const Values values({{"messageLength", 1000},
                         {"dataRate", rate},
                         {"drawPerPacket", 0},
                         {"startTime", start},
                         {"stopTime", stop},
                         {"onDuration", on},
                         {"offDuration", off}},
                        {{"pattern", pattern}});
    embedded::RandomStream random(1);
    core::TrafficPattern traffic(values, [&] { return random.uniform(); });
    Times times;
    for (Time time = traffic.first(); time != never && times.size() < 200000; time = traffic.next(time)) {
        times.push_back(time);
    }
    return times;
}

TEST(Traffic, AConstantSourceSendsFromItsStartUntilBeforeItsStop) {
    EXPECT_EQ(sendingTimes("constant", 1, 1.03), (Times{1000ms, 1010ms, 1020ms}));
    EXPECT_EQ(sendingTimes("constant", 0, -1).back(), 199999 * 10ms) << "a negative stop time means none";
}

TEST(Traffic, ARateOfZeroSendsNothing) {
    for (const char* pattern : {"constant", "poisson", "onOff"}) {
        EXPECT_EQ(sendingTimes(pattern, 0, 1, 1, 1, 0), Times{}) << pattern;
    }
}

// The tolerances are four standard deviations.
TEST(Traffic, APoissonSourceHasTheMeanRateAndExponentialGaps) {
    const Times times = sendingTimes("poisson", 0, 1000);
    const auto count = static_cast<double>(times.size());
    EXPECT_NEAR(count, 1e5, 4 * std::sqrt(1e5));
    int longGaps = 0;
    for (std::size_t i = 1; i < times.size(); ++i) {
        longGaps += times[i] - times[i - 1] > 10ms ? 1 : 0;
    }
    const double p = std::exp(-1);
    EXPECT_NEAR(longGaps / count, p, 4 * std::sqrt(p * (1 - p) / count));
}

TEST(Traffic, AnOnOffSourceIsSilentWhileOff) {
    EXPECT_EQ(sendingTimes("onOff", 0, 0.2, 0.025, 0.075), (Times{0ms, 10ms, 20ms, 105ms, 115ms}));
}

TEST(Traffic, AnOnOffSourceHasTheRateTimesItsDutyCycleHoweverShortItsPeriods) {
    for (const double on : {0.001, 0.015, 1.0}) {
        EXPECT_NEAR(static_cast<double>(sendingTimes("onOff", 0, 120, on, 3 * on).size()), 12000 / 4.0, 1)
            << on;
    }
}

Values perPacketValues(const char* pattern) {
    return {{{"messageLength", 1000},
             {"dataRate", 8e5},
             {"sendInterval", 1},
             {"drawPerPacket", 1},
             {"startTime", 0},
             {"stopTime", 400},
             {"onDuration", 1},
             {"offDuration", 1}},
            {{"pattern", pattern}}};
}

TEST(Traffic, AMixOfSizesKeepsThePayloadRate) {
    for (const auto& [pattern, share] : {std::pair("constant", 1.0), {"poisson", 1.0}, {"onOff", 0.5}}) {
        Values values = perPacketValues(pattern);
        embedded::RandomStream random(1);
        core::TrafficPattern traffic(values, [&] { return random.uniform(); });
        double bits = 0;
        for (Time time = traffic.first(); time != never; time = traffic.next(time)) {
            const int bytes = random.upTo(11) < 7 ? 64 : 1400;
            values.numbers["messageLength"] = bytes;
            ASSERT_EQ(traffic.takePayloadBytes(), bytes);
            bits += 8 * bytes;
        }
        EXPECT_NEAR(bits / 400, share * 8e5, 0.025 * 8e5) << pattern;
    }
}

TEST(Traffic, ARateThatIsReadForEachPacketMayPause) {
    Values values = perPacketValues("constant");
    core::TrafficPattern traffic(values, {});
    Times times;
    for (Time time = traffic.first(); time < 1011ms; time = traffic.next(time)) {
        values.numbers["dataRate"] = time < 1s ? 0 : 1.6e6;
        if (traffic.takePayloadBytes() > 0) {
            times.push_back(time);
        }
    }
    EXPECT_EQ(times, (Times{1000ms, 1005ms, 1010ms}));
}

TEST(Traffic, PingsFollowTheirIntervalUntilBeforeTheStop) {
    Values values = perPacketValues("");
    const core::PingPattern pings(values);
    EXPECT_EQ(pings.next(pings.first()), 1s);
    values.numbers["sendInterval"] = 200;
    EXPECT_EQ(pings.next(1s), 201s);
    EXPECT_EQ(pings.next(200s), never);
}

TEST(Traffic, AnUnknownPatternAndEmptyOnPeriodsAreRejected) {
    EXPECT_PRED2(contains, errorOf([] { sendingTimes("burst", 0, 1); }), "pattern: unknown pattern");
    EXPECT_PRED2(contains, errorOf([] { sendingTimes("onOff", 0, 1, 0, 0); }), "onDuration: a million");
}

}  // namespace
}  // namespace rekeysim::test
