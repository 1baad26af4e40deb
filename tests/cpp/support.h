#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim::test {

using namespace std::chrono_literals;
using core::Bytes;
using core::never;
using core::Time;

inline constexpr core::Address aliceAddress = 0x0a000001;
inline constexpr core::Address bobAddress = 0x0a000002;
inline constexpr core::Address serverAddress = 0x0a000006;

inline std::optional<core::Address> findHost(const std::string& name) {
    if (name == "server") {
        return serverAddress;
    }
    if (name != "alice" && name != "bob") {
        return std::nullopt;
    }
    return name == "alice" ? aliceAddress : bobAddress;
}

/// Parameters that a test may change at any time, which a sampler then sees.
struct Values : core::Parameters {
    Values(std::map<std::string, double> numbers = {}, std::map<std::string, std::string> texts = {})
        : numbers(std::move(numbers)), texts(std::move(texts)) {}

    double number(const char* name) const override { return numbers.at(name); }
    std::string text(const char* name) const override { return texts.at(name); }
    std::function<double()> sampler(const char* name) const override {
        return [&value = numbers.at(name)] { return value; };
    }
    [[noreturn]] void reject(const char* name, const std::string& problem) const override {
        throw std::runtime_error(name + (": " + problem));
    }

    std::map<std::string, double> numbers;
    std::map<std::string, std::string> texts;
};

/// The given values, and for the rest the constant defaults of one of our NED types, for its first tunnel.
Values nedDefaults(const std::string& type, std::map<std::string, double> numbers = {},
                   std::map<std::string, std::string> texts = {});

inline Values ipsecDefaults() { return nedDefaults("Ipsec"); }

/// INET's defaults.
inline Values tcpDefaults() {
    return {{{"mss", 536},
             {"advertisedWindow", 14 * 536},
             {"nagleEnabled", 1},
             {"delayedAcksEnabled", 0},
             {"increasedIWEnabled", 0},
             {"dupthresh", 3},
             {"initialSsthresh", 4294967295.0},
             {"minRexmitTimeout", 1}}};
}

/// What every key source reads.
inline Values keySourceDefaults() { return nedDefaults("LimitedKeySourceBase", {{"capacity", 1e6}}); }

inline Values constantRate(double bitsPerSecond, double initialStock = 0, double capacity = 1e6) {
    Values values = keySourceDefaults();
    values.numbers["keyRate"] = bitsPerSecond;
    values.numbers["initialStock"] = initialStock;
    values.numbers["capacity"] = capacity;
    return values;
}

struct NullRecorder : core::Recorder {
    core::SignalId signal(const char* /*name*/) override { return 0; }
    void record(core::SignalId /*signal*/, double /*value*/) override {}
};

/// Throws `LedgerError` unless both ledgers balance.
inline double scalar(core::Metrics& metrics, const std::string& name, Time end,
                     const core::InFlight& inFlight = {}) {
    for (const core::Scalar& found : metrics.finish(end, inFlight)) {
        if (found.name == name) {
            return found.value;
        }
    }
    throw std::out_of_range("No scalar " + name);
}

/// The message of the exception that `action` throws, or "" if it throws none.
inline std::string errorOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const std::exception& error) {
        return error.what();
    }
    return "";
}

inline bool contains(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

}  // namespace rekeysim::test
