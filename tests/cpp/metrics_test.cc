#include "rekeysim/core/metrics.h"

#include <gtest/gtest.h>

#include "support.h"

namespace rekeysim::test {
namespace {

using core::Fate;
using core::Metrics;

void expectScalars(Metrics& metrics, Time end, std::int64_t inFlight,
                   std::initializer_list<std::pair<const char*, double>> expected) {
    for (const auto& [name, value] : expected) {
        EXPECT_DOUBLE_EQ(scalar(metrics, name, end, inFlight), value) << name;
    }
}

TEST(Metrics, APacketTooFewOrTooManyFailsTheRun) {
    Metrics metrics(0s);
    metrics.packetSent(0s);
    EXPECT_EQ(errorOf([&] { metrics.finish(1s, 0); }),
              "The packet ledger does not balance: 1 packets sent, 0 accounted for");
    EXPECT_EQ(scalar(metrics, "packetsInFlight", 1s, 1), 1);
    metrics.packetEnded(0s, Fate::lostOnLink);
    EXPECT_THROW(metrics.finish(1s, 1), core::LedgerError);
}

TEST(Metrics, AKeyBitTooFewOrTooManyFailsTheRun) {
    Metrics metrics(0s);
    metrics.keyGenerated(100);
    metrics.keyConsumed(0s, 60);
    metrics.keyDiscarded(39);
    EXPECT_EQ(errorOf([&] { metrics.finish(1s, 0); }),
              "The key ledger does not balance: 100 bits generated, 99 accounted for");
    metrics.addKeyStock([](Time /*end*/) { return 1; });
    EXPECT_EQ(scalar(metrics, "keyBitsStored", 1s), 1);
    metrics.keyDiscarded(1);
    EXPECT_THROW(metrics.finish(1s, 0), core::LedgerError);
}

TEST(Metrics, DecipheredIsOfPacketsSentAndOutOfSyncIsOfPacketsThatArrive) {
    Metrics metrics(0s);
    // 1 packet is deciphered, 2 are out of sync, and so on; the first four fates are those of arrivals.
    for (int fate = 0; fate <= static_cast<int>(Fate::heldBack); ++fate) {
        for (int i = 0; i <= fate; ++i) {
            metrics.packetSent(0s);
            metrics.packetEnded(0s, static_cast<Fate>(fate));
            if (fate <= static_cast<int>(Fate::replayed)) {
                metrics.packetArrived(0s);
            }
        }
    }
    expectScalars(metrics, 1s, 0,
                  {{"decipheredRatio", 1.0 / 28},
                   {"outOfSyncRatio", 2.0 / 10},
                   {"packetsDeciphered", 1},
                   {"packetsOutOfSync", 2},
                   {"packetsFailedAuthentication", 3},
                   {"packetsReplayed", 4},
                   {"packetsLostOnLink", 5},
                   {"packetsDroppedInQueue", 6},
                   {"packetsHeldBack", 7}});
}

TEST(Metrics, ARatioOfNothingIsNotANumber) {
    Metrics metrics(0s);
    for (const char* name :
         {"decipheredRatio", "outOfSyncRatio", "dataBitsPerKeyBit", "latency", "latencyMax"}) {
        EXPECT_TRUE(std::isnan(scalar(metrics, name, 1s))) << name;
    }
}

TEST(Metrics, TheWarmUpCountsForNothingButTheKeyLedger) {
    Metrics metrics(10s);
    const auto sendUnderANewKey = [&](Time sentAt, Time latency, Time keyAge) {
        metrics.keyGenerated(100);
        metrics.keyConsumed(sentAt, 100);
        metrics.count(sentAt, core::Event::keyChange);
        metrics.controlPacketSent(sentAt, 88);
        metrics.packetSent(sentAt);
        metrics.packetProtected(sentAt, 1000, keyAge);
        metrics.packetArrived(sentAt);
        metrics.packetDeciphered(sentAt, sentAt + latency);
        metrics.deliveredToApplication(sentAt + latency, 1000);
    };
    sendUnderANewKey(1s, 8s, 1s);
    sendUnderANewKey(9s, 5s, 9s);  // it adds to the goodput alone, by arriving after the warm-up
    sendUnderANewKey(10s, 3s, 2s);
    sendUnderANewKey(15s, 1s, 4s);
    expectScalars(metrics, 20s, 0,
                  {{"packetsSent", 2},
                   {"decipheredRatio", 1},
                   {"goodput", 3 * 8000 / 10.0},
                   {"dataBitsPerKeyBit", 80},
                   {"latency", 2},
                   {"latencyMax", 3},
                   {"keyAge", 3},
                   {"keyAgeMax", 4},
                   {"keyChanges", 2},
                   {"controlBytes", 2 * 88},
                   {"keyBitsConsumed", 400}});
}

TEST(Metrics, TimeWithoutKeyIsTheMeanOfTheSendersAfterTheWarmUp) {
    Metrics metrics(10s);
    metrics.addSender();
    metrics.addSender();
    metrics.senderKeyed(5s, true);
    metrics.senderKeyed(12s, true);
    metrics.senderKeyed(17s, false);
    expectScalars(metrics, 20s, 0, {{"timeWithoutKey", (2 + 3) / 2.0}});
}

}  // namespace
}  // namespace rekeysim::test
