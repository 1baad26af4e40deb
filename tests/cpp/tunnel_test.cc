#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <vector>

#include "rekeysim/core/crypto/spi_chain.h"
#include "rekeysim/core/ipsec/ecn.h"
#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/ipsec/reassembly.h"
#include "rekeysim/embedded/random_stream.h"
#include "support.h"

namespace rekeysim::test {
namespace {

TEST(SelectorTable, FindsWhatAScanFromTheTopFinds) {
    for (std::uint32_t seed = 0; seed < 50; ++seed) {
        embedded::RandomStream random(seed);
        const auto side = [&] {
            core::Selector::Side drawn;
            drawn.network = random.upTo(7);
            drawn.mask = random.upTo(4) == 0 ? 0 : ~core::Address{0} << random.upTo(2);
            if (random.upTo(1) == 0) {
                drawn.firstPort = static_cast<core::Port>(random.upTo(3));
                drawn.lastPort = static_cast<core::Port>(drawn.firstPort + random.upTo(1));
            }
            return drawn;
        };
        const auto end = [&] {
            return core::Endpoint{random.upTo(7), static_cast<core::Port>(random.upTo(4))};
        };
        std::vector<core::Selector> list(seed + 1);
        core::SelectorTable<std::size_t> table;
        for (core::Selector& selector : list) {
            selector = {random.upTo(2) == 0 ? std::optional(core::IpProtocol::tcp) : std::nullopt, side(),
                        side()};
            table.append(selector, table.size());
        }
        for (int packet = 0; packet < 200; ++packet) {
            const core::Flow flow{end(), end(),
                                  packet % 2 == 0 ? core::IpProtocol::tcp : core::IpProtocol::udp};
            const auto first = std::find_if(list.begin(), list.end(), [&](const core::Selector& selector) {
                return selector.matches(flow.protocol, flow.source, flow.destination);
            });
            ASSERT_EQ(table.match(flow.protocol, flow.source, flow.destination, list.size()),
                      first - list.begin());
        }
    }
}

class Tunnel : public testing::Test {
  protected:
    /// Gives both ends an SA for traffic from alice's side.
    void add(const char* atAlice, const char* atBob, core::Spi spi) {
        const core::Suite& gcm = *core::findSuite("aes128gcm16");
        const core::Key key{0, gcm.keyBytes, {}};
        alice.addDataChannel(bobAddress, gcm, {aliceAddress, core::readSelector(atAlice, findHost)})
            .installOutbound(0s, spi, key);
        bob.addDataChannel(aliceAddress, gcm, {bobAddress, core::readSelector(atBob, findHost)})
            .installInbound(spi, key);
    }

    static core::Flow from(core::Address host) { return {{0xc0a80000 + host, 1025}, {0xc0a80101, 5000}}; }

