#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "rekeysim/core/protocols/ike/ikev2.h"
#include "rekeysim/core/protocols/ike/message.h"
#include "rekeysim/core/protocols/ipseq/quantum_init.h"
#include "two_peers.h"

namespace rekeysim::test {

using core::ike::Exchange;
using IkeSizes = std::vector<std::size_t>;

enum class Mixing : std::uint8_t { none, ppk, quantum };

/// One peer's extensions, and shared keys whose secret follows from their identifier.
struct IkeSide : core::ike::SharedKeySource {
    void fetchNew(Answer answer) override { fetch({static_cast<std::uint8_t>(taken)}, answer); }
    void fetch(const Bytes& id, Answer answer) override {
        std::optional<core::ike::SharedKey> key;
        if (stock > 0) {
            --stock;
            ++taken;
            key = {id, core::joined({id, Bytes(31, taken == wrongKey ? 1 : 0)})};
        }
        later([answer = std::move(answer), key] { answer(key); });
    }

    core::ike::Extensions extensions() {
        return {mixing == Mixing::ppk ? this : nullptr, atRekeying,
                mixing == Mixing::quantum ? &init.emplace(*this, rateLimit) : nullptr, required};
    }

    Mixing mixing = Mixing::none;
    bool required = false;
    bool atRekeying = false;
    double rateLimit = 0;
    std::optional<core::ipseq::QuantumInit> init;
    int stock = 1000000;
    int taken = 0;
    /// Which key, from 1, differs from the peer's.
    int wrongKey = 0;
    std::function<void(const std::function<void()>&)> later = [](const auto& action) { action(); };
};

/// Alice initiates, over a link of 10 ms. She has her first child SA at 40 ms, and bob at 30 ms.
struct IkeWorld {
    struct Sent {
        Time time;
        Exchange exchange;
        bool isResponse;
        std::size_t bytes;
    };
    using Copies = TwoPeers::Copies;

    void set(const char* name, double value) {
        scenario.alice.numbers.at(name) = scenario.bob.numbers.at(name) = value;
    }
    void setText(const char* name, const char* value) {
        scenario.alice.texts.at(name) = scenario.bob.texts.at(name) = value;
    }
    void mix(Mixing mixing, bool required, bool atRekeying = false) {
        for (IkeSide* side : {&alice, &bob}) {
            side->mixing = mixing;
            side->required = required;
            side->atRekeying = atRekeying;
        }
    }

    void useStrongswan() { scenario.alice = scenario.bob = nedDefaults("Strongswan"); }

    /// Alice alone rekeys, at 1040 ms and then every 1020 ms.
    void rekeyEverySecond() {
        set("rekeyJitter", 0);
        scenario.alice.numbers["keyInterval"] = 1;
    }

    /// The first use fixes the scenario.
    TwoPeers& peers() {
        if (!world) {
            scenario.make = [this](const std::string&, const core::ProtocolContext& context) {
                IkeSide& side = context.local == aliceAddress ? alice : bob;
                return std::make_unique<core::ike::Ikev2>(context, side.extensions());
            };
            world.emplace(scenario).intercept = [this](const Peer&, const Bytes& wire) {
                const auto header = core::ike::Message::decodeHeader(core::ike::withoutMarker(wire)).value();
                log.push_back({world->now(), header.exchange, header.isResponse, wire.size()});
                return fault(log.back());
            };
        }
        return *world;
    }

    double at(Time time, const std::string& metric) {
        peers().runUntil(time);
        return peers().metric(metric);
    }
    double metric(const std::string& name) { return peers().metric(name); }
    int lostBetween(Time from, Time until) {
        peers().runUntil(from);
        return peers().dataLostOver(until - from);
    }

    void loseFirst(Exchange exchange, bool isResponse) {
        fault = [=, done = false](const Sent& sent) mutable {
            return sent.exchange == exchange && sent.isResponse == isResponse && !std::exchange(done, true)
                       ? Copies{}
                       : Copies{0s};
        };
    }

    /// Of the messages from the `first` on.
    std::vector<std::size_t> sizes(std::size_t first = 0) const {
        std::vector<std::size_t> all;
        all.reserve(log.size());
        for (std::size_t i = first; i < log.size(); ++i) {
            all.push_back(log[i].bytes);
        }
        return all;
    }

    Scenario scenario{"ike", nedDefaults("Ikev2"), nedDefaults("Ikev2")};
    IkeSide alice;
    IkeSide bob;
    std::function<Copies(const Sent&)> fault = [](const Sent&) { return Copies{0s}; };
    std::vector<Sent> log;
    std::optional<TwoPeers> world;
};

class IkeTest : public testing::Test, public IkeWorld {};

}  // namespace rekeysim::test
