#pragma once

#include <memory>

#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::mkmp {

/// One peer of MKMP's session key protocol. docs/models/mkmp.md has its state diagram.
std::unique_ptr<Protocol> makeMkmp(const ProtocolContext& context);

}  // namespace rekeysim::core::mkmp