    NullRecorder recorder;
    core::Metrics metrics{0s};
    core::Ipsec alice{ipsecDefaults(), findHost, recorder, metrics};
    core::Ipsec bob{ipsecDefaults(), findHost, recorder, metrics};
};

TEST_F(Tunnel, WrapsTheWholePacketBetweenTheGatewaysAddresses) {
    add("", "", 300);
    const core::Envelope envelope = alice.send(0s, from(1), 148 - core::ipv4HeaderBytes).envelope;
    EXPECT_EQ(envelope.bytes, 184);  // 8 + 8 + (148 + 2, rounded up to 4) + 16
    EXPECT_EQ(envelope.outerSource, aliceAddress);
    EXPECT_EQ(envelope.outerDestination, bobAddress);
    EXPECT_TRUE(bob.receiveProtected(0s, from(1), envelope));
}

TEST_F(Tunnel, EachFlowTakesItsOwnAndTheRestIsHeldBack) {
    add("local=192.168.0.1", "remote=192.168.0.1", 301);
    add("local=192.168.0.2", "remote=192.168.0.2", 302);
    EXPECT_EQ(alice.send(0s, from(2), 100).envelope.spi, 302U);
    EXPECT_EQ(alice.send(0s, from(1), 100).envelope.spi, 301U);
    EXPECT_EQ(alice.send(0s, from(3), 100).action, core::Departure::Action::drop);
}

TEST_F(Tunnel, TheReceiverDiscardsAFlowThatCameThroughAnotherTunnel) {
    add("", "remote=192.168.0.1", 301);
    add("", "remote=192.168.0.2", 302);
    EXPECT_FALSE(bob.receiveProtected(0s, from(2), alice.send(0s, from(2), 100).envelope));
    EXPECT_EQ(scalar(metrics, "packetsDiscardedByPolicy", 1s), 1);
}

TEST(LaterFragments, AreProtectedIfAnyPortCouldMakeThemSo) {
    const auto action = [](const char* rules) {
        return core::PolicyDatabase(rules, findHost)
            .match(core::IpProtocol::udp, {aliceAddress, 0}, {bobAddress, 0}, true);
    };
    EXPECT_EQ(action("PROTECT udp remotePort=7000; BYPASS"), core::PolicyAction::protect);
    EXPECT_EQ(action("BYPASS udp remotePort=0-1023; PROTECT"), core::PolicyAction::protect);
    EXPECT_EQ(action("PROTECT tcp remotePort=7000; BYPASS udp"), core::PolicyAction::bypass);
}

TEST_F(Tunnel, ALaterFragmentTakesATunnelThatNamesAPort) {
    add("remotePort=7000", "localPort=7000", 301);
    const core::Flow fragment{{1, 0}, {2, 0}, core::IpProtocol::udp, true};
    EXPECT_TRUE(bob.receiveProtected(0s, fragment, alice.send(0s, fragment, 100).envelope));
}

TEST(FlatIndex, HoldsWhatAMapHolds) {
    embedded::RandomStream random(1);
    core::FlatIndex index;
    std::map<std::uint64_t, std::uint32_t> map;
    for (std::uint32_t step = 0; step < 100000; ++step) {
        const std::uint64_t key = random.upTo(step < 50000 ? 12 : 500);
        const auto held = map.find(key);
        ASSERT_EQ(index.find(key), held == map.end() ? core::FlatIndex::none : held->second);
        if (held == map.end()) {
            index.insert(key, map[key] = step);
        } else {
            ASSERT_EQ(index.erase(key), map.extract(held).mapped());
        }
        ASSERT_EQ(index.size(), map.size());
    }
}

TEST(SpiSpace, TunnelsBetweenTwoHostsShareNoSpi) {
    for (const core::Spi count : {1U, 3U, 1000U, 4096U}) {
        std::uint64_t firstFree = 0;
        for (core::Spi index = 0; index < count; ++index) {
            const auto part = core::dataSpis.part(index, count);
            ASSERT_GE(part.base, firstFree);
            firstFree = std::uint64_t{part.base | part.mask} + 1;
        }
        EXPECT_LE(firstFree, core::controlSpis.base);
    }
}

TEST(Reassembly, APacketIsWholeWithItsLastFragmentUnlessThatComesTooLate) {
    core::Reassembly packets;
    EXPECT_FALSE(packets.completes(0s, aliceAddress, 1, 480, 1000));
    EXPECT_FALSE(packets.completes(0s, bobAddress, 1, 520, 1000));
    EXPECT_FALSE(packets.completes(0s, aliceAddress, 2, 520, 1000));
    EXPECT_TRUE(packets.completes(60s, aliceAddress, 1, 520, 1000));
    EXPECT_FALSE(packets.completes(61s, aliceAddress, 2, 480, 1000));
}

TEST(Reassembly, ACongestionMarkOnAnyFragmentHoldsForThePacket) {
    for (const int marked : {0, 1, 2, -1}) {
        core::Reassembly packets;
        bool congested = false;
        for (int part = 0; part < 3; ++part) {
            congested = part == marked;
            EXPECT_EQ(packets.completes(0s, aliceAddress, 1, 100, 300, congested), part == 2);
        }
        EXPECT_EQ(congested, marked >= 0);
    }
}

TEST(Ecn, LeavesATunnelAsInFigure4OfRfc6040) {
    using core::Ecn;
    const Ecn order[] = {Ecn::notEct, Ecn::ect0, Ecn::ect1, Ecn::congestion};
    const std::optional<Ecn> figure[4][4] = {
        {Ecn::notEct, Ecn::notEct, Ecn::notEct, std::nullopt},
        {Ecn::ect0, Ecn::ect0, Ecn::ect1, Ecn::congestion},
        {Ecn::ect1, Ecn::ect1, Ecn::ect1, Ecn::congestion},
        {Ecn::congestion, Ecn::congestion, Ecn::congestion, Ecn::congestion}};
    for (int inner = 0; inner < 4; ++inner) {
        for (int outer = 0; outer < 4; ++outer) {
            EXPECT_EQ(core::ecnAfterTunnel(order[inner], order[outer]), figure[inner][outer]);
        }
    }
}

/// Alice's IPsec, for packets that forbid fragments.
struct Unfragmented {
    Unfragmented(const char* suite, bool tunnel, bool copies)
        : ipsec(settings(copies), findHost, recorder, metrics),
          channel(
              ipsec.addDataChannel(bobAddress, *core::findSuite(suite), {tunnel ? aliceAddress : 0, {}})) {
        channel.installOutbound(0s, 256, core::Key{});
    }
    static Values settings(bool copies) {
        Values values = ipsecDefaults();
        values.numbers["copyDontFragment"] = copies ? 1 : 0;
        return values;
    }
    std::optional<int> refuses(int ipBytes, int mtu, Time now = 0s) {
        return ipsec.refuseTooBig(now, flow, ipBytes - 20, mtu);
    }
    int onWire(int ipBytes) { return 20 + ipsec.send(0s, flow, ipBytes - 20).envelope.bytes; }

