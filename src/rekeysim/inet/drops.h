#pragma once

#include <inet/common/packet/Packet.h>

#include <optional>

#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim {

/// What a drop that `source` reports by INET's `packetDropped` signal does to a packet. Nothing if it only
/// ends a copy that was never needed.
std::optional<core::Fate> fateOfDrop(const omnetpp::cComponent& source, const omnetpp::cObject* message,
                                     const omnetpp::cObject* details);

/// Enters a drop in the ledger, for each protected packet of which `message` holds a part.
void noteDrop(const omnetpp::cObject* message, core::Fate fate);

}  // namespace rekeysim
