// The embedded engine's scheduler, expressions and link.

#include <gtest/gtest.h>

#include "rekeysim/embedded/link.h"
#include "support.h"

namespace rekeysim::test {
namespace {

using embedded::Alarm;
using embedded::Expression;
using Times = std::vector<Time>;

struct Scheduler : testing::Test {
    std::function<void()> note(char name) {
        return [this, name] { rung += name; };
    }

    embedded::Scheduler clock;
    std::string rung;
};

TEST_F(Scheduler, AlarmsRingByTimeThenPriorityThenOrderOfSetting) {
    Alarm a(clock, note('a'));
    Alarm b(clock, note('b'));
    Alarm c(clock, note('c'));
    Alarm d(clock, note('d'), Alarm::Priority::late);
    Alarm e(clock, note('e'));
    e.startAt(3s);
    d.startAt(2s);
    b.startAt(2s);
    c.startAt(2s);
    a.startAt(1s);
    clock.runUntil(2s);
    EXPECT_EQ(rung, "abcd") << "the end is included";
    clock.runUntil(5s);
    EXPECT_EQ(rung, "abcde");
    EXPECT_EQ(clock.now(), 5s);
    EXPECT_THROW(a.startAt(4s), std::logic_error);
}

TEST_F(Scheduler, OnlyTheLastDeadlineOfALivingAlarmCounts) {
    Alarm moved(clock, note('m'));
    Alarm stopped(clock, note('s'));
    moved.startAt(1s);
    moved.startAt(3s);
    stopped.startAt(1s);
    stopped.startAfter(never);
    Alarm(clock, note('d')).startAt(1s);
    clock.runUntil(2s);
    EXPECT_EQ(rung, "");
    clock.runUntil(4s);
    EXPECT_EQ(rung, "m");
}

double valueOf(const char* text) {
    embedded::RandomStream random(1);
    const auto resolver = [](const std::string& path, const std::string& name) {
        return [known = path == "net.a" && name == "x"](Time /*now*/) { return known ? 42.0 : 0.0; };
    };
    return Expression(text, resolver).evaluate(2500ms, random);
}

TEST(Expression, EvaluatesInPrefixOrder) {
    for (const auto& [text, value] :
         std::initializer_list<std::pair<const char*, double>>{{"- * 2 + 3 4 / 1 4", 13.75},
                                                               {"^ 2 10", 1024},
                                                               {"% -7 3", -1},
                                                               {"neg fabs -2", -2},
                                                               {"floor -1.5", -2},
                                                               {"ceil -1.5", -1},
                                                               {"trunc -1.5", -1},
                                                               {"sqrt 9", 3},
                                                               {"log exp 2", 2},
                                                               {"log10 1e3", 3},
                                                               {"- sin 0 cos 0", -1},
                                                               {"min 1 2", 1},
                                                               {"max 1 2", 2},
                                                               {"< 1 1", 0},
                                                               {"< 1 2", 1},
                                                               {"<= 1 1", 1},
                                                               {"<= 2 1", 0},
                                                               {"> 1 1", 0},
                                                               {"> 2 1", 1},
                                                               {">= 1 1", 1},
                                                               {">= 1 2", 0},
                                                               {"== 1 1", 1},
                                                               {"!= 1 1", 0},
                                                               {"&& 1 0", 0},
                                                               {"|| 1 0", 1},
                                                               {"&& 1 1", 1},
                                                               {"|| 0 0", 0},
                                                               {"|| 0 1", 1},
                                                               {"&& 0 bernoulli 7", 0},
                                                               {"|| 1 bernoulli 7", 1},
                                                               {"! 0", 1},
                                                               {"simTime", 2.5},
                                                               {"@net.a:x", 42},
                                                               {"? 1 5 bernoulli 7", 5},
                                                               {"? 0 bernoulli 7 6", 6}}) {
        EXPECT_DOUBLE_EQ(valueOf(text), value) << text;
    }
}

TEST(Expression, AnOperandThatIsSkippedDrawsNothing) {
    for (const char* text : {"+ && 0 bernoulli 0.5 uniform 0 1", "+ ! || 1 bernoulli 0.5 uniform 0 1",
                             "+ ? 1 0 bernoulli 0.5 uniform 0 1"}) {
        EXPECT_EQ(valueOf(text), valueOf("uniform 0 1")) << text;
    }
}

TEST(Expression, RefusesBadSyntaxAndImpossibleArguments) {
    for (const char* text : {"", "+ 1", "1 2", "1x", "gauss 1"}) {
        EXPECT_THROW(valueOf(text), std::invalid_argument) << text;
    }
    for (const char* text : {"uniform 2 1", "intuniform 2 1", "bernoulli 5", "weibull 0 1", "triang 0 2 1",
                             "truncnormal -10 1", "pareto_shifted 0 1 1"}) {
        EXPECT_THROW(valueOf(text), std::domain_error) << text;
    }
}

TEST(Expression, DistributionsHaveTheirTextbookMeansAndVariances) {
    struct Row {
        const char* text;
        double mean;
        double variance;
    };
    const double pi = std::acos(-1);
    for (const Row& row : std::initializer_list<Row>{
             {"uniform 5 25", 15, 400 / 12.0},
             {"intuniform 1 6", 3.5, 35 / 12.0},
             {"bernoulli 0.3", 0.3, 0.21},
             {"exponential 2", 2, 4},
             {"normal 3 2", 3, 4},
             {"truncnormal 0 1", std::sqrt(2 / pi), 1 - (2 / pi)},
             {"lognormal 0 0.5", std::exp(0.125), (std::exp(0.25) - 1) * std::exp(0.25)},
             {"weibull 3 2", 1.5 * std::sqrt(pi), 9 * (1 - (pi / 4))},
             {"triang 0 1 5", 2, 21 / 18.0},
             {"pareto_shifted 10 9 4", 10 - 4, 10 / 8.0}}) {
        constexpr int draws = 200000;
        const Expression expression(row.text, {});
        embedded::RandomStream random(1);
        double sum = 0;
        double squares = 0;
        for (int i = 0; i < draws; ++i) {
            const double deviation = expression.evaluate(0s, random) - row.mean;
            sum += deviation;
            squares += deviation * deviation;
        }
        EXPECT_NEAR(sum / draws, 0, 4 * std::sqrt(row.variance / draws)) << row.text;
        EXPECT_NEAR(squares / draws, row.variance, 0.04 * row.variance) << row.text;
    }
}

/// A link of 1 Mbit/s, on which each frame takes 1 ms.
struct Wire : embedded::PacketSink {
    Wire(const char* delay, const char* drop, const char* capacity = "-1", const char* drawPerPacket = "0")
        : link(clock, transit,
               with({{"datarate", "1e6"},
                     {"delay", delay},
                     {"dropProbability", drop},
                     {"meanBurstLength", "0"},
                     {"drawPerPacket", drawPerPacket}}),
               with({{"packetCapacity", capacity}})) {
        link.connect(*this);
    }

