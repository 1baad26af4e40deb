#pragma once

#include <cstddef>
#include <cstdint>

#include "rekeysim/core/protocols/protocol.h"
#include "rekeysim/core/protocols/rrp/key_chain.h"
#include "rekeysim/core/transport/control_channel.h"

namespace rekeysim::core::rrp {

/// What the master and the slave of one peer share: the parameters of RapidRekeying.ned and the two channels.
class Settings {
  public:
    explicit Settings(const ProtocolContext& context);

    KeyChain::Settings dataChain(Role role) const;
    KeyChain::Settings controlChain(Role role) const;
    /// Draws whether this attempt to apply a key fails.
    bool keyFails() const;

    ProtocolContext context;
    ControlChannel::Settings transport;
    SecureChannel& data;
    SecureChannel& control;
    Time controlKeyInterval;
    Time keepaliveTimeout;
    Time retryInterval;
    std::uint64_t maxCatchUp;
    std::int64_t omitCount;
    std::int64_t omitAfter;
    bool advanceOnData;
    double keyFailureProbability;
};

}  // namespace rekeysim::core::rrp
