#include <gtest/gtest.h>

#include <set>

#include "key_fixture.h"
#include "rekeysim/core/crypto/spi_chain.h"
#include "rekeysim/embedded/random_stream.h"

namespace rekeysim::test {
namespace {

using core::Role;
using Spis = std::vector<core::Spi>;

/// The secret is the bytes 0, 1, 2, ...
Spis spisOf(std::size_t count, std::size_t secretBytes, core::SpiSpace space, std::size_t distinct = 1) {
    core::Key secret;
    for (; secret.size < secretBytes; ++secret.size) {
        secret.bytes[secret.size] = static_cast<std::uint8_t>(secret.size);
    }
    core::SpiChain chain(secret, space, distinct);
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
    EXPECT_EQ(spisOf(4, 35, core::dataSpis), (Spis{0x464a11e5, 0x40ec1679, 0x10b86242, 0x42a2a5bb}));
    EXPECT_EQ(spisOf(4, 19, core::controlSpis), (Spis{0x8d204b18, 0xbe92be7f, 0xe24fa9d4, 0xa756dfd0}));
}

// Two chains of one secret and one of another take turns at random, so that the memo hits and misses.
TEST(SpiChain, GivesTheSameWithAMemoAsWithout) {
    core::HashMemo memo;
    std::vector<std::pair<core::SpiChain, core::SpiChain>> chains;
    for (const core::Key& secret : {core::Key{0, 35, {1}}, {0, 35, {1}}, {0, 19, {1}}}) {
        chains.emplace_back(core::SpiChain(secret, core::dataSpis, 5, &memo),
                            core::SpiChain(secret, core::dataSpis, 5));
    }
    embedded::RandomStream random(4);
    for (int i = 0; i < 3000; ++i) {
        auto& [with, without] = chains[random.upTo(2)];
        ASSERT_EQ(with.next(), without.next()) << i;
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

TEST(KeyLink, BothEndsReadTheSameBytesAndNoKeyComesTwice) {
    TestLink supply;
    std::set<decltype(core::Key::bytes)> seen;
    for (const char* purpose : {"one", "another"}) {
        Reader ends[] = {supply.open(Role::master, purpose), supply.open(Role::slave, purpose)};
        for (std::uint64_t i = 0; i < 500; ++i) {
            const core::Key key = ends[i % 2].take(0s).value();
            ASSERT_EQ(key.position, i);
            ASSERT_TRUE(ends[1 - (i % 2)].take(0s).value().bytes == key.bytes);
            seen.insert(key.bytes);
        }
    }
    EXPECT_EQ(seen.size(), 1000U);
}

TEST(KeyLink, TheSeedDecidesTheBytes) {
    const auto firstKey = [](double draw) {
        return TestLink("unlimited", keySourceDefaults(), draw).master.take(0s).value().fingerprint();
    };
    EXPECT_EQ(firstKey(0.25), firstKey(0.25));
    EXPECT_NE(firstKey(0.25), firstKey(0.75));
}

TEST(KeyLink, AReaderSkipsOnlyForwardAndWhatTheMasterSkipsIsDiscarded) {
    TestLink supply;
    Reader& master = supply.master;
    Reader& slave = supply.slave;
    for (int i = 0; i < 3; ++i) {
        slave.take(0s);
    }
    master.stream->skipTo(2);
    EXPECT_THROW(master.stream->skipTo(1), std::logic_error);
    EXPECT_EQ(scalar(supply.metrics, "keyBitsDiscarded", 1s), 2 * 256);
    EXPECT_EQ(scalar(supply.metrics, "keyBitsStored", 1s), 256);
    EXPECT_THROW(master.stream->skipTo(4), std::logic_error);
}

TEST(KeyLink, AKeyThatTheMasterTakesAndDoesNotAccountForFailsTheLedger) {
    TestLink supply;
    Reader& master = supply.master;
    master.take(0s);
    EXPECT_THROW(supply.metrics.finish(1s, 0), core::LedgerError);
    master.stream->noteConsumed();
    EXPECT_EQ(scalar(supply.metrics, "keyBitsConsumed", 1s), 256);
}

// The rates are those of Marksteiner, Rainer and Maurhart.
TEST(ConstantRate, TheNthKeyComesAtNTimesItsSizeOverTheRate) {
    for (const double rate : {550.0, 3300.0, 12500.0}) {
        TestLink supply("constantRate", constantRate(rate));
        Reader& master = supply.master;
        Time now = 0s;
        for (int n = 1; n <= 2000; ++n) {
            ASSERT_FALSE(master.take(now));
            now = master.dueAt;
            ASSERT_NEAR(core::toSeconds(now), n * 256 / rate, 1e-10);
            ASSERT_FALSE(master.take(now - 1ns));
            ASSERT_TRUE(master.take(now));
        }
    }
}

TEST(ConstantRate, WaitingStreamsAreServedInTurn) {
    TestLink supply("constantRate", constantRate(256));
    Reader& data = supply.master;
    Reader control = supply.open(Role::master, "control");
    EXPECT_FALSE(data.take(0s) || control.take(0s));
    EXPECT_TRUE(data.take(1s));
    EXPECT_FALSE(data.take(1s));
    EXPECT_EQ(control.dueAt, 2s);
    EXPECT_EQ(data.dueAt, 3s);
}

TEST(ConstantRate, AtRateZeroOnlyTheInitialStockIsGiven) {
    TestLink supply("constantRate", constantRate(0, 511));
    Reader& master = supply.master;
    EXPECT_TRUE(master.take(0s));
    EXPECT_FALSE(master.take(100s));
    EXPECT_EQ(master.dueAt, never);
}

TEST(ConstantRate, WhatOverflowsTheStoreIsDiscarded) {
    TestLink supply("constantRate", constantRate(1000, 100, 600));
    Reader& master = supply.master;
    while (master.take(10s)) {
        master.stream->noteConsumed();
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
