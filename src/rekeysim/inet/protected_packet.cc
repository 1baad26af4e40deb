#include "rekeysim/inet/protected_packet.h"

#include <inet/networklayer/common/NetworkInterface.h>

#include "rekeysim/inet/node_module.h"

namespace rekeysim {

// A node that is down, or goes down, deletes packets without reporting a drop.
Journey::~Journey() {
    const omnetpp::cModule* holder =
        inFlight_ && !ledger_->closed ? omnetpp::getSimulation()->getContextModule() : nullptr;
    if (holder != nullptr) {
        const inet::NetworkInterface* interface = inet::findContainingNicModule(holder);
        if (!nodeIsUp(*holder) || (interface != nullptr && !interface->isUp())) {
            copyDropped(core::Fate::lostOnLink);
        }
    }
    land();
}

}  // namespace rekeysim
