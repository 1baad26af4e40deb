#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "rekeysim/core/protocols/rrp/message.h"
#include "two_peers.h"

namespace rekeysim::test {

using core::rrp::Message;
using Type = core::rrp::MessageType;

/// Key failures are all but impossible, so a test can force one with a draw of 0.
inline Scenario rrpScenario() {
    const Values both = nedDefaults(
        "RapidRekeying", {{"installedSas", 5}, {"maxCatchUp", 5}, {"keyFailureProbability", 1e-12}},
        {{"controlTransport", "udp"}});
    return {"rrp", both, both};
}

/// Watches and disturbs the direction in which alice is master.
///
/// Over UDP and 10 ms, position 0 seeds the SPIs, and alice installs key k at 20 + 100 (k - 1) ms.
/// Bob follows 10 ms later.
class RrpTest : public testing::Test {
  protected:
    using Window = std::pair<double, double>;
    using Copies = TwoPeers::Copies;

    void set(const char* name, double value) {
        scenario.alice.numbers.at(name) = scenario.bob.numbers.at(name) = value;
    }
    void setText(const char* name, const char* value) {
        scenario.alice.texts.at(name) = scenario.bob.texts.at(name) = value;
    }

    /// The first use fixes the scenario.
    TwoPeers& peers() {
        if (!peers_) {
            peers_.emplace(scenario).intercept = [this](const Peer& sender, const Bytes& wire) {
                const Message message = Message::decode(wire.data());
                if (sentByMaster(message) != (sender.address == aliceAddress)) {
                    return Copies{0s};
                }
                log_.emplace_back(peers_->now(), message);
                return fault(message);
            };
        }
        return *peers_;
    }

    void runUntil(Time end) { peers().runUntil(end); }
    double masterKey() { return peers().alice.last("masterKey"); }
    Window window() { return {peers().bob.last("windowFirst"), peers().bob.last("windowLast")}; }
    /// The positions that resets agreed on, the initial one included.
    std::vector<double> resets() { return peers().alice.signals["reset"]; }

    std::vector<Time> timesOf(Type type) const {
        std::vector<Time> times;
        for (const auto& [time, message] : log_) {
            if (message.type == type) {
                times.push_back(time);
            }
        }
        return times;
    }

    void disturbNext(Type type, const Copies& copies) {
        fault = [type, copies, done = false, earlier = fault](const Message& message) mutable {
            return message.type == type && !std::exchange(done, true) ? copies : earlier(message);
        };
    }

    void omitRequests(std::uint64_t first, std::uint64_t last) {
        fault = [first, last, earlier = fault](const Message& message) {
            const bool omitted = message.type == Type::keyChangeRequest && message.position >= first &&
                                 message.position <= last;
            return omitted ? Copies{} : earlier(message);
        };
    }

    void cutLink(Time from, Time until) {
        runUntil(from);
        peers().network.weather.loss = 1;
        runUntil(until);
        peers().network.weather.loss = 0;
    }

    Scenario scenario = rrpScenario();
    std::function<Copies(const Message&)> fault = [](const Message&) { return Copies{0s}; };

  private:
    static bool sentByMaster(const Message& message) {
        const bool mastersReset = message.epoch % 2 == 1;
        switch (message.type) {
            case Type::resetRequest:
            case Type::resetConfirm:
                return mastersReset;
            case Type::resetAck:
                return !mastersReset;
            case Type::keyChangeAck:
            case Type::keyChangeFail:
            case Type::controlKeyAck:
                return false;
            default:
                return true;
        }
    }

    std::optional<TwoPeers> peers_;
    std::vector<std::pair<Time, Message>> log_;
};

using Times = std::vector<Time>;
using Positions = std::vector<double>;

}  // namespace rekeysim::test
