#include <gtest/gtest.h>

#include <cmath>

#include "linux_tcp_pair.h"

namespace rekeysim::test {
namespace {

using Ending = core::tcp::Connection::Ending;
using Delays = std::vector<Time>;

constexpr std::int64_t fullSegment = 1448;

/// The round trip is 20 ms.
class LinuxTcp : public testing::Test, protected TcpPair {
  protected:
    static double milliseconds(Time time) { return 1000 * core::toSeconds(time); }
    int window() const { return alice.connection.sender().congestionWindow(); }
    double msBetweenData(std::size_t first, std::size_t second) const {
        return milliseconds(alice.data().at(second).at - alice.data().at(first).at);
    }
};

TEST_F(LinuxTcp, ItsHeadersHaveTheLengthsOfLinuxs) {
    connect();
    write(2 * fullSegment);
    EXPECT_EQ(alice.sent[0].header.bytes(), 40);
    EXPECT_EQ(alice.sent[0].header.mss, 1460);
    EXPECT_EQ(alice.sent[0].header.windowScale, 10);
    EXPECT_EQ(alice.data()[0].header.bytes(), 32);
    EXPECT_EQ(alice.data()[0].length, fullSegment);
}

TEST(LinuxTcpSyn, IsRepeatedAsTheKernelsManualSays) {
    // ip-sysctl.rst: the last retry is at 67 s and the attempt ends at 131 s. Without linear timeouts it was
    // 63 and 127.
    const std::map<int, std::vector<long>> schedules{{4, {0, 1, 2, 3, 4, 5, 7, 11, 19, 35, 67}},
                                                     {0, {0, 1, 3, 7, 15, 31, 63}}};
    for (const auto& [linear, expected] : schedules) {
        TcpPair pair(linuxTcpDefaults({{"synLinearTimeouts", linear}}));
        pair.alice.fate = [](const TcpPair::Sent&) { return Delays{}; };
        pair.connect();
        pair.runFor(120s);
        ASSERT_EQ(pair.alice.sent.size(), expected.size());
        for (std::size_t i = 0; i < expected.size(); ++i) {
            EXPECT_GE(pair.alice.sent[i].at, 1s * expected[i]);
            EXPECT_LE(pair.alice.sent[i].at, 1125ms * expected[i]);  // a timer may be an eighth late
        }
        EXPECT_EQ(pair.alice.connection.ending(), Ending::none);
        pair.runFor(30s);
        EXPECT_EQ(pair.alice.connection.ending(), Ending::timedOut);
    }
}

TEST(LinuxTcpClock, ATimerIsNeverEarlyAndAtMostAnEighthAndATickLate) {
    core::tcp::Clock clock(4ms, aliceAddress);
    embedded::RandomStream random(1);
    for (int i = 0; i < 10'000; ++i) {
        clock.now = core::fromSeconds(100 * random.uniform());
        const Time span = clock.wholeTicks(core::fromSeconds(std::pow(10, (5 * random.uniform()) - 3)));
        ASSERT_GT(clock.expiry(span), clock.now + span);
        ASSERT_LE(clock.expiry(span), clock.now + span + std::max<Time>(4ms, span * 8 / 63));
    }
}

TEST_F(LinuxTcp, StartsWithTenSegmentsAndDoubles) {
    connect();
    write(1000 * fullSegment);
    EXPECT_EQ(alice.data().size(), 10U);
    runFor(21ms);
    EXPECT_EQ(alice.data().size(), 30U);
}

TEST_F(LinuxTcp, TheTimeoutIsTheRoundTripAnd200Ms) {
    connect();
    EXPECT_EQ(alice.connection.roundTrip().timeout(), 220ms);
}

TEST_F(LinuxTcp, ASmallSegmentWaitsOnlyForAnotherSmallOne) {
    connect();
    write(fullSegment + 10);
    EXPECT_EQ(alice.data().size(), 2U);
    write(10);
    write(10);
    EXPECT_EQ(alice.data().size(), 2U);
    runFor(21ms);
    EXPECT_EQ(alice.data().at(2).length, 20);
}

TEST_F(LinuxTcp, AnInteractiveEndDelaysItsAckBy40Ms) {
    connect();
    write(10);
    runFor(11ms);
    EXPECT_EQ(bob.sent.back().header.acknowledged, 11) << "a quick ACK";
    bob.connection.write(now, 10);
    runFor(100ms);
    write(10);
    const Time arrival = now + 10ms;
    runFor(100ms);
    EXPECT_NEAR(milliseconds(bob.sent.back().at - arrival), 40, 5);
}

TEST_F(LinuxTcp, RackResendsAfterAQuarterOfARoundTripMore) {
    connect();
    lose({1});
    write(2 * fullSegment);
    runFor(100ms);
    EXPECT_EQ(alice.data().at(2).header.sequence, 1);
    EXPECT_NEAR(msBetweenData(0, 2), 20 + 5 + 2, 1);  // Linux adds 2 ms
    EXPECT_EQ(window(), 7) << "CUBIC's beta is 0.7";
}

TEST_F(LinuxTcp, ThreeSacksAreEnoughAtOnce) {
    connect();
    lose({1});
    write(4 * fullSegment);
    runFor(100ms);
    EXPECT_EQ(msBetweenData(0, 4), 20);
    EXPECT_EQ(alice.data().size(), 5U);
}

TEST_F(LinuxTcp, ALostCopyIsFoundWithoutATimeout) {
    connect();
    lose({1, 13});  // two new segments leave before the third SACK
    write(40 * fullSegment);
    runFor(150ms);
    EXPECT_EQ(alice.data().at(12).header.sequence, 1);
    EXPECT_EQ(bob.read, 40 * fullSegment);
}

TEST_F(LinuxTcp, ALostTailIsProbedAfterTwoRoundTrips) {
    connect();
    lose({1, 2, 3});
    write(3 * fullSegment);
    runFor(100ms);
    EXPECT_EQ(alice.data().at(3).header.sequence, 1 + (2 * fullSegment));
    EXPECT_NEAR(msBetweenData(0, 3), 40 + 2, 5);
    EXPECT_EQ(bob.read, 3 * fullSegment);
}

TEST_F(LinuxTcp, AProbeCarriesWhatNagleHoldsAndACopyJoinsSmallSegments) {
    connect();
    lose({1, 2});
    write(10);
    write(20);
    runFor(1s);
    EXPECT_EQ(alice.data().at(1).header.sequence, 11);
    EXPECT_NEAR(msBetweenData(0, 1), 220 * 1.07, 220 * 0.07);
    EXPECT_EQ(alice.data().at(2).header.sequence, 1);
    EXPECT_EQ(alice.data().at(2).length, 30);
}

TEST_F(LinuxTcp, ADuplicateIsReportedFirst) {
    connect();
    alice.fate = [](const Sent&) { return Delays{10ms, 12ms}; };
    write(100);
    runFor(15ms);
    const core::tcp::Header& report = bob.sent.back().header;  // RFC 2883 section 4.1.1
    ASSERT_EQ(report.blockCount, 1);
    EXPECT_EQ(report.acknowledged, 101);
    EXPECT_EQ(report.blocks[0].start, 1U);
    EXPECT_EQ(report.blocks[0].end, 101U);
}

TEST_F(LinuxTcp, SackBlocksNameTheNewestFirst) {
    connect();
    lose({2, 4, 6});  // RFC 2018 section 7, case 3
    write(7 * fullSegment);
    runFor(11ms);
    const core::tcp::Header& report = bob.sent.back().header;
    EXPECT_EQ(report.acknowledged, 1 + fullSegment);
    ASSERT_EQ(report.blockCount, 3);
    for (int i = 0; i < 3; ++i) {
        EXPECT_EQ(report.blocks[i].start, 1 + ((6 - (2 * i)) * fullSegment));
    }
}

TEST_F(LinuxTcp, ANeedlessTimeoutIsUndone) {
    connect();
    alice.fate = [](const Sent&) { return Delays{600ms}; };
    write(10 * fullSegment);
    runFor(500ms);
    EXPECT_EQ(window(), 1);
    runFor(150ms);
    EXPECT_GE(window(), 10);
}

TEST_F(LinuxTcp, PrrSpreadsTheCutOverTheRoundTrip) {
    connect();
    write(10'000 * fullSegment);
    runFor(45ms);
    ASSERT_EQ(window(), 40);
    lose({1});
    runFor(20ms);
    const int before = window();
    const std::size_t sent = alice.data().size();
    runFor(20ms);
    // RFC 6937: in the round trip of the recovery, it sends as many as the new window holds.
    EXPECT_NEAR(static_cast<double>(alice.data().size() - sent), 0.7 * before, 3);
}

TEST(Cubic, FollowsItsCurveBackToTheWindowOfTheLoss) {
    core::tcp::Cubic cubic;
    constexpr Time roundTrip = 200ms;
    cubic.sample(0s, roundTrip, 0, 0, 0);
    int window = cubic.cut(1000);
    const double k = std::cbrt(1000 * 0.3 / 0.4);  // RFC 9438, figures 1 and 2
    int credit = 0;
    for (Time now = 0s; now < 15s; now += roundTrip / window) {
        if (++credit >= cubic.pace(now, window, 1)) {
            credit = 0;
            ++window;
        }
        ASSERT_NEAR(window, 1000 + (0.4 * std::pow(core::toSeconds(now) - k, 3)), 12);
    }
}

TEST(LinuxTcpBuffers, TheSendBufferBoundsWhatIsInFlight) {
    TcpPair pair(linuxTcpDefaults({{"maxSendBuffer", 100'000}}));
    pair.connect();
    pair.write(1'000'000'000);
    pair.runFor(1s);
    const std::int64_t before = pair.bob.read;
    pair.runFor(1s);
    EXPECT_LE(pair.bob.read - before, 50 * 100'000);
    EXPECT_GE(pair.bob.read - before, 50 * (100'000 - (2 * fullSegment)));
}

TEST_F(LinuxTcp, AClosedWindowIsProbedUntilTheReaderReturns) {
    connect();
    bob.reads = false;
    write(200'000);
    runFor(2000s);
    EXPECT_LE(bob.connection.unread(), 65535);
    EXPECT_EQ(bob.sent.back().header.window, 0);
    bob.fate = [](const Sent&) { return Delays{}; };
    bob.reads = true;
    drain(bob);  // its window update is lost
    bob.fate = alice.fate;
    runFor(140s);
    EXPECT_EQ(bob.read, 200'000);
}

TEST_F(LinuxTcp, GivesUpAfterAQuarterOfAnHour) {
    connect();
    alice.fate = [](const Sent&) { return Delays{}; };
    write(10);
    runFor(924s);
    EXPECT_EQ(alice.connection.ending(), Ending::none);
    runFor(140s);
    EXPECT_EQ(alice.connection.ending(), Ending::timedOut);
}

TEST_F(LinuxTcp, TheEndThatClosesFirstWaits) {
    connect();
    write(5000);
    alice.connection.close(now);
    runFor(50ms);
    EXPECT_TRUE(bob.connection.peerHasClosed());
    bob.connection.write(now, 70);
    bob.connection.close(now);
    runFor(1s);
    EXPECT_EQ(std::pair(alice.read, bob.read), (std::pair<std::int64_t, std::int64_t>(70, 5000)));
    EXPECT_EQ(alice.connection.ending(), Ending::closed);
    EXPECT_TRUE(bob.connection.isGone());
    EXPECT_FALSE(alice.connection.isGone());
    runFor(60s);
    EXPECT_TRUE(alice.connection.isGone());
}

TEST_F(LinuxTcp, AResetBeyondAGapIsChallengedAndThenBelieved) {
    connect();
    lose({1});
    write(10);
    alice.connection.abort(now);
    runFor(15ms);
    EXPECT_EQ(bob.connection.ending(), Ending::none);  // RFC 5961 section 3.2
    runFor(20ms);
    EXPECT_EQ(bob.connection.ending(), Ending::reset);
}

TEST(LinuxTcpStorms, BothStreamsEndWholeWithSlowReadersAndAnOrderlyClose) {
    for (std::uint32_t seed = 0; seed < 300; ++seed) {
        SCOPED_TRACE(seed);
        embedded::RandomStream random(seed);
        TcpPair pair(linuxTcpDefaults({{"nagleEnabled", random.upTo(1)},
                                       {"timerTick", 0.004},
                                       {"mss", 88 + random.upTo(1400)},
                                       {"maxReceiveBuffer", 4096 << random.upTo(8)}}));
        pair.alice.fate = pair.bob.fate = [&random, loss = 0.05 * random.upTo(3),
                                           jitter = random.upTo(2) * 40](const TcpPair::Sent&) {
            Delays delays(random.uniform() < loss ? 0 : 1 + (random.upTo(19) / 19));
            std::generate(delays.begin(), delays.end(), [&] { return 1ms * (10 + random.upTo(jitter)); });
            return delays;
        };
        pair.connect();
        while (!pair.bob.connection.hasOpened()) {
            pair.write(1);
            pair.runFor(1s);
        }
        for (int step = 0; step < 30; ++step) {
            TcpPair::End& end = random.upTo(1) == 0 ? pair.alice : pair.bob;
            end.connection.write(pair.now, 1 + random.upTo(1U << random.upTo(15)));
            end.reads = random.upTo(1) == 0;
            pair.runFor(1ms * random.upTo(300));
        }
        const std::pair written(pair.alice.connection.sender().written() - 1,
                                pair.bob.connection.sender().written() - 1);
        for (TcpPair::End* end : {&pair.alice, &pair.bob}) {
            end->reads = true;
            pair.drain(*end);
            end->connection.close(pair.now);
        }
        pair.runFor(5000s);
        ASSERT_EQ(std::pair(pair.bob.read, pair.alice.read), written);
        for (const TcpPair::End* end : {&pair.alice, &pair.bob}) {
            ASSERT_TRUE(end->connection.peerHasClosed());
            ASSERT_TRUE(end->connection.isGone());
        }
    }
}

}  // namespace
}  // namespace rekeysim::test
