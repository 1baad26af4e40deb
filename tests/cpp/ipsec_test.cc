#include "rekeysim/core/ipsec/ipsec.h"

#include <gtest/gtest.h>

#include <set>

#include "rekeysim/embedded/random_stream.h"
#include "support.h"

namespace rekeysim::test {
namespace {

using core::Departure;
using core::Envelope;
using core::Flow;
using core::IpProtocol;
using core::PolicyAction;

const core::Suite& suite(const char* name) { return core::suiteParameter(Values({}, {{"s", name}}), "s"); }

// The ESP lengths are those that strongSwan's test suite expects around 148 bytes. AH adds 12 bytes and the
// tag (RFC 4302 section 2). Key sizes: RFC 4106, RFC 4309, RFC 7634 and RFC 4868.
TEST(Suite, GivesTheLengthsAndKeySizesOfTheRfcs) {
    struct Row {
        const char* name;
        int bytes;
        std::size_t keyBytes;
    };
    for (const Row& row : std::initializer_list<Row>{{"aes128gcm16", 184, 20},
                                                     {"aes256gcm16", 184, 36},
                                                     {"chacha20poly1305", 184, 36},
                                                     {"aes128ccm12", 180, 19},
                                                     {"aes256ccm12", 180, 35},
                                                     {"aes128cbc-sha256", 200, 48},
                                                     {"aes256cbc-sha256", 200, 64},
                                                     {"aes256cbc-sha384", 208, 80},
                                                     {"aes256cbc-sha512", 216, 96},
                                                     {"null-sha256", 176, 32},
                                                     {"ah-sha256", 176, 32},
                                                     {"ah-sha384", 184, 48},
                                                     {"ah-sha512", 192, 64}}) {
        EXPECT_EQ(suite(row.name).protectedBytes(148), row.bytes) << row.name;
        EXPECT_EQ(suite(row.name).keyBytes, row.keyBytes) << row.name;
    }
}

TEST(Suite, EspPadsThePayloadWithItsTwoTrailerBytesAndAhPadsNothing) {
    EXPECT_EQ(suite("aes128cbc-sha256").protectedBytes(14), 8 + 16 + 16 + 16);
    EXPECT_EQ(suite("aes128cbc-sha256").protectedBytes(15), 8 + 16 + 32 + 16);
    EXPECT_EQ(suite("aes128gcm16").protectedBytes(2), 8 + 8 + 4 + 16);
    EXPECT_EQ(suite("aes128gcm16").protectedBytes(3), 8 + 8 + 8 + 16);
    EXPECT_EQ(suite("ah-sha256").protectedBytes(3), 12 + 16 + 3);
}

TEST(Suite, AnUnknownNameIsRejected) {
    EXPECT_PRED2(contains, errorOf([] { suite("des"); }), "there is no suite \"des\"");
}

// RFC 4303 section 3.4.3, against a set of all numbers seen.
TEST(ReplayWindow, AllowsExactlyTheNewNumbersThatAreNotLeftOfTheWindow) {
    for (const std::uint32_t size : {1, 32, 63, 64, 65, 1000, 1024}) {
        for (const std::int64_t start : {0LL, 0xffffffffLL - 30000}) {
            embedded::RandomStream random(size);
            core::ReplayWindow window(size);
            std::set<std::int64_t> seen{0};
            for (int i = 0; i < 20000; ++i) {
                const std::int64_t highest = *seen.rbegin();
                const std::int64_t back = random.upTo(size + 70);
                const std::int64_t ahead = random.upTo(random.upTo(50) == 0 ? 3000 : 5);
                const std::int64_t number = std::clamp<std::int64_t>(
                    std::max(highest, start) + (random.upTo(3) == 0 ? ahead : -back), 0, 0xffffffff);
                const bool fresh = seen.count(number) == 0 && number > highest - size;
                ASSERT_EQ(window.allows(number), fresh) << number << " after " << highest << " in " << size;
                if (fresh) {
                    window.mark(number);
                    seen.insert(number);
                }
            }
        }
    }
}

TEST(ReplayWindow, ASizeOfZeroAllowsRepeats) {
    core::ReplayWindow window(0);
    window.mark(7);
    EXPECT_TRUE(window.allows(7));
}

PolicyAction actionOf(const char* rules, IpProtocol protocol = IpProtocol::udp, core::Port remotePort = 20) {
    return core::PolicyDatabase(rules, findHost)
        .match(protocol, {aliceAddress, 10}, {bobAddress, remotePort});
}

TEST(Policies, TheFirstMatchWinsAndNoMatchDiscards) {
    EXPECT_EQ(actionOf("BYPASS udp; PROTECT"), PolicyAction::bypass);
    EXPECT_EQ(actionOf("PROTECT; BYPASS udp"), PolicyAction::protect);
    EXPECT_EQ(actionOf("DISCARD udp; PROTECT"), PolicyAction::discard);
    EXPECT_EQ(actionOf("BYPASS udp; PROTECT", IpProtocol::tcp), PolicyAction::protect);
    EXPECT_EQ(actionOf("bypass ICMP;", IpProtocol::icmp), PolicyAction::bypass);
    EXPECT_EQ(actionOf("BYPASS tcp"), PolicyAction::discard);
    EXPECT_EQ(actionOf(""), PolicyAction::discard);
}

TEST(Policies, ARuleMatchesOnlyIfAllItsConditionsDo) {
    for (const char* rule :
         {"BYPASS local=alice remote=bob", "BYPASS remote=10.0.0.3/31", "BYPASS remote=9.9.9.9/0",
          "BYPASS localPort=10 remotePort=20-30", "BYPASS udp remotePort=5-20"}) {
        EXPECT_EQ(actionOf(rule), PolicyAction::bypass) << rule;
    }
    for (const char* rule :
         {"BYPASS local=bob", "BYPASS local=alice remote=10.0.0.3", "BYPASS remote=10.0.0.0/31",
          "BYPASS localPort=20", "BYPASS remotePort=21-30", "BYPASS udp remotePort=5-19"}) {
        EXPECT_EQ(actionOf(rule), PolicyAction::discard) << rule;
    }
}

TEST(Policies, AnErrorNamesTheRuleAndTheWord) {
    for (const auto& [rules, error] : std::initializer_list<std::pair<const char*, const char*>>{
             {"BYPASS tcp; ALLOW", "in rule 2, \"ALLOW\" is no action"},
             {"BYPASS tcp PROTECT", "in rule 1, \"PROTECT\" is no condition"},
             {"BYPASS remote = bob", "\"remote\" is no condition"},
             {"BYPASS remote=carol", "\"carol\" is no host"},
             {"BYPASS remote=10.0.0.256", "\"10.0.0.256\" is no host"},
             {"BYPASS remote=10.0.0", "\"10.0.0\" is no host"},
             {"BYPASS remote=10.0.0.0/33", "\"33\" is no prefix length"},
             {"BYPASS localPort=65536", "\"65536\" is no port"},
             {"BYPASS localPort=80x", "\"80x\" is no port"},
             {"BYPASS localPort=9-8", "9-8 is empty"},
             {"BYPASS udp tcp", "\"tcp\" repeats an earlier condition"}}) {
        EXPECT_PRED2(contains, errorOf([text = rules] { actionOf(text); }), error);
    }
}

constexpr Flow toBob{{aliceAddress, 10}, {bobAddress, 20}, IpProtocol::udp};
constexpr core::Spi spi = 1000;

core::Key keyOf(std::uint8_t byte) { return {0, 20, {byte}}; }

Values ipsecWith(const char* policies, double perPacket = 0, double perByte = 0, double capacity = 1000) {
    Values values = ipsecDefaults();
    values.texts.at("policies") = policies;
    values.numbers.at("perPacketCost") = perPacket;
    values.numbers.at("perByteCost") = perByte;
    values.numbers.at("processingQueueCapacity") = capacity;
    return values;
}

/// Alice and bob share one SA, under which she sends 148 bytes as 184.
struct OneSa {
    explicit OneSa(const Values& atAlice = ipsecDefaults(), const Values& atBob = ipsecDefaults())
        : alice(atAlice, findHost, recorder, metrics), bob(atBob, findHost, recorder, metrics) {
        out.installOutbound(0s, spi, keyOf(1));
        in.installInbound(spi, keyOf(1));
    }

