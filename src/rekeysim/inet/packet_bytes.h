#pragma once

#include <inet/common/packet/Packet.h>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/wire/capture.h"

namespace rekeysim {

/// The bytes of a part of a packet. Where INET only declares a checksum, it is computed for an IPv4 header
/// and zero for UDP and TCP. A chunk that INET cannot serialize becomes filler.
core::Bytes bytesOf(const inet::Ptr<const inet::Chunk>& chunk);

/// The capture that all modules of this run share.
core::wire::Capture& captureOfRun();

}  // namespace rekeysim
