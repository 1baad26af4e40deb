// Section IV of Marksteiner, Rainer and Maurhart: resets and the control channel.

#include <set>
#include <string>
#include <tuple>

#include "rrp_fixture.h"

namespace rekeysim::test {
namespace {

using Reset = RrpTest;
using Control = RrpTest;

TEST_F(Reset, TheMasterOpensWithAThreeWayHandshakeAndHoldsDataBackUntilTheAck) {
    peers().sendDataUntil(100ms, 3ms);
    EXPECT_EQ(timesOf(Type::resetRequest), Times{0ms});
    EXPECT_EQ(timesOf(Type::resetAck), Times{10ms});
    EXPECT_EQ(timesOf(Type::resetConfirm), Times{20ms});
    EXPECT_EQ(peers().metric("packetsHeldBack"), 2 * 7) << "those of 0, 3, ... 18 ms";
    EXPECT_EQ(peers().metric("resets"), 0) << "the initial reset is no fault";
}

TEST_F(Reset, ARequestIsRepeatedUntilItIsAnswered) {
    cutLink(5ms, 2500ms);
    runUntil(5s);
    EXPECT_EQ(timesOf(Type::resetRequest), (Times{0s, 1s, 2s, 3s}));
}

TEST_F(Reset, AKeyChangeRequestStandsInForALostConfirmation) {
    disturbNext(Type::resetConfirm, {});
    runUntil(3s);
    EXPECT_EQ(timesOf(Type::resetAck), Times{10ms});
}

TEST_F(Reset, KeysResumeAfterTheSlavesWindowIfThatReachesFurther) {
    scenario.bob.numbers["installedSas"] = 21;
    runUntil(415ms);
    peers().alice.forcedDraws = {0};
    runUntil(500ms);
    EXPECT_EQ(resets(), (Positions{0, 4 + 10 + 1}));
    EXPECT_EQ(masterKey(), 16);
    EXPECT_EQ(window(), Window(16, 26));
}

TEST_F(Reset, WhenBothEndsResetAtOnceTheMastersResetWins) {
    omitRequests(5, 9);
    set("keepaliveTimeout", 0.505);
    runUntil(1s);
    EXPECT_EQ(timesOf(Type::resetRequest), (Times{0ms, 925ms, 930ms}));
    EXPECT_EQ(timesOf(Type::resetAck), (Times{10ms, 935ms}));
    EXPECT_EQ(resets(), (Positions{0, 13}));
    EXPECT_EQ(peers().dataLostOver(3s), 0);
    EXPECT_EQ(peers().metric("resets"), 1);
}

TEST_F(Reset, ARequestFromBeforeAResetIsIgnored) {
    disturbNext(Type::keyChangeRequest, {340ms});
    runUntil(415ms);
    peers().alice.forcedDraws = {0};
    runUntil(500ms);
    EXPECT_EQ(timesOf(Type::keyChangeAck), (Times{230ms, 330ms}));
}

using Fault = std::tuple<std::string, std::string, std::string>;

TwoPeers::Copies copiesFor(const std::string& fault) {
    const std::map<std::string, TwoPeers::Copies> faults{
        {"Lost", {}}, {"Duplicated", {0ms, 1ms}}, {"Late", {1500ms}}, {"RepeatedLate", {0ms, 2500ms}}};
    return faults.at(fault);
}

/// The three messages of a handshake have consecutive types.
Type stepOf(Type request, const std::string& step) {
    const std::map<std::string, int> steps{{"Request", 0}, {"Ack", 1}, {"Confirm", 2}};
    return static_cast<Type>(static_cast<int>(request) + steps.at(step));
}

auto faultsOf(const std::vector<std::string>& handshakes) {
    return testing::Combine(testing::ValuesIn(handshakes), testing::Values("Request", "Ack", "Confirm"),
                            testing::Values("Lost", "Duplicated", "Late", "RepeatedLate"));
}

std::string nameOf(const testing::TestParamInfo<Fault>& info) {
    return std::get<0>(info.param) + std::get<1>(info.param) + std::get<2>(info.param);
}

struct FaultyReset : RrpTest, testing::WithParamInterface<Fault> {};

TEST_P(FaultyReset, CompletesOnceAtTheFirstUndrawnPosition) {
    const auto& [kind, step, what] = GetParam();
    Positions expected{0};
    if (kind == "Master") {
        runUntil(415ms);
        peers().alice.forcedDraws = {0};
        expected.push_back(4 + 2 + 1);
    } else if (kind == "Slave") {
        omitRequests(5, 9);
        runUntil(415ms);
        // The master changes keys until the request reaches it, a retry later if the first does not.
        const bool retried = step == "Request" && (what == "Lost" || what == "Late");
        expected.push_back((retried ? 20 : 10) + 2 + 1);
    }
    disturbNext(stepOf(Type::resetRequest, step), copiesFor(what));
    runUntil(2100ms);
    EXPECT_EQ(peers().dataLostOver(4s), 0);
    EXPECT_EQ(resets(), expected);
    EXPECT_LT(timesOf(Type::resetAck).back(), 2500ms) << "the handshake has come to rest";
}

INSTANTIATE_TEST_SUITE_P(, FaultyReset, faultsOf({"Initial", "Master", "Slave"}), nameOf);

struct FaultyControlKeyChange : RrpTest, testing::WithParamInterface<Fault> {};

TEST_P(FaultyControlKeyChange, CompletesOnceAndDisturbsNothing) {
    set("installedControlSas", 2);
    disturbNext(stepOf(Type::controlKeyRequest, std::get<1>(GetParam())), copiesFor(std::get<2>(GetParam())));
    runUntil(50ms);
    EXPECT_EQ(peers().dataLostOver(13s), 0);
    EXPECT_EQ(timesOf(Type::controlKeyConfirm).size(), 4U);
    EXPECT_EQ(resets(), Positions{0});
}

INSTANTIATE_TEST_SUITE_P(, FaultyControlKeyChange, faultsOf({""}), nameOf);

TEST_F(Control, ItsKeyChangesEveryThreeSecondsInAThreeWayHandshake) {
    runUntil(7s);
    EXPECT_EQ(timesOf(Type::controlKeyRequest), (Times{3s, 6s}));
    EXPECT_EQ(timesOf(Type::controlKeyAck), (Times{3010ms, 6010ms}));
    EXPECT_EQ(timesOf(Type::controlKeyConfirm), (Times{3020ms, 6020ms}));
    EXPECT_EQ(peers().metric("controlKeyChanges"), 2 * 2);
}

TEST_F(Control, EveryPacketIsUnderAhAndAllDataUnderEsp) {
    setText("controlTransport", "tcp");
    std::set<std::size_t> controlKeys;
    peers().network.drops = [&](const embedded::Packet& packet) {
        const bool isControl = packet.flow.protocol == core::IpProtocol::tcp;
        EXPECT_TRUE(packet.isProtected);
        EXPECT_EQ(packet.envelope.protocol, isControl ? core::IpProtocol::ah : core::IpProtocol::esp);
        if (isControl) {
            controlKeys.insert(packet.envelope.keyFingerprint);
        }
        return false;
    };
    peers().sendDataUntil(7s);
    EXPECT_EQ(controlKeys.size(), 2U * 3U);
}

TEST_F(Control, ADeadTcpConnectionIsSetUpAgainAfterTheRetryInterval) {
    setText("controlTransport", "tcp");
    runUntil(1s);
    peers().alice.killConnection();
    runUntil(1999ms);
    EXPECT_EQ(peers().alice.connectionsOpened, 1);
    runUntil(2500ms);
    EXPECT_EQ(peers().alice.connectionsOpened, 2);
    EXPECT_EQ(peers().dataLostOver(5s), 0);
}

TEST_F(Control, ANewConnectionReplacesOneWhoseEndTheSlaveMissed) {
    setText("controlTransport", "tcp");
    runUntil(1s);
    peers().network.weather.loss = 1;
    peers().alice.killConnection();
    peers().network.weather.loss = 0;
    runUntil(2500ms);
    EXPECT_EQ(peers().dataLostOver(5s), 0);
    EXPECT_EQ(peers().alice.connectionsOpened, 2);
}

TEST_F(Control, TcpDeliversTheRequestsOfACutShorterThanTheTimeoutWithoutAReset) {
    setText("controlTransport", "tcp");
    cutLink(10s, 12s);
    runUntil(16s);
    EXPECT_EQ(peers().dataLostOver(5s), 0);
    EXPECT_EQ(peers().metric("resets"), 0);
    EXPECT_EQ(peers().alice.connectionsOpened, 1);
}

TEST_F(Control, OverUdpACutShorterThanTheTimeoutEndsInASlaveReset) {
    cutLink(10s, 12s);
    runUntil(12100ms);
    EXPECT_EQ(timesOf(Type::resetRequest), (Times{0s, 12030ms}));
    EXPECT_EQ(peers().dataLostOver(5s), 0);
}

struct LongCut : RrpTest, testing::WithParamInterface<const char*> {};

TEST_P(LongCut, StopsTheDataAtTheTimeoutAndEndsInOneResetEachWay) {
    setText("controlTransport", GetParam());
    cutLink(10s, 100s);
    runUntil(111s);
    EXPECT_EQ(peers().dataLostOver(5s), 0);
    EXPECT_EQ(peers().metric("resets"), 2);
    EXPECT_NEAR(peers().metric("timeWithoutKey"), 80, 1.2);
}

INSTANTIATE_TEST_SUITE_P(, LongCut, testing::Values("tcp", "udp"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace rekeysim::test
