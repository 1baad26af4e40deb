// What must hold for any parameters and any behaviour of the network. The test's number is its seed.

#include <initializer_list>

#include "ipseq_fixture.h"
#include "rekeysim/core/protocols/ipseq/message.h"

namespace rekeysim::test {
namespace {

class IpseqAfterAStorm : public testing::TestWithParam<std::uint32_t> {
  protected:
    template <typename T = double>
    T oneOf(std::initializer_list<T> values) {
        return values.begin()[random.upTo(static_cast<std::uint32_t>(values.size() - 1))];
    }

    Scenario drawScenario() {
        Scenario scenario = ipseqScenario();
        scenario.seed = GetParam();
        for (Values* peer : {&scenario.alice, &scenario.bob}) {
            peer->numbers["allowFallback"] = 0;
            peer->numbers["fixedKeyReuse"] = oneOf({0.0, 10.0, 30.0});
            peer->numbers["keyQueueLength"] = oneOf({1.0, 3.0, 16.0});
            peer->numbers["keyBufferSize"] = oneOf({1.0, 32.0});
            peer->numbers["qkiDelay"] = oneOf({0.0, 0.004});
            peer->numbers["qkiTimeout"] = oneOf({0.5, 3.0});
            peer->numbers["keyInterval"] = oneOf({5.0, 3600.0});
            peer->numbers["maxKeyAge"] = oneOf({0.5, 60.0});
            peer->numbers["retransmitTimeout"] = 0.3;
            peer->numbers["retransmitTries"] = 3;
            peer->numbers["dpdInterval"] = 2;
            peer->texts["starvationPolicy"] = oneOf({"keep", "hold"});
        }
        scenario.bob.numbers["restartAt"] = oneOf({-1.0, -1.0, 7.0});
        scenario.ipsec.numbers["replayWindow"] = oneOf({0.0, 64.0});
        scenario.tcp.numbers["nagleEnabled"] = oneOf({0.0, 1.0});
        scenario.keySource = oneOf({"unlimited", "constantRate"});
        scenario.keys = constantRate(12800, 0, oneOf({1024.0, 1e6}));
        scenario.keys.texts["outages"] = oneOf({"", "3s..12s"});
        scenario.keys.numbers["arrivalSkew"] = oneOf({0.0, 0.02});
        return scenario;
    }

    embedded::RandomStream random{GetParam()};
};

TEST_P(IpseqAfterAStorm, NoKeyWasWrongNoNonceCameTwiceAndTheTunnelWorks) {
    TwoPeers peers(drawScenario());
    peers.network.drops = [watch = NonceWatch()](const embedded::Packet& packet) mutable {
        watch(packet);
        return false;
    };
    // The QKIs' own messages are lost and repeated too, which TCP would otherwise hide.
    peers.intercept = [&](const Peer& /*sender*/, const Bytes& message) {
        if (message.size() != core::ipseq::Message::wireBytes || random.uniform() > 0.05) {
            return TwoPeers::Copies{0s};
        }
        return oneOf<TwoPeers::Copies>({{}, {0s, 0s}});
    };
    for (Time end = 4s; end <= 20s; end += 4s) {
        peers.network.weather = {5ms, oneOf<Time>({0ms, 50ms, 500ms}), oneOf({0.0, 0.05, 0.3, 1.0}),
                                 oneOf({0.0, 0.3})};
        peers.sendDataUntil(end, 20ms);
    }
    peers.network.weather = {};
    peers.intercept = nullptr;
    peers.sendDataUntil(50s, 20ms);

    const int before = peers.alice.dataReceived + peers.bob.dataReceived;
    const int sent = 2 * peers.sendDataUntil(60s, 20ms);
    EXPECT_GE(peers.alice.dataReceived + peers.bob.dataReceived - before, 0.98 * sent);
    EXPECT_EQ(peers.metric("packetsFailedAuthentication"), 0);
    EXPECT_EQ(peers.metric("downgrades"), 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, IpseqAfterAStorm, testing::Range(1U, 61U));

}  // namespace
}  // namespace rekeysim::test
