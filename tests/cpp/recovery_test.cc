#include <gtest/gtest.h>

#include <cmath>

#include "rekeysim/core/metrics/metrics.h"
#include "support.h"

namespace rekeysim::test {
namespace {

using core::Fate;

/// The disturbance ends at 10 s. A packet is sent every 10 ms until `end`, and the fates come newest first.
core::Metrics run(const std::function<Fate(Time)>& fateOf, Time end = 40s, double disturbanceEnd = 10) {
    core::Metrics metrics(0s);
    metrics.configure(Values({{"perTunnel", 0},
                              {"disturbanceEnd", disturbanceEnd},
                              {"recoveryWindow", 5},
                              {"recoveryShare", 0.99},
                              {"forgeryRate", 1}}));
    for (Time sentAt = end - 10ms; sentAt >= 0s; sentAt -= 10ms) {
        metrics.packetSent(sentAt);
        metrics.packetEnded(sentAt, fateOf(sentAt));
    }
    return metrics;
}

void expectRecovery(const std::function<Fate(Time)>& fateOf, double seconds, double recovered = 1) {
    auto metrics = run(fateOf);
    EXPECT_DOUBLE_EQ(scalar(metrics, "recoveryTime", 40s), seconds);
    EXPECT_EQ(scalar(metrics, "recovered", 40s), recovered);
}

TEST(Recovery, EveryFaultOfTheKeysDelaysIt) {
    for (const Fate fate : {Fate::heldBack, Fate::outOfSync, Fate::replayed, Fate::failedAuthentication}) {
        expectRecovery([=](Time t) { return t > 10s && t < 12500ms ? fate : Fate::deciphered; }, 2.5);
    }
}

TEST(Recovery, WhatFailedDuringTheDisturbanceDoesNotCount) {
    expectRecovery([](Time t) { return t < 10s ? Fate::heldBack : Fate::deciphered; }, 0);
}

TEST(Recovery, LossOnTheLinkOrInAQueueDoesNotDelayIt) {
    for (const Fate fate : {Fate::lostOnLink, Fate::droppedInQueue}) {
        expectRecovery([=](Time t) { return t % 20ms == 0s ? Fate::deciphered : fate; }, 0);
    }
}

TEST(Recovery, ARelapseWithinTheWindowCountsAndALaterOneDoesNot) {
    expectRecovery([](Time t) { return t >= 14s && t < 16s ? Fate::outOfSync : Fate::deciphered; }, 6);
    expectRecovery([](Time t) { return t >= 15s && t < 16s ? Fate::outOfSync : Fate::deciphered; }, 0);
}

TEST(Recovery, OnePacketInAHundredMayFailAndNoMore) {
    expectRecovery([](Time t) { return t % 1s == 500ms ? Fate::outOfSync : Fate::deciphered; }, 0);
    expectRecovery([](Time t) { return t % 500ms == 250ms ? Fate::outOfSync : Fate::deciphered; }, 30, 0);
}

TEST(Recovery, ARunThatDoesNotRecoverCountsWithTheTimeThatItWasWatched) {
    expectRecovery([](Time /*t*/) { return Fate::heldBack; }, 30, 0);
    expectRecovery([](Time /*t*/) { return Fate::lostOnLink; }, 30, 0);
    expectRecovery([](Time t) { return t < 36s ? Fate::heldBack : Fate::deciphered; }, 30, 0);
    auto metrics = run([](Time /*t*/) { return Fate::heldBack; });
    EXPECT_EQ(scalar(metrics, "recoveryTime", 24h), 5000);
}

TEST(Recovery, ARunThatEndsWithinOneWindowCannotTell) {
    for (const Time end : {5s, 14s}) {
        auto metrics = run([](Time /*t*/) { return Fate::deciphered; }, end);
        EXPECT_TRUE(std::isnan(scalar(metrics, "recoveryTime", end)));
        EXPECT_TRUE(std::isnan(scalar(metrics, "recovered", end)));
    }
}

TEST(Recovery, ItIsRecordedOnlyWhereADisturbanceIsSet) {
    const auto deciphered = [](Time /*t*/) { return Fate::deciphered; };
    EXPECT_EQ(run(deciphered, 40s, -1).finish(40s, 0).size() + 2, run(deciphered).finish(40s, 0).size());
}

}  // namespace
}  // namespace rekeysim::test
