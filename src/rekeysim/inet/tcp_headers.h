#pragma once

#include <inet/transportlayer/tcp_common/TcpHeader.h>

#include "rekeysim/core/transport/tcp/header.h"

namespace rekeysim {

/// Without ports and checksum.
inet::Ptr<inet::tcp::TcpHeader> toInet(const core::tcp::Header& header);
core::tcp::Header toCore(const inet::tcp::TcpHeader& header);

}  // namespace rekeysim
