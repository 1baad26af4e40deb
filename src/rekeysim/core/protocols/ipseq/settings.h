#pragma once

#include <cstddef>
#include <cstdint>

#include "rekeysim/core/protocols/protocol.h"
#include "rekeysim/core/transport/control_channel.h"

namespace rekeysim::core::ipseq {

enum class Fault : std::uint8_t { none, missing, wrongHandshakeKeys, wrongDataKeys };

/// The parameters that Ipseq.ned adds to IKEv2's, and the data channel.
struct Settings {
    explicit Settings(const ProtocolContext& context);

    /// One end of the stream of quantum keys for the data in one direction.
    std::unique_ptr<KeyStream> dataKeys(Role role) const;
    /// The key of a window: a quantum key, followed by the salt of the child SA's own key.
    Key windowKey(const Key& quantumKey, const Key& childKey) const;
    /// Makes a key differ from the peer's.
    void spoil(std::uint8_t* key) const;

    ProtocolContext context;
    SecureChannel& data;
    ControlChannel::Settings transport;
    Time qkiDelay;
    Time qkiTimeout;
    std::size_t keyQueueLength;
    Fault fault;
};

}  // namespace rekeysim::core::ipseq
