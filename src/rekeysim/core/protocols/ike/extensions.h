#pragma once

#include <cstdint>

#include "rekeysim/core/protocols/ike/data_plane.h"
#include "rekeysim/core/protocols/ike/shared_keys.h"

namespace rekeysim::core::ike {

/// How a secret from outside enters IKE's keys.
enum class Mixing : std::uint8_t {
    none,
    /// RFC 8784. A handshake takes one key, after IKE_SA_INIT has shown that both peers can.
    ppk,
    /// IPSeQ's phases 1 and 2. A handshake takes two keys, qkey1 and then qkey2, both named in IKE_SA_INIT.
    quantum,
};

/// What a protocol that builds on IKEv2 adds to it. The pointers outlive the protocol's last event.
struct Extensions {
    Mixing mixing = Mixing::none;
    /// Refuses to fall back on plain IKEv2.
    bool required = false;
    /// RFC 9867, with `Mixing::ppk`: each CREATE_CHILD_SA takes a further key. Either peer may start one.
    bool atRekeying = false;
    /// Handshakes a second for which a responder takes key, with a burst of one second's worth, or of one.
    /// It leaves further requests unanswered. 0 sets no limit.
    double keyedHandshakeRate = 0;
    /// Needed unless `mixing` is `none`. IKE starts it.
    SharedKeySource* keys = nullptr;
    /// Null for a `StandardDataPlane`. Who passes one also calls `ProtocolContext::addDataChannel`.
    DataPlane* dataPlane = nullptr;
};

}  // namespace rekeysim::core::ike
