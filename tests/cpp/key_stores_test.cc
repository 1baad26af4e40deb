#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "key_fixture.h"
#include "rekeysim/embedded/random_stream.h"

namespace rekeysim::test {
namespace {

TEST(Q3p, TheOutgoingAndIncomingBuffersFillBeforeTheFirstKey) {
    TestLink link("constantRate",
                  keyValues({{"q3pThreshold", 1280}, {"q3pChunkSize", 512}}, {{"store", "q3p"}}));
    EXPECT_FALSE(link.master.take(0s));
    EXPECT_EQ(link.bits("Stored", 11s), 11 * 256);
    EXPECT_EQ(millisecondsOfKeys(link.master, 3, 11s), (Milliseconds{12000, 12000, 14000}));
}

TEST(Q3p, WhatItsMessagesSpendIsReplacedBeforeTheNextChunk) {
    TestLink link("constantRate",
                  keyValues({{"q3pThreshold", 128}, {"q3pMessageCost", 64}}, {{"store", "q3p"}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 3), (Milliseconds{2000, 3500, 5000}));
    EXPECT_EQ(link.bits("Consumed", 5s), 3 * (256 + 128));
    EXPECT_DOUBLE_EQ(link.rateAt(5s), 256 / 1.5);
}

TEST(Q3p, KeyWaitsInThePickupStoreUntilBothEndsHaveIt) {
    TestLink link("constantRate",
                  keyValues({{"arrivalSkew", 0.25}, {"q3pConfirmationDelay", 0.02}}, {{"store", "q3p"}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 2), (Milliseconds{1270, 2270}));
    EXPECT_EQ(millisecondsOfKeys(link.slave, 2), (Milliseconds{1270, 2270}));
}

TEST(Q3p, TheCapacityBoundsTheCommonStoreAlone) {
    TestLink link("constantRate",
                  keyValues({{"capacity", 1024}, {"q3pThreshold", 5000}, {"q3pConfirmationDelay", 2}},
                            {{"store", "q3p"}}));
    EXPECT_EQ(link.bits("Stored", 100s), (2 * 256) + 1024 + (2 * 5000));
}

TEST(Etsi014, TheSlaveFetchesAKeyOnceItsIdHasCome) {
    TestLink link("unlimited", keyValues({}, {{"delivery", "etsi014"}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 3), (Milliseconds{10, 20, 30}));
    EXPECT_EQ(millisecondsOfKeys(link.slave, 3), (Milliseconds{50, 60, 70}));
}

TEST(Etsi014, ARequestIsCutToTheLimitAndToTheStore) {
    TestLink limited("unlimited",
                     keyValues({{"keysPerRequest", 9}, {"maxKeysPerRequest", 2}}, {{"delivery", "etsi014"}}));
    EXPECT_EQ(millisecondsOfKeys(limited.master, 5), (Milliseconds{10, 10, 20, 20, 30}));
    TestLink small("constantRate",
                   keyValues({{"keysPerRequest", 9}, {"capacity", 1024}, {"initialStock", 1024}},
                             {{"delivery", "etsi014"}}));
    EXPECT_EQ(millisecondsOfKeys(small.master, 4), (Milliseconds{10, 10, 10, 10}));
}

// A refused call and the wait after it take 300 ms. Both keys are there at 2 s, and the next two at 4 s.
TEST(Etsi014, OutOfKeysMakesTheMasterPollUntilTheWholeRequestCanBeMet) {
    TestLink link("constantRate", keyValues({{"keysPerRequest", 2}}, {{"delivery", "etsi014"}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 3), (Milliseconds{2110, 2110, 4220}));
}

TEST(Etsi004, EachEndOpensTheStreamAndFetchesByIndexOnItsOwn) {
    TestLink link("unlimited", keyValues({}, {{"delivery", "etsi004"}}));
    EXPECT_EQ(millisecondsOfKeys(link.slave, 3), (Milliseconds{20, 30, 40}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 2, 1s), (Milliseconds{1020, 1030}));
}

TEST(Etsi004, ACallWaitsAtTheStoreForItsKey) {
    TestLink link("constantRate", keyValues({}, {{"delivery", "etsi004"}}));
    EXPECT_EQ(millisecondsOfKeys(link.master, 2), (Milliseconds{1005, 2005}));
}

/// Any source, store and delivery, with readers that take and skip keys at random.
class AnyKeySupply : public testing::TestWithParam<std::uint32_t> {
  protected:
    template <typename T = double>
    T pick(std::initializer_list<T> values) {
        return values.begin()[random.upTo(static_cast<std::uint32_t>(values.size() - 1))];
    }

    Values drawValues() {
        const double inBlocks = pick({0.0, 1.0});
        return keyValues({{"keyRate", pick({0.0, 550.0, 12500.0, 1e5})},
                          {"distance", pick({20.0, 45.0})},
                          {"capacity", pick({4096.0, 1e6})},
                          {"initialStock", pick({0.0, 3000.0})},
                          {"inBlocks", inBlocks},
                          {"blockSize", pick({333.0, 4000.0})},
                          {"blockJitter", inBlocks * pick({0.0, 0.01, 2.0})},
                          {"arrivalSkew", pick({0.0, 0.3})},
                          {"disturbedHop", pick({0.0, 1.0})},
                          {"interceptedShare", pick({0.05, 1.0})},
                          {"q3pThreshold", pick({128.0, 5000.0})},
                          {"q3pChunkSize", pick({64.0, 5000.0})},
                          {"q3pMessageCost", pick({0.0, 128.0})},
                          {"q3pConfirmationDelay", pick({0.0, 0.2})},
                          {"keysPerRequest", pick({1.0, 7.0, 1000.0})},
                          {"requestLatency", pick({0.0, 0.013})}},
                         {{"outages", pick({"", "0s..3s", "2s..4s, 7s..9.5s", "6s.."})},
                          {"eavesdropping", "3s..8s"},
                          {"relayPositions", pick({"", "5km, 12km"})},
                          {"hopRates", "9kbps, 2kbps, 30kbps"},
                          {"rateLog", "0,7000\n2.5,0\n5,333.3\n8,20000"},
                          {"store", pick({"plain", "q3p"})},
                          {"delivery", pick({"direct", "etsi014", "etsi004"})}});
    }

    embedded::RandomStream random{GetParam()};
};

TEST_P(AnyKeySupply, BalancesItsLedgerAndGivesEachKeyOnceAndNoneEarly) {
    const char* source = pick({"unlimited", "constantRate", "measured", "bb84", "relayChain", "replay"});
    const Values values = drawValues();
    TestLink link(source, values, random.uniform());
    std::deque<Reader> readers;
    for (const std::size_t bytes : {19, 35, 96}) {
        for (const core::Role role : {core::Role::master, core::Role::slave}) {
            const core::StreamName name{aliceAddress, bobAddress, 0, std::to_string(bytes)};
            readers.emplace_back(link.keys, link.metrics, name, role, bytes);
        }
    }
    std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> keysByPlace;
    std::set<std::size_t> fingerprints;
    double takenBits = 0;
    Time now = 0s;
    for (int step = 0; step < 300; ++step) {
        const std::size_t index = random.upTo(5);
        Reader& reader = readers[index];
        if (random.uniform() < 0.05) {
            reader.stream->skipTo(
                std::max(reader.stream->position(), readers[index ^ 1U].stream->position()));
        }
        auto key = reader.take(now);
        if (!key) {
            ASSERT_GT(reader.dueAt, now);
            if (reader.dueAt < now + 500ms) {
                now = reader.dueAt;
                ASSERT_FALSE(reader.take(now - Time(1)));
                key = reader.take(now);
                ASSERT_TRUE(key);
            }
        }
        if (key) {
            reader.stream->noteConsumed();
            const auto [place, isNew] =
                keysByPlace.emplace(std::pair(index / 2, key->position), key->fingerprint());
            ASSERT_EQ(place->second, key->fingerprint());
            ASSERT_EQ(fingerprints.insert(key->fingerprint()).second, isNew);
            takenBits += isNew ? static_cast<double>(reader.stream->keyBits()) : 0;
        }
        ASSERT_GE(link.bits("Stored", now), 0);
        ASSERT_LE(takenBits, link.bits("Generated", now));
        now += pick<Time>({0ms, 0ms, 7ms, 150ms});
    }
}

INSTANTIATE_TEST_SUITE_P(, AnyKeySupply, testing::Range(0U, 300U));

TEST(KeyStore, ThousandsOfWaitingStreamsAreServedInTurn) {
    TestLink link("constantRate", keyValues());
    for (int i = 1; i <= 20000; ++i) {
        Reader reader = link.open(core::Role::master, std::to_string(i));
        ASSERT_FALSE(reader.take(0s));
        ASSERT_NEAR(core::toSeconds(reader.dueAt), i, 1e-9);
    }
}

}  // namespace
}  // namespace rekeysim::test
