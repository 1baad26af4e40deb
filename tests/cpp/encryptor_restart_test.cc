#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <utility>

#include "key_fixture.h"
#include "rekeysim/core/protocols/encryptor/encryptor.h"
#include "rekeysim/core/protocols/restartable.h"

namespace rekeysim::test {
namespace {

struct MortalEncryptors {
    using Encryptor = core::encryptor::Encryptor;

    explicit MortalEncryptors(const char* delivery)
        : keys(
              core::makeKeySource("unlimited", keyValues({}, {{"delivery", delivery}})), [] { return 0.5; },
              metrics) {
        for (const core::Address end : {0U, 1U}) {
            units.at(end).emplace(host, metrics, nullptr, [this, end](core::Host& life) {
                const auto tellPeer = [this, peer = 1 - end](core::encryptor::Note note) {
                    if (!unit(peer).down()) {
                        lives.at(peer)->fromManagement(note);
                    }
                };
                auto made = std::make_unique<Encryptor>(
                    core::encryptor::Context{values, life, keys, metrics, end + 1, 2 - end, tellPeer});
                lives.at(end) = made.get();
                return made;
            });
        }
        unit(0).start();
        unit(1).start();
    }

    core::Restartable& unit(std::size_t end) { return units.at(end).value(); }

    /// Whether a frame gets through. In counter mode, no key may meet a counter value twice.
    bool passes(std::size_t from) {
        const auto [action, seal] = lives.at(from)->fromPlain(64, 0);
        if (action != core::encryptor::Verdict::Action::forward) {
            return false;
        }
        EXPECT_FALSE(unit(from).down());
        EXPECT_TRUE(keyStreams.emplace(seal.keyFingerprint, seal.counter).second);
        return lives.at(1 - from)->fromPeer(seal, 0) == action;
    }

    Values values = nedDefaults("Encryptor", {{"keyInterval", 0.1}, {"shimRate", 8}});
    TimerHost host;
    core::Metrics metrics{0s};
    core::KeyLink keys;
    std::array<Encryptor*, 2> lives{};
    std::array<std::optional<core::Restartable>, 2> units;
    std::set<std::pair<std::size_t, std::uint64_t>> keyStreams;
};

TEST(EncryptorRestart, UsesNoKeyTwiceAndGetsBackInStep) {
    for (std::uint32_t seed = 0; seed < 60; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        std::mt19937 random(seed);
        MortalEncryptors pair(std::array{"direct", "etsi014", "etsi004"}.at(seed % 3));
        const auto runFor = [&](Time span) { pair.host.scheduler.runUntil(pair.host.now() + span); };
        for (int step = 0; step < 100; ++step) {
            if (core::Restartable& unit = pair.unit(random() % 2); random() % 4 == 0) {
                unit.down() ? unit.boot() : unit.crash();
            }
            runFor(5ms * (random() % 6));
            pair.passes(0);
            pair.passes(1);
        }
        pair.unit(0).boot();
        pair.unit(1).boot();
        runFor(1s);
        EXPECT_TRUE(pair.passes(0));
        EXPECT_TRUE(pair.passes(1));
        EXPECT_EQ(scalar(pair.metrics, "packetsReplayed", pair.host.now()), 0);  // and both ledgers balance
    }
}

}  // namespace
}  // namespace rekeysim::test