    const embedded::Module& with(std::initializer_list<std::pair<const char*, const char*>> values) {
        for (const auto& [name, text] : values) {
            module.setNumber(name, {text, {}}, true, -1, 1e9);
        }
        return module;
    }

    void send(int count) {
        for (int i = 0; i < count; ++i) {
            embedded::Packet packet;
            packet.isProtected = packet.envelope.isData = true;
            packet.envelope.bytes = 125 - 20 - 7;  // less IP and PPP
            packet.envelope.sequence = ++sent;
            metrics.packetSent(clock.now());
            link.take(std::move(packet));
        }
    }

    void take(embedded::Packet&& packet) override {
        metrics.packetDeciphered(0s, clock.now());
        arrivals.push_back(clock.now());
        order.push_back(packet.envelope.sequence);
    }

    double metric(const char* name) { return scalar(metrics, name, clock.now(), transit.inFlight(link)); }

    embedded::Scheduler clock;
    embedded::RandomStream random{1};
    embedded::Module module{{}, random, clock};
    core::Metrics metrics{0s};
    embedded::Transit transit{metrics};
    embedded::Link link;
    std::uint32_t sent = 0;
    Times arrivals;
    std::vector<std::uint32_t> order;
};

TEST(Link, AFrameArrivesAfterItsWaitItsTransmissionAndTheDelay) {
    Wire wire("0.01", "0");
    wire.send(2);
    wire.clock.runUntil(11ms);
    EXPECT_EQ(wire.metric("packetsInFlight"), 1);
    wire.send(1);
    wire.clock.runUntil(1s);
    EXPECT_EQ(wire.arrivals, (Times{11ms, 12ms, 22ms}));
}

TEST(Link, TheQueueHoldsItsCapacityBesideTheFrameBeingSentAndDropsTheTail) {
    Wire wire("0", "0", "2");
    wire.send(5);
    wire.clock.runUntil(1500us);
    wire.send(2);
    wire.clock.runUntil(1s);
    EXPECT_EQ(wire.order, (std::vector<std::uint32_t>{1, 2, 3, 6}));
    EXPECT_EQ(wire.metric("packetsDroppedInQueue"), 3);
}

TEST(Link, LossIsBinomialAndALostFrameStillTakesItsTime) {
    Wire wire("0", "0.05");
    wire.send(20000);
    wire.clock.runUntil(10s);
    EXPECT_EQ(wire.metric("packetsInFlight"), 10000);
    EXPECT_NEAR(wire.metric("packetsLostOnLink"), 500, 4 * std::sqrt(10000 * 0.05 * 0.95));
}

TEST(Link, ADelayDrawnPerPacketIsDrawnAsTheFrameLeavesAndMayReorder) {
    const char* delay = "? < simTime 0.0005 0.01 0.002";
    Wire once(delay, "0");
    Wire perPacket(delay, "0", "-1", "1");
    for (Wire* wire : {&once, &perPacket}) {
        wire->send(3);
        wire->clock.runUntil(1s);
    }
    EXPECT_EQ(once.arrivals, (Times{11ms, 12ms, 13ms}));
    EXPECT_EQ(perPacket.arrivals, (Times{4ms, 5ms, 11ms}));
    EXPECT_EQ(perPacket.order, (std::vector<std::uint32_t>{2, 3, 1}));
}

}  // namespace
}  // namespace rekeysim::test
