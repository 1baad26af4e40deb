#include "rekeysim/embedded/tcp.h"

#include <gtest/gtest.h>

#include "linux_tcp_pair.h"
#include "network.h"

namespace rekeysim::test {
namespace {

using embedded::Packet;
using Kind = embedded::Tcp::Kind;
using Times = std::vector<Time>;

struct End : core::SocketListener {
    End(embedded::Scheduler& clock, Network& network, const Values& values, core::Address address, Kind kind)
        : clock(clock), tcp(clock, values, network, kind) {
        network.attach(address, tcp);
    }

    void connected(core::SocketId id) override { socket = id; }
    void received(core::SocketId /*id*/, const Bytes& bytes) override {
        stream.insert(stream.end(), bytes.begin(), bytes.end());
    }
    void closed(core::SocketId /*id*/) override { closedAt = clock.now(); }
    void send(const Bytes& bytes) { tcp.connection(socket.value()).send(bytes); }

    embedded::Scheduler& clock;
    embedded::Tcp tcp;
    std::optional<core::SocketId> socket;
    Bytes stream;
    Time closedAt = never;
};

/// Alice calls bob at time 0, over 10 ms.
struct Call {
    explicit Call(const Values& values = tcpDefaults(), std::uint32_t seed = 1, Kind caller = Kind::reno,
                  Kind answerer = Kind::reno)
        : network(clock, metrics, seed),
          alice(clock, network, values, aliceAddress, caller),
          bob(clock, network, values, bobAddress, answerer) {
        network.drops = [this](const Packet& packet) {
            if (packet.flow.source.address != aliceAddress || (packet.payload.empty() && !packet.tcp.syn)) {
                return false;
            }
            (packet.tcp.syn ? synTimes : dataTimes).push_back(clock.now());
            return !packet.tcp.syn && dataTimes.size() == lostSegment;
        };
        bob.tcp.listen(80, bob);
    }

    void connect() {
        alice.tcp.connect(aliceAddress, {bobAddress, 80}, alice);
        clock.runUntil(1s);
    }

