#pragma once

#include <map>
#include <string>
#include <vector>

#include "rekeysim/core/keys/key_link.h"
#include "support.h"

namespace rekeysim::test {

/// The parameters of every key source. The link gives one 256-bit key a second, and BB84 has GYS's values.
inline Values keyValues(const std::map<std::string, double>& numbers = {},
                        const std::map<std::string, std::string>& texts = {}) {
    Values values(numbers, texts);
    values.numbers.insert({{"distance", 0},
                           {"extrapolate", 0},
                           {"pulseRate", 2e6},
                           {"attenuation", 0.21},
                           {"receiverEfficiency", 0.045},
                           {"detectorError", 0.033},
                           {"backgroundYield", 1.7e-6},
                           {"signalIntensity", 0.48},
                           {"decoyIntensity", 0.05},
                           {"errorCorrectionFactor", 1.22},
                           {"siftingFactor", 0.5},
                           {"maxQber", 0.11},
                           {"interceptedShare", 1},
                           {"q3pConfirmationDelay", 0},
                           {"q3pThreshold", 0},
                           {"q3pChunkSize", 256},
                           {"q3pMessageCost", 0},
                           {"requestLatency", 0.01},
                           {"keysPerRequest", 1},
                           {"maxKeysPerRequest", 128},
                           {"keyIdDelay", 0.03},
                           {"pollInterval", 0.29}});
    values.texts.insert({{"points", "0km: 12500bps, 25km: 3300bps, 50km: 550bps"},
                         {"relayPositions", ""},
                         {"timeColumn", ""},
                         {"rateColumn", ""},
                         {"timeUnit", ""},
                         {"rateUnit", ""},
                         {"decoys", "vacuumWeak"},
                         {"eavesdropping", ""}});
    Values common = constantRate(256);
    values.numbers.merge(common.numbers);
    values.texts.merge(common.texts);
    return values;
}

/// A key supply with a stream of 256-bit keys from alice to bob.
struct KeyLink {
    KeyLink(const std::string& source, const Values& values, double draw = 0.5)
        : keys(
              core::makeKeySource(source, values), [draw] { return draw; }, metrics),
          master(open(core::Role::master)),
          slave(open(core::Role::slave)) {}

    core::KeyReader open(core::Role role, const std::string& purpose = "data", std::size_t bytes = 32) {
        return keys.open({aliceAddress, bobAddress, purpose}, role, "cipher", bytes).value();
    }

    double bits(const std::string& entry, Time end) { return scalar(metrics, "keyBits" + entry, end); }

    core::Metrics metrics{0s};
    core::KeySupply keys;
    core::KeyReader master;
    core::KeyReader slave;
};

/// When a reader that asks from `now` on, as early as it can, gets each of `count` keys, in milliseconds.
inline std::vector<double> millisecondsOfKeys(core::KeyReader& reader, std::size_t count, Time now = 0s) {
    std::vector<double> times;
    while (times.size() < count) {
        if (reader.take(now)) {
            reader.noteConsumed(now);
            times.push_back(std::round(core::toSeconds(now) * 1e6) / 1e3);
        } else if (now = reader.retryAt(); now == never) {
            break;
        }
    }
    return times;
}

using Milliseconds = std::vector<double>;

}  // namespace rekeysim::test
