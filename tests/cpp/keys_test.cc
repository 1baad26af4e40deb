#include <gtest/gtest.h>

#include <set>

#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/core/protocols/rrp/shared_spi_chain.h"
#include "rekeysim/embedded/random_stream.h"
#include "support.h"

namespace rekeysim::test {
namespace {

using core::KeyReader;
using core::Role;
using Spis = std::vector<core::Spi>;

/// The secret is the bytes 0, 1, 2, ...
Spis spisOf(std::size_t count, std::size_t secretBytes, core::rrp::SpiSpace space, std::size_t distinct = 1) {
    core::Key secret;
    for (; secret.size < secretBytes; ++secret.size) {
        secret.bytes[secret.size] = static_cast<std::uint8_t>(secret.size);
    }
    core::rrp::SpiChain chain(secret, space, distinct);
    Spis spis;
    while (spis.size() < count) {
        spis.push_back(chain.next());
    }
    return spis;
}

// The links are from Python, with half = min(len(secret) // 2, 16):
//     link, salt = secret[:half].ljust(32, b"\0"), secret[half : 2 * half]
//     link = hashlib.sha256(link + salt).digest()  # for each link
TEST(SpiChain, IsTheSaltedSha256ChainOfTheSecret) {
    EXPECT_EQ(spisOf(4, 35, core::rrp::dataSpis), (Spis{0x464a11e5, 0x40ec1679, 0x10b86242, 0x42a2a5bb}));
    EXPECT_EQ(spisOf(4, 19, core::rrp::controlSpis), (Spis{0x8d204b18, 0xbe92be7f, 0xe24fa9d4, 0xa756dfd0}));
}

// Each end must get what a chain of its own would give it, whoever is ahead.
TEST(SharedSpiChain, IsSharedOnlyByEndsThatWouldComputeTheSame) {
    using core::rrp::SharedSpiChain;
    constexpr core::rrp::SpiSpace space{0x100, 15};
    const core::Key secret{0, 35, {1}};
    const std::tuple<core::Key, core::rrp::SpiSpace, std::size_t> slaves[] = {{secret, space, 5},
                                                                              {{0, 35, {2}}, space, 5},
                                                                              {secret, {0x200, 15}, 5},
                                                                              {secret, {0x100, 7}, 5},
                                                                              {secret, space, 6}};
    for (const auto& slave : slaves) {
        const auto& [itsSecret, itsSpace, itsDistinct] = slave;
        std::any memo;
        const std::array shared{
            SharedSpiChain::join(memo, core::Role::master, secret, space, 5),
            SharedSpiChain::join(memo, core::Role::slave, itsSecret, itsSpace, itsDistinct)};
        EXPECT_EQ(shared[0] == shared[1], &slave == slaves);
        std::array alone{core::rrp::SpiChain(secret, space, 5),
                         core::rrp::SpiChain(itsSecret, itsSpace, itsDistinct)};
        embedded::RandomStream random(4);
        for (int i = 0; i < 600; ++i) {
            if (i == 400) {
                shared[0]->leave(core::Role::master);
            }
            const std::uint32_t end = i < 400 ? random.upTo(1) : 1;
            ASSERT_EQ(shared[end]->next(static_cast<core::Role>(end)), alone[end].next()) << i;
        }
    }
}

// The links' last nine bits: 485 121 66 443 28 33 104 383 507 367.
TEST(SpiChain, PassesOverTheSpisBelow256) {
    EXPECT_EQ(spisOf(5, 35, {0, 0x1ff}), (Spis{485, 443, 383, 507, 367}));
}

// The links' last three bits: 5 1 2 3 4 1 0 7 3 7 1 3 7 6 2.
TEST(SpiChain, PassesOverAnSpiOnlyWhileItCouldBeInstalled) {
    EXPECT_EQ(spisOf(10, 35, {0x100, 7}, 4),
              (Spis{0x105, 0x101, 0x102, 0x103, 0x104, 0x101, 0x100, 0x107, 0x103, 0x101}));
    EXPECT_EQ(spisOf(10, 35, {0x100, 7}, 5),
              (Spis{0x105, 0x101, 0x102, 0x103, 0x104, 0x100, 0x107, 0x101, 0x103, 0x106}));
}

/// Streams of 256-bit keys from alice to bob.
struct Supply {
    explicit Supply(const char* source = "unlimited", const Values& values = keySourceDefaults(),
                    double draw = 0.5)
        : keys(core::makeKeySource(source, values), [draw] { return draw; }, metrics) {}

    KeyReader open(Role role, const char* purpose = "data") {
        return keys.open({aliceAddress, bobAddress, purpose}, role, "cipher", 32).value();
    }

