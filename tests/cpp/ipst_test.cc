#include <gtest/gtest.h>

#include <string>

#include "rekeysim/core/ipsec/ipsec.h"
#include "support.h"

namespace rekeysim::test {
namespace {

/// Alice sends to bob under one SA of the suite `sent`.
struct IpstPair {
    static constexpr core::Flow flow{{aliceAddress, 10}, {bobAddress, 20}, core::IpProtocol::udp};

    /// With `required`, bob has an earlier tunnel of that suite for the same traffic.
    explicit IpstPair(const char* sent, const Values& values = ipsecDefaults(),
                      const char* required = nullptr, core::Address requiredPeer = aliceAddress)
        : alice(sender(values), findHost, recorder, metrics), bob(values, findHost, recorder, metrics) {
        if (required != nullptr) {
            bob.addDataChannel(requiredPeer, *core::findSuite(required), {bobAddress, {}});
        }
        out = &alice.addDataChannel(bobAddress, *core::findSuite(sent));
        in = &bob.addDataChannel(aliceAddress, *core::findSuite(sent));
        out->installOutbound(0s, 1000, {0, 24, {1}});
        in->installInbound(1000, {0, 24, {1}});
    }

    static Values sender(Values values) {
        values.texts.at("policies") = "PROTECT";
        return values;
    }
    core::Departure send(int datagram = 100) { return alice.send(0s, flow, datagram - 20, {}, 1492); }
    bool delivers(const core::Envelope& envelope) {
        return bob.receiveProtected(0s, flow, envelope).has_value();
    }
    double metric(const char* name) { return scalar(metrics, name, 10s, 0); }

    NullRecorder recorder;
    core::Metrics metrics{0s};
    core::Ipsec alice;
    core::Ipsec bob;
    core::SecureChannel* out;
    core::SecureChannel* in;
};

// Cheng et al., section 5.1.
TEST(Ipst, WrapsTheWholeDatagramAndFragmentsAbove1436Bytes) {
    IpstPair pair("ipst-des-md5");
    const core::Envelope fits = pair.send(1436).envelope;
    EXPECT_EQ(fits.outerSource, aliceAddress);
    EXPECT_EQ(core::ipv4HeaderBytes + fits.bytes, 1492);
    EXPECT_EQ(fits.fragments, 1);
    EXPECT_EQ(pair.send(1437).envelope.fragments, 2);
    EXPECT_EQ(IpstPair("ipst-des").send(101).envelope.bytes, 12 + 8 + 101);
    EXPECT_EQ(IpstPair("ipst-md5").send(101).envelope.bytes, 12 + 101 + 16);
    EXPECT_EQ(IpstPair("ipst-none").send(101).envelope.bytes, 12 + 101);
}

TEST(Ipst, DeliversAReplayedPacketAndHasNoSequenceNumberToUseUp) {
    IpstPair pair("ipst-des-md5");
    pair.out->installOutbound(0s, 1000, {0, 24, {1}}, 0xffffffff);
    const core::Departure departure = pair.send();
    ASSERT_EQ(departure.action, core::Departure::Action::sendProtected);
    EXPECT_TRUE(pair.delivers(departure.envelope));
    EXPECT_TRUE(pair.delivers(departure.envelope));
}

TEST(Ipst, AWrongKeyNeverCountsAsDecipheredUnlessTheSuiteUsesNone) {
    for (const std::string suite : {"ipst-des-md5", "ipst-des", "ipst-md5", "ipst-none"}) {
        IpstPair pair(suite.c_str());
        pair.out->installOutbound(0s, 1000, {0, 24, {2}});
        EXPECT_EQ(pair.delivers(pair.send().envelope), suite == "ipst-none") << suite;
        EXPECT_EQ(pair.metric("packetsDeciphered"), suite == "ipst-none" ? 1 : 0) << suite;
    }
}

// Section 3.2.
TEST(Ipst, TheInputFilterAsksForTheLeastProtection) {
    const std::vector<const char*> suites{"ipst-none", "ipst-md5", "ipst-des", "ipst-des-md5"};
    for (unsigned sent = 0; sent < 4; ++sent) {
        for (unsigned required = 0; required < 4; ++required) {
            IpstPair pair(suites[sent], ipsecDefaults(), suites[required]);
            const bool enough = (sent & required) == required;
            EXPECT_EQ(pair.delivers(pair.send().envelope), enough) << sent << " for " << required;
            EXPECT_EQ(pair.metric("packetsDiscardedByPolicy"), enough ? 0 : 1);
            EXPECT_FALSE(pair.bob.receivePlain(0s, IpstPair::flow));
        }
    }
    IpstPair otherPeer("ipst-des-md5", ipsecDefaults(), "ipst-md5", bobAddress + 1);
    EXPECT_FALSE(otherPeer.delivers(otherPeer.send().envelope));
    IpstPair esp("ipst-des-md5", ipsecDefaults(), "null-sha256");
    EXPECT_FALSE(esp.delivers(esp.send().envelope));

    for (const std::string rule : {"BYPASS", "DISCARD", "PROTECT tcp"}) {
        Values values = ipsecDefaults();
        values.texts.at("policies") = rule;
        IpstPair pair("ipst-md5", values);
        EXPECT_EQ(pair.delivers(pair.send().envelope), rule == "BYPASS") << rule;
    }
}

TEST(Processor, ChargesTheCipherTheMacAndEachFragment) {
    Values values = ipsecDefaults();
    values.numbers.at("ipCost") = 1e-3;
    values.numbers.at("cipherRate") = 8e6;
    values.numbers.at("macRate") = 4e6;
    const auto microseconds = [&](const char* suite, int datagram) {
        IpstPair pair(suite, values);
        const core::Departure departure = pair.send(datagram);
        EXPECT_EQ(pair.bob.receiveProtected(0s, IpstPair::flow, departure.envelope), departure.readyAt);
        return 1e6 * core::toSeconds(departure.readyAt);
    };
    EXPECT_NEAR(microseconds("ipst-none", 1000), 1000, 1e-3);
    EXPECT_NEAR(microseconds("ipst-des", 1000), 1000 + 1000, 1e-3);
    EXPECT_NEAR(microseconds("ipst-md5", 1000), 1000 + (2 * 1012), 1e-3);
    EXPECT_NEAR(microseconds("ipst-des-md5", 1492), 2000 + 1492 + (2 * 1512), 1e-3);
    EXPECT_NEAR(microseconds("aes128gcm16", 1002), 1000 + 984, 1e-3);
    EXPECT_NEAR(microseconds("ah-sha256", 1000), 1000 + (2 * 992), 1e-3);
}

}  // namespace
}  // namespace rekeysim::test
