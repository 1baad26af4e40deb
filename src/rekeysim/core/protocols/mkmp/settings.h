#pragma once

#include "rekeysim/core/protocols/mkmp/message.h"
#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::mkmp {

/// The parameters of Mkmp.ned, checked.
struct Settings {
    explicit Settings(const ProtocolContext& context);

    /// The age at which a key of that lifetime is to be replaced.
    Time refreshAge(Time lifetime) const;

    Port port;
    /// The N_R of a context's first run. It keeps apart tunnels that have the same manual master key.
    Nonce firstNonce;
    bool initiates = false;
    /// This peer draws the QKD master keys, and its run goes on when both start one.
    bool leads = false;
    bool usesQkd = false;
    Time masterKeyLifetime;
    /// The age at which a master key goes out of use if there is no other.
    Time masterKeyLimit{0};
    Time keyLifetime;
    double refreshmentFactor;
    Time gracePeriod;
    Time retransmitTimeout;
    Time messageCost;
    bool sharesProcessor;
};

}  // namespace rekeysim::core::mkmp
