// What must hold for any parameters and any behaviour of the network. The test's number is its seed.

#include <algorithm>
#include <initializer_list>
#include <map>

#include "rrp_fixture.h"

namespace rekeysim::test {
namespace {

class AfterAStorm : public testing::TestWithParam<std::uint32_t> {
  protected:
    template <typename T = double>
    T oneOf(std::initializer_list<T> values) {
        return values.begin()[random.upTo(static_cast<std::uint32_t>(values.size() - 1))];
    }

    Scenario drawScenario() {
        Scenario scenario = rrpScenario();
        scenario.seed = GetParam();
        const char* transport = oneOf({"tcp", "udp"});
        for (Values* peer : {&scenario.alice, &scenario.bob}) {
            peer->texts["controlTransport"] = transport;
            peer->numbers["installedSas"] = oneOf({1.0, 2.0, 3.0, 4.0, 5.0, 15.0, 50.0});
            peer->numbers["maxCatchUp"] = oneOf({1.0, peer->numbers["installedSas"], 1000.0});
            peer->numbers["keyInterval"] = oneOf({0.025, 0.1, 0.7, 4.0});
            peer->numbers["advanceOnData"] = oneOf({0.0, 1.0});
            peer->numbers["installedControlSas"] = oneOf({2.0, 3.0, 8.0});
            peer->numbers["controlKeyInterval"] = oneOf({0.5, 3.0});
            peer->numbers["keepaliveTimeout"] = oneOf({0.5, 2.0, 10.0});
            peer->numbers["retryInterval"] = oneOf({0.1, 1.0});
            peer->numbers["keyFailureProbability"] = oneOf({0.0, 0.02, 0.3});
        }
        scenario.ipsec.numbers["replayWindow"] = oneOf({0.0, 64.0});
        scenario.tcp.numbers["nagleEnabled"] = oneOf({0.0, 1.0});
        scenario.keySource = oneOf({"unlimited", "constantRate"});
        const double keyRate = oneOf({3300.0, 12500.0, 1e6});  // compilers order arguments differently
        scenario.keys = constantRate(keyRate, 0, oneOf({1024.0, 1e6}));
        return scenario;
    }

    Weather drawStorm() {
        return {1ms, oneOf<Time>({0ms, 50ms, 500ms, 5s}), oneOf({0.0, 0.05, 0.3, 0.6, 1.0}),
                oneOf({0.0, 0.3})};
    }

    embedded::RandomStream random{GetParam()};
};

// A key that was installed a second time would start again at sequence number 1.
void expectNoSequenceNumberTwice(Network& network) {
    network.drops = [last = std::map<std::size_t, std::uint32_t>()](const embedded::Packet& packet) mutable {
        EXPECT_TRUE(packet.isProtected);
        EXPECT_EQ(packet.envelope.sequence, ++last[packet.envelope.keyFingerprint]);
        return false;
    };
}

void expectSamePosition(const Peer& master, const Peer& slave) {
    const auto& keys = master.signals.at("masterKey");
    ASSERT_FALSE(keys.empty());
    EXPECT_EQ(std::adjacent_find(keys.begin(), keys.end(), std::greater_equal<>()), keys.end());
    // One request may be on its way.
    const double ahead = std::floor(slave.parameters.number("installedSas") / 2);
    EXPECT_LE(slave.last("windowFirst"), keys.back());
    EXPECT_GE(slave.last("windowLast") + 1, keys.back());
    EXPECT_LE(slave.last("windowLast"), keys.back() + ahead);
    EXPECT_LE(slave.inboundSas(),
              slave.parameters.integer("installedSas") + slave.parameters.integer("installedControlSas"));
}

TEST_P(AfterAStorm, ThePeersGetBackInStepAndNoKeyIsUsedTwice) {
    TwoPeers peers(drawScenario());
    expectNoSequenceNumberTwice(peers.network);
    for (int storm = 0; storm < 4; ++storm) {
        peers.network.weather = drawStorm();
        peers.sendDataUntil(peers.now() + oneOf<Time>({1s, 4s, 12s}), 50ms);
        ASSERT_EQ(peers.metric("packetsFailedAuthentication"), 0);
    }

    peers.network.weather = {1ms};
    peers.alice.forcedDraws = peers.bob.forcedDraws = std::deque<double>(10000, 0.5);  // no more key failures
    peers.sendDataUntil(peers.now() + 40s, 500ms);
    const double resets = peers.metric("resets");
    const double controlKeyChanges = peers.metric("controlKeyChanges");
    // A window of one has no SA ahead, so data can overtake a request that Nagle's algorithm holds for a
    // round trip.
    const bool noneAhead = std::min(peers.alice.parameters.number("installedSas"),
                                    peers.bob.parameters.number("installedSas")) == 1;
    EXPECT_LE(peers.dataLostOver(4s), noneAhead ? 2 : 0);
    EXPECT_EQ(peers.metric("resets"), resets);
    EXPECT_GT(peers.metric("controlKeyChanges"), controlKeyChanges);
    EXPECT_EQ(peers.metric("packetsFailedAuthentication"), 0);
    expectSamePosition(peers.alice, peers.bob);
    expectSamePosition(peers.bob, peers.alice);
}

INSTANTIATE_TEST_SUITE_P(, AfterAStorm, testing::Range(0U, 300U));

}  // namespace
}  // namespace rekeysim::test