    core::Metrics metrics{0s};
    core::KeySupply keys;
};

TEST(KeySupply, BothEndsReadTheSameBytesAndNoKeyComesTwice) {
    Supply supply;
    std::set<decltype(core::Key::bytes)> seen;
    for (const char* purpose : {"data", "control"}) {
        KeyReader ends[] = {supply.open(Role::master, purpose), supply.open(Role::slave, purpose)};
        for (std::uint64_t i = 0; i < 500; ++i) {
            const core::Key key = ends[i % 2].take(0s).value();
            ASSERT_EQ(key.position, i);
            ASSERT_TRUE(ends[1 - (i % 2)].take(0s).value().bytes == key.bytes);
            seen.insert(key.bytes);
        }
    }
    EXPECT_EQ(seen.size(), 1000U);
}

TEST(KeySupply, TheSeedDecidesTheBytes) {
    const auto firstKey = [](double draw) {
        return Supply("unlimited", keySourceDefaults(), draw)
            .open(Role::master)
            .take(0s)
            .value()
            .fingerprint();
    };
    EXPECT_EQ(firstKey(0.25), firstKey(0.25));
    EXPECT_NE(firstKey(0.25), firstKey(0.75));
}

TEST(KeySupply, AReaderSkipsOnlyForwardAndWhatTheMasterSkipsIsDiscarded) {
    Supply supply;
    KeyReader master = supply.open(Role::master);
    KeyReader slave = supply.open(Role::slave);
    for (int i = 0; i < 3; ++i) {
        slave.take(0s);
    }
    master.skipTo(2);
    EXPECT_THROW(master.skipTo(1), std::logic_error);
    EXPECT_THROW(master.skipTo(4), std::logic_error);
    EXPECT_EQ(scalar(supply.metrics, "keyBitsDiscarded", 1s), 2 * 256);
    EXPECT_EQ(scalar(supply.metrics, "keyBitsStored", 1s), 256);
}

TEST(KeySupply, AKeyThatTheMasterTakesAndDoesNotAccountForFailsTheLedger) {
    Supply supply;
    KeyReader master = supply.open(Role::master);
    master.take(0s);
    EXPECT_THROW(supply.metrics.finish(1s, 0), core::LedgerError);
    master.noteConsumed(0s);
    EXPECT_EQ(scalar(supply.metrics, "keyBitsConsumed", 1s), 256);
}

// The rates are those of Marksteiner, Rainer and Maurhart.
TEST(ConstantRate, TheNthKeyComesAtNTimesItsSizeOverTheRate) {
    for (const double rate : {550.0, 3300.0, 12500.0}) {
        Supply supply("constantRate", constantRate(rate));
        KeyReader master = supply.open(Role::master);
        Time now = 0s;
        for (int n = 1; n <= 2000; ++n) {
            ASSERT_FALSE(master.take(now));
            now = master.retryAt();
            ASSERT_NEAR(core::toSeconds(now), n * 256 / rate, 1e-10);
            ASSERT_FALSE(master.take(now - 1ns));
            ASSERT_TRUE(master.take(now));
        }
    }
}

TEST(ConstantRate, WaitingStreamsAreServedInTurn) {
    Supply supply("constantRate", constantRate(256));
    KeyReader data = supply.open(Role::master);
    KeyReader control = supply.open(Role::master, "control");
    EXPECT_FALSE(data.take(0s) || control.take(0s));
    EXPECT_TRUE(data.take(1s));
    EXPECT_FALSE(data.take(1s));
    EXPECT_EQ(control.retryAt(), 2s);
    EXPECT_EQ(data.retryAt(), 3s);
}

TEST(ConstantRate, AtRateZeroOnlyTheInitialStockIsGiven) {
    Supply supply("constantRate", constantRate(0, 511));
    KeyReader master = supply.open(Role::master);
    EXPECT_TRUE(master.take(0s));
    EXPECT_FALSE(master.take(100s));
    EXPECT_EQ(master.retryAt(), never);
}

TEST(ConstantRate, WhatOverflowsTheStoreIsDiscarded) {
    Supply supply("constantRate", constantRate(1000, 100, 600));
    KeyReader master = supply.open(Role::master);
    while (master.take(10s)) {
        master.noteConsumed(10s);
    }
    EXPECT_EQ(scalar(supply.metrics, "keyBitsGenerated", 10s), 10100);
    EXPECT_EQ(scalar(supply.metrics, "keyBitsDiscarded", 10s), 10100 - 600);
    EXPECT_EQ(scalar(supply.metrics, "keyBitsConsumed", 10s), 512);
    EXPECT_EQ(scalar(supply.metrics, "keyBitsStored", 10s), 88);
}

TEST(ConstantRate, AnInitialStockAboveTheCapacityIsRejected) {
    EXPECT_PRED2(contains, errorOf([] { core::makeKeySource("constantRate", constantRate(1, 601, 600)); }),
                 "initialStock: it exceeds");
}

}  // namespace
}  // namespace rekeysim::test
