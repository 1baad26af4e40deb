#pragma once

#include <memory>
#include <string>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/protocols/service.h"

namespace rekeysim::core {

/// What one peer's protocol works with. All that it refers to outlives the protocol's last event.
struct ProtocolContext {
    const Parameters& parameters;
    Host& host;
    Ipsec& ipsec;
    KeySupply& keys;
    Metrics& metrics;
    Address local;
    Address peer;

    /// Adds the data channel that the parameters of RekeyingProtocolBase.ned describe.
    SecureChannel& addDataChannel() const;
    /// The name of one of this tunnel's key streams. `role` is this end's.
    StreamName streamName(Role role, const std::string& purpose) const;
    /// Rejects a parameter that the peer has set to another value, as the two could never talk.
    void requireSameAtPeer(const char* parameter, const std::string& value) const;
};

/// One peer of a rekeying protocol.
class Protocol : public Service {};

/// Makes the protocol that a NED type names in its `@core` property.
std::unique_ptr<Protocol> makeProtocol(const std::string& name, const ProtocolContext& context);

}  // namespace rekeysim::core
