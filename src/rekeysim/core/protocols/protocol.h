#pragma once

#include <memory>
#include <string>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/host.h"
#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/crypto/spi_chain.h"
#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/keys/key_manager.h"
#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/core/protocols/service.h"

namespace rekeysim::core {

/// What one peer's protocol works with. All that it refers to outlives the protocol's last event.
struct ProtocolContext {
    const Parameters& parameters;
    Host& host;
    Ipsec& ipsec;
    /// That of this peer's own node.
    KeyManager& keys;
    /// The view of the direction in which this peer sends.
    Metrics& metrics;
    Address local;
    Address peer;
    HashMemo* hashes = nullptr;
    const Topology* topology = nullptr;

    /// Adds the data channel that the parameters of RekeyingProtocolBase.ned describe.
    SecureChannel& addDataChannel() const;
    /// This end of one of the tunnel's key streams.
    std::unique_ptr<KeyStream> openKeys(Role role, const std::string& purpose, std::size_t keyBytes) const;
    /// This tunnel's part of the SPIs. The tunnels between two hosts divide them alike, whatever their
    /// protocols.
    SpiSpace spis(SpiSpace all = dataSpis) const;
};

/// Gives the `metrics` of a `ProtocolContext`. The two paths are those of `Direction`.
Metrics& addTunnelEnd(Metrics& metrics, const std::string& module, const std::string& node,
                      const Parameters& parameters, Address local, Address peer);

/// One peer of a rekeying protocol.
class Protocol : public Service {};

}  // namespace rekeysim::core