    embedded::Scheduler clock;
    core::Metrics metrics{0s};
    Network network;
    End alice;
    End bob;
    Times synTimes;
    Times dataTimes;
    /// Which of alice's data segments to lose, counting from 1.
    std::size_t lostSegment = 0;
};

Values tcpWith(const char* name, double value) {
    Values values = tcpDefaults();
    values.numbers.at(name) = value;
    return values;
}

TEST(Tcp, ALostSynIsRepeatedWithBackOffUntil75Seconds) {
    Call call;
    call.network.weather.loss = 1;
    call.connect();
    call.clock.runUntil(200s);
    EXPECT_EQ(call.synTimes, (Times{0s, 3s, 9s, 21s, 45s}));
    EXPECT_EQ(call.alice.closedAt, 75s);
}

TEST(Tcp, APortWithNoListenerRefuses) {
    Call call;
    call.alice.tcp.connect(aliceAddress, {bobAddress, 81}, call.alice);
    call.clock.runUntil(1s);
    EXPECT_EQ(call.alice.closedAt, 20ms);
}

TEST(Tcp, AnAbortClosesTheOtherEndAndTellsThisEndNothing) {
    Call call;
    call.connect();
    call.alice.tcp.connection(*call.alice.socket).abort();
    call.clock.runUntil(2s);
    EXPECT_EQ(call.bob.closedAt, 1010ms);
    EXPECT_EQ(call.alice.closedAt, never);
}

TEST(Tcp, TheTimeoutDoublesUpTo240SecondsAndTheTwelfthRetransmissionIsTheLast) {
    Call call;
    call.connect();
    call.network.weather.loss = 1;
    call.alice.send(Bytes(32));
    call.clock.runUntil(3000s);
    EXPECT_EQ(call.dataTimes,
              (Times{1s, 4s, 10s, 22s, 46s, 94s, 190s, 382s, 622s, 862s, 1102s, 1342s, 1582s}));
    EXPECT_EQ(call.alice.closedAt, 1822s);
}

TEST(Tcp, OnAShortPathTheTimeoutSettlesAtItsMinimum) {
    for (const Time least : {Time(1s), Time(200ms)}) {
        Call call(tcpWith("minRexmitTimeout", core::toSeconds(least)));
        call.connect();
        call.lostSegment = 100;
        for (int i = 0; i < 100; ++i) {
            call.alice.send(Bytes(32));
            call.clock.runUntil(call.clock.now() + 100ms);
        }
        call.clock.runUntil(20s);
        ASSERT_EQ(call.dataTimes.size(), 101U);
        EXPECT_EQ(call.dataTimes[100] - call.dataTimes[99], least);
    }
}

TEST(Tcp, NagleJoinsSmallWritesUntilTheAck) {
    for (const bool nagle : {true, false}) {
        Call call(tcpWith("nagleEnabled", nagle ? 1 : 0));
        call.connect();
        for (int i = 0; i < 3; ++i) {
            call.alice.send(Bytes(32));
        }
        call.clock.runUntil(2s);
        EXPECT_EQ(call.dataTimes, (nagle ? Times{1s, 1020ms} : Times{1s, 1s, 1s}));
    }
}

TEST(Tcp, SlowStartDoublesTheWindowEachRoundTrip) {
    Call call;
    call.connect();
    call.alice.send(Bytes(7 * 536));
    call.clock.runUntil(2s);
    EXPECT_EQ(call.dataTimes, (Times{1s, 1020ms, 1020ms, 1040ms, 1040ms, 1040ms, 1040ms}));
}

TEST(Tcp, ADelayedAckTakes200Milliseconds) {
    Call call(tcpWith("delayedAcksEnabled", 1));
    call.connect();
    call.alice.send(Bytes(32));
    call.alice.send(Bytes(32));
    call.clock.runUntil(2s);
    EXPECT_EQ(call.dataTimes, (Times{1s, 1220ms}));
}

TEST(Tcp, ThreeDuplicateAcksRetransmitAtOnceAndTwoDoNot) {
    for (const int following : {3, 2}) {
        Call call(tcpWith("nagleEnabled", 0));
        call.connect();
        call.lostSegment = 1;
        for (int i = 0; i <= following; ++i) {
            call.alice.send(Bytes(32));
        }
        call.clock.runUntil(10s);
        EXPECT_EQ(call.dataTimes.back(), following == 3 ? 1020ms : 4000ms);
        EXPECT_EQ(call.bob.stream.size(), 32U * (following + 1));
    }
}

// RFC 9293 section 3.10.7.4: in SYN-RECEIVED, an ACK of what was never sent is answered with a reset.
TEST(Tcp, ALateSynDoesNotReviveAConnectionThatOneEndHasClosed) {
    Call call;
    call.connect();
    call.bob.send(Bytes(32));
    call.clock.runUntil(2s);
    call.network.weather.loss = 1;
    call.bob.tcp.connection(*std::exchange(call.bob.socket, std::nullopt)).abort();
    embedded::TcpHeader syn;
    syn.syn = true;
    syn.mss = syn.window = 536;
    call.bob.tcp.take(
        embedded::tcpSegment({{aliceAddress, 1025}, {bobAddress, 80}, core::IpProtocol::tcp}, syn, {}));
    call.network.weather.loss = 0;
    call.alice.send(Bytes(32));
    call.clock.runUntil(3s);
    EXPECT_FALSE(call.bob.socket);
    EXPECT_EQ(call.alice.closedAt, 2020ms);
}

// RFC 9293 section 3.8.6.1.
TEST(Tcp, AWindowOfZeroIsProbedAfterFiveSeconds) {
    Call call(tcpWith("advertisedWindow", 536));
    call.connect();
    call.bob.send(Bytes(64));
    call.bob.send(Bytes(64));
    call.clock.runUntil(1015ms);
    // Alice's segment fills bob's buffer and frees his second write, which therefore offers no window.
    call.network.weather.delay = 1ms;
    call.alice.send(Bytes(2 * 536));
    call.clock.runUntil(60s);
    ASSERT_GE(call.dataTimes.size(), 2U);
    EXPECT_EQ(call.dataTimes[1], 1017ms + 5s);
    EXPECT_EQ(call.bob.stream.size(), 2U * 536);
}

TEST(Tcp, BothStreamsArriveIntactUnderLossDuplicationAndReordering) {
    for (std::uint32_t seed = 0; seed < 800; ++seed) {
        SCOPED_TRACE(seed);
        embedded::RandomStream random(seed);
        Values values = tcpDefaults();
        for (const char* flag : {"nagleEnabled", "delayedAcksEnabled", "increasedIWEnabled"}) {
            values.numbers[flag] = random.upTo(1);
        }
        values.numbers["advertisedWindow"] = 536 * (1 + random.upTo(13));
        values.numbers.merge(linuxTcpDefaults({{"timerTick", 0.004}}).numbers);
        // Each kind meets each. Without the other's options, LinuxTcp recovers as NewReno.
        Call call(values, seed, static_cast<Kind>(seed % 2), static_cast<Kind>(seed / 2 % 2));
        call.connect();
        call.network.weather = {10ms, 100ms * random.upTo(3), 0.05 * random.upTo(3), 0.1 * random.upTo(1)};
        Bytes sent[2];
        for (int write = 0; write < 60; ++write) {
            Bytes bytes(1 + random.upTo(1000));
            for (std::uint8_t& byte : bytes) {
                byte = static_cast<std::uint8_t>(random.upTo(255));
            }
            const std::uint32_t end = random.upTo(1);
            sent[end].insert(sent[end].end(), bytes.begin(), bytes.end());
            (end == 0 ? call.alice : call.bob).send(bytes);
            call.clock.runUntil(call.clock.now() + 1ms * random.upTo(100));
        }
        call.clock.runUntil(5000s);
        EXPECT_TRUE(call.bob.stream == sent[0]) << call.bob.stream.size() << " of " << sent[0].size();
        EXPECT_TRUE(call.alice.stream == sent[1]) << call.alice.stream.size() << " of " << sent[1].size();
    }
}

}  // namespace
}  // namespace rekeysim::test