    Departure send(Time now = 0s) { return alice.send(now, toBob, 148); }
    /// `never` if bob drops it.
    Time deliveredAt(const Envelope& envelope, Time now = 0s) {
        return bob.receiveProtected(now, toBob, envelope).value_or(never);
    }
    double metric(const char* name, std::int64_t inFlight = 0) {
        return scalar(metrics, name, 10s, inFlight);
    }

    NullRecorder recorder;
    core::Metrics metrics{0s};
    core::Ipsec alice;
    core::Ipsec bob;
    core::SecureChannel& out = alice.addDataChannel(bobAddress, suite("aes128gcm16"));
    core::SecureChannel& in = bob.addDataChannel(aliceAddress, suite("aes128gcm16"));
};

TEST(Ipsec, EachSaNumbersItsPacketsFromOne) {
    OneSa sa;
    EXPECT_EQ(sa.send().envelope.sequence, 1U);
    EXPECT_EQ(sa.send().envelope.sequence, 2U);
    sa.out.installOutbound(0s, spi + 1, keyOf(2));
    const Envelope envelope = sa.send().envelope;
    EXPECT_EQ(envelope.sequence, 1U);
    EXPECT_EQ(envelope.spi, spi + 1);
    EXPECT_EQ(envelope.bytes, 184);
}

TEST(Ipsec, APacketUnderTheSameKeyIsDecipheredOnceAndThenReplayed) {
    OneSa sa;
    const Envelope envelope = sa.send(1s).envelope;
    EXPECT_EQ(sa.deliveredAt(envelope, 3s), 3s);
    sa.metrics.packetSent(1s);  // the copy
    EXPECT_EQ(sa.deliveredAt(envelope, 4s), never);
    EXPECT_EQ(sa.metric("packetsDeciphered"), 1);
    EXPECT_EQ(sa.metric("packetsReplayed"), 1);
    EXPECT_EQ(sa.metric("latency"), 2);
    EXPECT_EQ(sa.metric("keyAge"), 1);
}

TEST(Ipsec, APacketWhoseSaIsGoneIsOutOfSync) {
    OneSa sa;
    sa.in.removeInbound(spi);
    EXPECT_EQ(sa.deliveredAt(sa.send().envelope), never);
    EXPECT_EQ(sa.metric("packetsOutOfSync"), 1);
}

// RFC 4303 section 3.4.3.
TEST(Ipsec, OtherKeyBytesFailAuthenticationAndDoNotMoveTheReplayWindow) {
    OneSa sa;
    const Envelope genuine = sa.send().envelope;
    sa.out.installOutbound(0s, spi, keyOf(2));
    Envelope other = sa.send().envelope;
    other.sequence = 1000;
    EXPECT_EQ(sa.deliveredAt(other), never);
    EXPECT_EQ(sa.deliveredAt(genuine), 0s);
    EXPECT_EQ(sa.metric("packetsFailedAuthentication"), 1);
}

TEST(Ipsec, WithoutAnSaProtectedTrafficIsHeldBack) {
    OneSa sa;
    EXPECT_EQ(sa.alice.send(0s, {{aliceAddress, 10}, {bobAddress + 1, 20}}, 148).action,
              Departure::Action::drop);
    sa.out.removeOutbound(0s);
    EXPECT_EQ(sa.send().action, Departure::Action::drop);
    EXPECT_EQ(sa.metric("packetsHeldBack"), 2);
}

TEST(Ipsec, BypassedAndDiscardedTrafficStaysOutOfThePacketLedger) {
    OneSa sa(ipsecWith("BYPASS remotePort=20; DISCARD"), ipsecWith("BYPASS localPort=20"));
    EXPECT_EQ(sa.send().action, Departure::Action::sendPlain);
    EXPECT_TRUE(sa.bob.receivePlain(0s, toBob));
    EXPECT_EQ(sa.alice.send(0s, {{aliceAddress, 10}, {bobAddress, 21}}, 148).action, Departure::Action::drop);
    EXPECT_EQ(sa.metric("packetsSent"), 0);
    EXPECT_EQ(sa.metric("packetsDiscardedByPolicy"), 1);
}

// RFC 4301 section 5.2.
TEST(Ipsec, InboundTrafficMustComeAsItsPolicySays) {
    EXPECT_FALSE(OneSa().bob.receivePlain(0s, toBob));
    OneSa sa(ipsecDefaults(), ipsecWith("BYPASS"));
    EXPECT_EQ(sa.deliveredAt(sa.send().envelope), never);
    EXPECT_EQ(sa.metric("packetsDiscardedByPolicy"), 1);
}

TEST(Ipsec, EachEndTakesItsCostPerPacketAndPerProtectedByteInTurn) {
    OneSa sa(ipsecWith("PROTECT", 1e-3, 1e-6), ipsecWith("PROTECT", 0, 2e-6));
    EXPECT_EQ(sa.send().readyAt, 1184us);
    EXPECT_EQ(sa.send(1ms).readyAt, 2 * 1184us);
    const Departure afterIdling = sa.send(1s);
    EXPECT_EQ(afterIdling.readyAt, 1s + 1184us);
    EXPECT_EQ(sa.deliveredAt(afterIdling.envelope, 2s), 2s + 368us);
    EXPECT_DOUBLE_EQ(sa.metric("latency", 2), 1.000368);
}

TEST(Ipsec, AFullProcessingQueueDropsAtEitherEnd) {
    OneSa sa(ipsecWith("PROTECT", 1e-3, 0, 2), ipsecWith("PROTECT", 1e-3, 0, 1));
    const Envelope first = sa.send().envelope;
    const Envelope second = sa.send().envelope;
    EXPECT_EQ(sa.send().action, Departure::Action::drop);
    EXPECT_EQ(sa.send(1ms).readyAt, 3ms);
    EXPECT_EQ(sa.deliveredAt(first, 5ms), 6ms);
    EXPECT_EQ(sa.deliveredAt(second, 5ms), never);
    EXPECT_EQ(sa.metric("packetsDroppedInQueue", 1), 2);
}

}  // namespace
}  // namespace rekeysim::test
