// Section IV of Marksteiner, Rainer and Maurhart: key changes on the data channel.

#include "rrp_fixture.h"

namespace rekeysim::test {
namespace {

using KeyChange = RrpTest;

TEST(RrpMessage, HasThirtyTwoBytesInNetworkOrder) {
    Bytes wire{4, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0xfd, 0xfe, 0xff, 0x10};
    wire.resize(32);
    EXPECT_EQ((Message{Type::resetRequest, 0x01020304, 0x05060708090a0b0c, 0xfdfeff10}.encode()), wire);
    EXPECT_EQ(Message::decode(wire.data()).encode(), wire);
}

TEST_F(KeyChange, TheWindowStartsWithTheCurrentSaAndThoseAhead) {
    runUntil(50ms);
    EXPECT_EQ(masterKey(), 1);
    EXPECT_EQ(window(), Window(1, 3));
}

TEST_F(KeyChange, AnOddWindowHasAsManySasAheadAsBehind) {
    runUntil(950ms);
    EXPECT_EQ(masterKey(), 10);
    EXPECT_EQ(window(), Window(8, 12));
    EXPECT_EQ(peers().bob.inboundSas(), 5U + 2U) << "and the first two control SAs";
}

TEST_F(KeyChange, AnEvenWindowHasOneSaMoreAheadThanBehind) {
    set("installedSas", 6);
    runUntil(950ms);
    EXPECT_EQ(window(), Window(8, 13));
}

TEST_F(KeyChange, AWindowOfOneHoldsTheCurrentSaAlone) {
    set("installedSas", 1);
    runUntil(950ms);
    EXPECT_EQ(window(), Window(10, 10));
    EXPECT_EQ(peers().dataLostOver(1s), 0);
}

TEST_F(KeyChange, FiftyInstalledSasMeanTwentyFiveKeysInTheMastersQueue) {
    set("installedSas", 50);
    runUntil(950ms);
    EXPECT_EQ(peers().metric("keyBitsStored"), 2 * ((25 * 280) + 256)) << "and one control key, each way";
    EXPECT_EQ(peers().metric("keyBitsConsumed"), 2 * (((1 + 10) * 280) + (2 * 256))) << "with the SPI seeds";
}

TEST_F(KeyChange, EachPeriodBringsARequestAndItsAcknowledgement) {
    runUntil(350ms);
    EXPECT_EQ(timesOf(Type::keyChangeRequest), (Times{120ms, 220ms, 320ms}));
    EXPECT_EQ(timesOf(Type::keyChangeAck), (Times{130ms, 230ms, 330ms}));
    EXPECT_EQ(peers().metric("keyChanges"), 2 * 3);
    EXPECT_EQ(peers().metric("timeWithoutKey"), 0.02);
    EXPECT_EQ(peers().metric("controlBytes"), 2 * (3 + 6) * (20 + 28 + 8 + 32)) << "IP, AH, UDP, message";
}

TEST_F(KeyChange, TheMasterDoesNotWaitForAcknowledgements) {
    fault = [](const Message& m) { return m.type == Type::keyChangeAck ? Copies{} : Copies{0s}; };
    runUntil(950ms);
    EXPECT_EQ(masterKey(), 10);
    EXPECT_EQ(peers().dataLostOver(1s), 0);
}

TEST_F(KeyChange, OneAcknowledgementWithinTheTimeoutKeepsTheMasterGoing) {
    set("keepaliveTimeout", 1);
    fault = [](const Message& m) {
        return m.type == Type::keyChangeAck && m.position % 9 != 0 ? Copies{} : Copies{0s};
    };
    runUntil(10s);
    EXPECT_EQ(resets(), Positions{0});
}

TEST_F(KeyChange, WithoutAcknowledgementsTheMasterResetsATimeoutAfterTheFirstRequest) {
    set("keepaliveTimeout", 1.05);
    fault = [](const Message& m) { return m.type == Type::keyChangeAck ? Copies{} : Copies{0s}; };
    runUntil(2s);
    EXPECT_EQ(timesOf(Type::resetRequest), (Times{0ms, 1170ms}));
}

TEST_F(KeyChange, APeriodLongerThanTheTimeoutCausesNoReset) {
    set("keyInterval", 60);
    set("controlKeyInterval", 600);
    runUntil(200s);
    EXPECT_EQ(masterKey(), 4);
    EXPECT_EQ(resets(), Positions{0});
}

TEST_F(KeyChange, ASlaveThatCannotApplyTheKeyReportsItAndTheMasterResets) {
    runUntil(425ms);
    peers().bob.forcedDraws = {0};
    runUntil(600ms);
    EXPECT_EQ(timesOf(Type::keyChangeFail), Times{430ms});
    EXPECT_EQ(timesOf(Type::resetRequest), (Times{0ms, 440ms}));
    EXPECT_EQ(resets(), (Positions{0, 8})) << "the master had drawn keys up to 5 + 2";
    EXPECT_EQ(peers().dataLostOver(1s), 0);
}

TEST_F(KeyChange, ARepeatedFailureReportCausesNoSecondReset) {
    disturbNext(Type::keyChangeFail, {0ms, 500ms});
    runUntil(425ms);
    peers().bob.forcedDraws = {0};
    runUntil(2s);
    EXPECT_EQ(resets(), (Positions{0, 8}));
}

TEST_F(KeyChange, AMasterThatCannotApplyTheKeyResetsWithoutAReport) {
    runUntil(415ms);
    peers().alice.forcedDraws = {0};
    runUntil(600ms);
    EXPECT_EQ(timesOf(Type::keyChangeFail), Times{});
    EXPECT_EQ(timesOf(Type::resetRequest), (Times{0ms, 420ms}));
    EXPECT_EQ(peers().metric("keyBitsDiscarded"), 2 * 280) << "its queue";
}

TEST_F(KeyChange, TheSasAheadCoverAsManyLostRequests) {
    omitRequests(5, 6);
    runUntil(50ms);
    EXPECT_EQ(peers().dataLostOver(2s), 0);
}

TEST_F(KeyChange, EachFurtherLostRequestCostsOnePeriodOfData) {
    omitRequests(5, 7);
    runUntil(50ms);
    EXPECT_EQ(peers().dataLostOver(2s), 100 / 5);
    EXPECT_EQ(peers().metric("packetsOutOfSync"), 100 / 5);
}

TEST_F(KeyChange, TheSlaveCatchesUpByMaxCatchUpKeys) {
    omitRequests(5, 8);
    runUntil(850ms);
    EXPECT_EQ(window(), Window(7, 11));
    EXPECT_EQ(resets(), Positions{0});
}

TEST_F(KeyChange, ALongerGapStartsASlaveReset) {
    omitRequests(5, 9);
    runUntil(1s);
    EXPECT_EQ(timesOf(Type::resetRequest), (Times{0ms, 930ms}));
    EXPECT_EQ(resets(), (Positions{0, 13}));
}

TEST_F(KeyChange, AQueueOfFiftyWithFiftyRequestsOmittedResetsInEveryCycle) {
    set("installedSas", 50);
    set("maxCatchUp", 50);
    setText("controlTransport", "tcp");
    fault = [requests = 0](const Message& m) mutable {
        return m.type == Type::keyChangeRequest && requests++ % 250 >= 200 ? Copies{} : Copies{0s};
    };
    runUntil(4 * 25s + 5s);
    EXPECT_EQ(peers().metric("resets"), 4);
    EXPECT_EQ(peers().dataLostOver(1s), 0);
}

TEST_F(KeyChange, ALateRequestIsAcknowledgedAndDoesNotMoveTheWindowBack) {
    disturbNext(Type::keyChangeRequest, {820ms});
    runUntil(960ms);
    EXPECT_EQ(timesOf(Type::keyChangeAck).back(), 950ms);
    EXPECT_EQ(window(), Window(8, 12));
    EXPECT_EQ(resets(), Positions{0});
}

TEST_F(KeyChange, TheSasBehindDecipherLateDataUntilTheyAreRemoved) {
    const auto sendTaking = [&](Time delay) {
        peers().network.weather.delay = delay;
        peers().alice.sendData();
        peers().network.weather.delay = 10ms;
    };
    runUntil(450ms);
    sendTaking(279ms);  // key 5 leaves the window when the request for key 8 arrives, at 730 ms
    sendTaking(281ms);
    runUntil(1s);
    EXPECT_EQ(peers().bob.dataReceived, 1);
    EXPECT_EQ(peers().metric("packetsOutOfSync"), 1);
}

TEST_F(KeyChange, ANewPeriodAppliesFromTheNextKeyChange) {
    runUntil(150ms);
    peers().alice.parameters.numbers["keyInterval"] = 0.03;
    runUntil(300ms);
    EXPECT_EQ(timesOf(Type::keyChangeRequest), (Times{120ms, 220ms, 250ms, 280ms}));
    EXPECT_EQ(peers().dataLostOver(1s), 0);
}

TEST_F(KeyChange, ByDefaultDataDoesNotMoveTheWindow) {
    omitRequests(2, 1000);
    peers().sendDataUntil(950ms);
    EXPECT_EQ(window(), Window(1, 3));
}

TEST_F(KeyChange, WithAdvanceOnDataTheWindowFollowsTheDataAlone) {
    set("advanceOnData", 1);
    omitRequests(2, 1000);
    peers().sendDataUntil(950ms);
    EXPECT_EQ(window(), Window(8, 12));
    EXPECT_EQ(peers().metric("packetsOutOfSync"), 0);
}

TEST_F(KeyChange, ScarceKeyPostponesChangesAndLosesNoData) {
    scenario.keySource = "constantRate";
    scenario.keys = constantRate(2000);
    runUntil(10s);
    const double before = peers().metric("keyBitsConsumed");
    EXPECT_EQ(peers().dataLostOver(60s), 0);
    EXPECT_NEAR(peers().metric("keyBitsConsumed") - before, 60 * 2000, 4 * 280);
    EXPECT_GT(peers().metric("keyChangesPostponed"), 0);
    EXPECT_NEAR(masterKey(), peers().bob.last("masterKey"), 2) << "both directions get their share";
    EXPECT_EQ(peers().metric("resets"), 0);
}

TEST_F(KeyChange, WithNoKeyAtAllNothingLeavesTheHost) {
    scenario.keySource = "constantRate";
    scenario.keys = constantRate(0);
    int packets = 0;
    peers().network.drops = [&](const embedded::Packet&) { return ++packets == 0; };
    const int sent = peers().sendDataUntil(1s);
    EXPECT_EQ(packets, 0);
    EXPECT_EQ(peers().metric("packetsHeldBack"), 2 * sent);
    EXPECT_EQ(peers().metric("timeWithoutKey"), 1);
}

TEST_F(KeyChange, PeersWithDifferentSuitesAreRefused) {
    scenario.bob.texts["dataSuite"] = "aes128gcm16";
    EXPECT_PRED2(contains, errorOf([&] { peers(); }), "dataSuite: the peer has another");
}

}  // namespace
}  // namespace rekeysim::test
