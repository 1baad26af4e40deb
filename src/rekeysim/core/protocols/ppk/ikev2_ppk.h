#pragma once

#include <memory>

#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::ppk {

/// One peer of IKEv2 with a PPK, with the parameters of Ikev2Ppk.ned.
std::unique_ptr<Protocol> makeIkev2Ppk(const ProtocolContext& context);

}  // namespace rekeysim::core::ppk
