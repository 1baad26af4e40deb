#include "rekeysim/inet/protected_packet.h"

#include <inet/networklayer/common/NetworkInterface.h>

namespace rekeysim {
namespace {

/// For a node that started down, or has no `NodeStatus`.
bool holderIsDown() {
    const omnetpp::cModule* holder = omnetpp::getSimulation()->getContextModule();
    const inet::NetworkInterface* interface =
        holder == nullptr ? nullptr : inet::findContainingNicModule(holder);
    return interface != nullptr && !interface->isUp();
}

}  // namespace

// A node that is down, or goes down, deletes packets without reporting a drop. If a switch has flooded the
// packet, its last copy may end elsewhere and later.
Journey::~Journey() {
    if (inFlight_ && !ledger_->closed &&
        (!ledger_->nodesDown.empty() || ledger_->startups != startupsBefore_ || holderIsDown())) {
        copyDropped(core::Fate::lostOnLink);
    }
    land();
}

}  // namespace rekeysim