    core::Flow flow{{aliceAddress, 1}, {bobAddress, 2}, core::IpProtocol::udp};
    NullRecorder recorder;
    core::Metrics metrics{0s};
    core::Ipsec ipsec;
    core::SecureChannel& channel;
};

TEST(PathMtu, TheSourceHearsOfTheLongestPacketThatFitsOnceProtected) {
    for (const char* suite : {"aes256ccm12", "aes256cbc-sha384", "ah-sha256", "ipst-des-md5"}) {
        for (int mtu = 560; mtu < 600; ++mtu) {
            Unfragmented alice(suite, mtu % 3 == 0, true);
            const int longest = alice.refuses(mtu, mtu).value_or(0);
            EXPECT_LE(alice.onWire(longest), mtu);
            EXPECT_GT(alice.onWire(longest + 1), mtu);
            EXPECT_EQ(alice.refuses(longest, mtu), std::nullopt);
            EXPECT_EQ(alice.refuses(longest + 1, mtu), longest);
        }
    }
}

TEST(PathMtu, ATunnelThatClearsTheBitRefusesNothing) {
    EXPECT_EQ(Unfragmented("aes256ccm12", true, false).refuses(1500, 1500), std::nullopt);
}

// ESP adds 28 bytes, and a trailer of 2.
TEST(PathMtu, ARoutersReportOnlyLowersItAndHoldsForTenMinutes) {
    Unfragmented alice("aes256ccm12", false, false);
    alice.ipsec.notePathMtu(0s, bobAddress, 1000);
    alice.ipsec.notePathMtu(1s, bobAddress, 1200);
    alice.ipsec.notePathMtu(1s, serverAddress, 600);
    EXPECT_EQ(alice.refuses(1500, 1500, 599s), 970);
    EXPECT_EQ(alice.refuses(1500, 1500, 600s), 1470);
}

TEST(PathMtu, ARefusedPacketStandsBesideTheLedgerAndIsNoLossFromRekeying) {
    Unfragmented alice("aes256ccm12", false, false);
    alice.refuses(1500, 1500);
    EXPECT_EQ(scalar(alice.metrics, "packetsTooBig", 1s), 1);
    for (const char* name : {"packetsSent", "packetsLostOnLink", "decipheredRatio", "rekeyingLossRatio"}) {
        EXPECT_EQ(scalar(alice.metrics, name, 1s), 0) << name;
    }
}

}  // namespace
}  // namespace rekeysim::test
