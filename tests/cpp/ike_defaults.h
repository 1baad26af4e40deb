#pragma once

#include "support.h"

namespace rekeysim::test {

/// The defaults of Ikev2.ned.
inline Values ikeDefaults() {
    return {
        {{"tunnelIndex", 0},       {"tunnelCount", 1},     {"maxKeyAge", 60},        {"ikePort", 500},
         {"certificateSize", 800}, {"dhCost", 0},          {"signCost", 0},          {"verifyCost", 0},
         {"messageCost", 0},       {"sharesProcessor", 0}, {"keyInterval", 3600},    {"rekeyBytes", 0},
         {"rekeyPackets", 0},      {"rekeyJitter", 0.1},   {"expiryMargin", 0.1},    {"pfs", 1},
         {"overlap", 5},           {"ikeInterval", 14400}, {"retransmitTimeout", 4}, {"retransmitBase", 1.8},
         {"retransmitTries", 5},   {"retryInterval", 1},   {"dpdInterval", 30},      {"restartAt", -1},
         {"restartDuration", 0},   {"switchOnData", 1}},
        {{"mode", "transport"},
         {"traffic", ""},
         {"dataSuite", "aes256ccm12"},
         {"starvationPolicy", "keep"},
         {"role", "auto"},
         {"ikeSuite", "aes256gcm16"},
         {"prf", "sha256"},
         {"dhGroup", "ecp256"},
         {"authMethod", "psk"},
         {"psk", "rekeysim"},
         {"ikeRenewal", "rekey"}}};
}

}  // namespace rekeysim::test
