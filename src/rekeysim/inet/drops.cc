#include "rekeysim/inet/drops.h"

#include <inet/common/Simsignals.h>
#include <inet/common/packet/chunk/SequenceChunk.h>
#include <inet/common/packet/chunk/SliceChunk.h>
#include <inet/networklayer/ipv4/Ipv4.h>
#include <inet/queueing/contract/IPacketQueue.h>

#include "rekeysim/inet/protected_packet.h"

namespace rekeysim {
namespace {

void noteDropIn(const inet::Chunk* chunk, core::Fate fate) {
    if (const auto* packet = dynamic_cast<const ProtectedPacket*>(chunk)) {
        if (packet->journey) {
            packet->journey->copyDropped(fate);
        }
        // An encrypted frame may carry an IPsec packet.
        noteDropIn(packet->payload.get(), fate);
    } else if (const auto* slice = dynamic_cast<const inet::SliceChunk*>(chunk)) {
        noteDropIn(slice->getChunk().get(), fate);
    } else if (const auto* sequence = dynamic_cast<const inet::SequenceChunk*>(chunk)) {
        for (const auto& part : sequence->getChunks()) {
            noteDropIn(part.get(), fate);
        }
    }
}

bool isInQueue(const omnetpp::cComponent* component) {
    return component != nullptr && (dynamic_cast<const inet::queueing::IPacketQueue*>(component) != nullptr ||
                                    isInQueue(component->getParentModule()));
}

// INET gives no reason when RED drops a packet, nor when IPv4 may not cut one.
core::Fate fateWithoutReason(const omnetpp::cComponent& source, const omnetpp::cObject* message) {
    if (isInQueue(&source)) {
        return core::Fate::droppedInQueue;
    }
    const auto* packet = dynamic_cast<const inet::Packet*>(message);
    const bool tooBig = packet != nullptr && dynamic_cast<const inet::Ipv4*>(&source) != nullptr &&
                        packet->peekAtFront<inet::Ipv4Header>()->getDontFragment();
    return tooBig ? core::Fate::tooBig : core::Fate::notForwarded;
}

}  // namespace

std::optional<core::Fate> fateOfDrop(const omnetpp::cComponent& source, const omnetpp::cObject* message,
                                     const omnetpp::cObject* details) {
    const auto* drop = dynamic_cast<const inet::PacketDropDetails*>(details);
    switch (drop == nullptr ? inet::OTHER_PACKET_DROP : drop->getReason()) {
        case inet::NOT_ADDRESSED_TO_US:
        case inet::DUPLICATE_DETECTED:
            return std::nullopt;
        case inet::INCORRECTLY_RECEIVED:
        case inet::INTERFACE_DOWN:
        case inet::NO_CARRIER:
        case inet::RETRY_LIMIT_REACHED:
            return core::Fate::lostOnLink;
        case inet::QUEUE_OVERFLOW:
        case inet::CONGESTION:
            return core::Fate::droppedInQueue;
        case inet::OTHER_PACKET_DROP:
            return fateWithoutReason(source, message);
        default:
            return core::Fate::notForwarded;
    }
}

void noteDrop(const omnetpp::cObject* message, core::Fate fate) {
    // An Ethernet signal carries its frame inside.
    for (const auto* layer = dynamic_cast<const omnetpp::cPacket*>(message); layer != nullptr;
         layer = layer->getEncapsulatedPacket()) {
        const auto* packet = dynamic_cast<const inet::Packet*>(layer);
        if (packet != nullptr && packet->getBitLength() > 0) {
            noteDropIn(packet->peekAll().get(), fate);
        }
    }
}

}  // namespace rekeysim
