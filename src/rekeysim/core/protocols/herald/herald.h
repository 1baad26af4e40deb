#pragma once

#include <memory>

#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::herald {

/// One peer of Herald, which announces each key to the other and sends under it at once.
std::unique_ptr<Protocol> makeHerald(const ProtocolContext& context);

}  // namespace rekeysim::core::herald
