#pragma once

#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// The bytes of a packet or fragment before it is protected, from its IP header on.
core::Bytes bytesOf(const Packet& packet);

}  // namespace rekeysim::embedded
