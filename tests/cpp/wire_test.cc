#include "rekeysim/core/ipsec/wire/wire.h"

#include <gtest/gtest.h>

#include <set>

#include "rekeysim/embedded/random_stream.h"
#include "support.h"

namespace rekeysim::test {
namespace {

namespace wire = core::wire;

Bytes randomBytes(embedded::RandomStream& random, std::size_t count) {
    Bytes bytes(count);
    std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<std::uint8_t>(random.upTo(255)); });
    return bytes;
}

// RFC 1071 section 3 sums these words to ddf2.
TEST(Wire, TheChecksumIsThatOfRfc1071) {
    EXPECT_EQ(wire::internetChecksum({0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7}), 0xffff - 0xddf2);
}

TEST(Wire, APacketBeyondIpv4sLengthFieldIsAnError) {
    EXPECT_EQ(wire::ipPacket({}, Bytes(65515)).size(), 65535U);
    EXPECT_PRED2(contains, errorOf([] { wire::ipPacket({}, Bytes(65516)); }), "65536 B does not fit");
}

TEST(Wire, ACaptureThatCannotBeWrittenNamesItsFile) {
    EXPECT_PRED2(contains, errorOf([] { wire::Capture("/dev/null/run.sca").open(); }), "run.keys/esp_sa");
}

struct RealSuite : testing::TestWithParam<const char*> {
    RealSuite() {
        key.size = suite.keyBytes;
        const Bytes bytes = randomBytes(random, key.size);
        std::copy(bytes.begin(), bytes.end(), key.bytes.begin());
    }

    Bytes seal(const wire::Plaintext& plaintext, std::uint32_t sequence = 1) const {
        return wire::seal({suite, key}, {aliceAddress, bobAddress}, 1000, sequence, plaintext);
    }

    embedded::RandomStream random{1};
    const core::Suite& suite = *core::findSuite(GetParam());
    core::Key key;
};

TEST_P(RealSuite, EveryPayloadComesBackAndHasTheModelsLength) {
    for (int length = 0; length < 70; ++length) {
        const wire::Plaintext plaintext{wire::ipInIp, randomBytes(random, length)};
        const Bytes packet = seal(plaintext, length + 1);
        EXPECT_EQ(static_cast<int>(packet.size()), core::ipv4HeaderBytes + suite.protectedBytes(length));
        EXPECT_TRUE(wire::unseal({suite, key}, packet) == plaintext) << length;
    }
}

// RFC 4302 section 3.3.3.1.1.1 lists the fields that routers may change. ESP covers no field of the header.
TEST_P(RealSuite, AChangeToAnyCoveredByteOrACutIsRefused) {
    const std::set<int> changeable{1, 6, 7, 8, 10, 11};
    const Bytes packet = seal({core::IpProtocol::udp, randomBytes(random, 21)});
    for (int i = 0; i < static_cast<int>(packet.size()); ++i) {
        Bytes changed = packet;
        changed[i] ^= 1U << random.upTo(7);
        const bool uncovered =
            suite.protocol == core::IpProtocol::ah ? changeable.count(i) != 0 : i < core::ipv4HeaderBytes;
        EXPECT_EQ(wire::unseal({suite, key}, changed).has_value(), uncovered) << i;
        EXPECT_FALSE(wire::unseal({suite, key}, {packet.begin(), packet.begin() + i})) << i;
    }
}

// The fingerprint is made to say the opposite each time, so only the real check can give these answers.
TEST_P(RealSuite, TheReceiverAcceptsOnlyIfEveryByteOfItsOwnKeyIsRight) {
    const core::Flow flow{{aliceAddress, 10}, {bobAddress, 20}, core::IpProtocol::udp};
    const Values real({{"realCrypto", 1}, {"capture", 0}});
    for (std::size_t wrongByte = 0; wrongByte <= key.size; ++wrongByte) {
        const bool isRight = wrongByte == key.size;
        core::Key bobsKey = key;
        if (!isRight) {
            bobsKey.bytes.at(wrongByte) ^= 0x10U;
        }
        NullRecorder recorder;
        core::Metrics metrics(0s);
        wire::Capture unused;
        core::Ipsec alice(ipsecDefaults(), findHost, recorder, metrics);
        core::Ipsec bob(ipsecDefaults(), findHost, recorder, metrics);
        alice.attachWire(real, unused);
        bob.attachWire(real, unused);
        alice.addDataChannel(bobAddress, suite).installOutbound(0s, 1000, key);
        bob.addDataChannel(aliceAddress, suite).installInbound(1000, bobsKey);

        const auto packet = [&] {
            return wire::ipPacket({aliceAddress, bobAddress}, randomBytes(random, 40));
        };
        core::Envelope envelope = alice.send(0s, flow, 40, packet).envelope;
        envelope.keyFingerprint = bobsKey.fingerprint() + (isRight ? 1 : 0);
        EXPECT_EQ(bob.receiveProtected(0s, flow, envelope).has_value(), isRight) << wrongByte;
        EXPECT_EQ(scalar(metrics, "packetsFailedAuthentication", 1s), isRight ? 0 : 1);
    }
}

INSTANTIATE_TEST_SUITE_P(Wire, RealSuite,
                         testing::Values("aes128gcm16", "aes256gcm16", "chacha20poly1305", "aes128ccm12",
                                         "aes256ccm12", "aes128cbc-sha256", "aes256cbc-sha256",
                                         "aes256cbc-sha384", "aes256cbc-sha512", "null-sha256", "ah-sha256",
                                         "ah-sha384", "ah-sha512"));

}  // namespace
}  // namespace rekeysim::test
