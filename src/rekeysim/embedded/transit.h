#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>

#include "rekeysim/core/ipsec/reassembly.h"
#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// Follows the protected packets of a run from one end of their tunnel to the other, so that the packet
/// ledger counts each once, however many links it crosses and in however many fragments.
class Transit {
  public:
    explicit Transit(core::Metrics& metrics) : metrics_(metrics) {}

    /// A whole protected packet is about to be cut.
    void cut(Packet& packet) {
        packet.outer.identification = ++lastIdentification_;
        if (packet.measuredBy(metrics_)) {
            inFragments_.emplace(lastIdentification_, packet.envelope.direction);
        }
    }

    /// Takes a fragment at the end of its way. True if it was the last to come, and is now the whole packet.
    bool joins(core::Time now, Packet& packet) {
        const Fragment fragment = std::exchange(packet.outer, {});
        if (!reassembly_.completes(now, 0, fragment.identification, fragment.bytes, packet.envelope.bytes)) {
            return false;
        }
        inFragments_.erase(fragment.identification);
        return true;
    }

    /// Takes any packet. One in fragments has the fate of the first that is dropped.
    void drop(const Packet& packet, core::Fate fate) {
        if (packet.outer.isCut() ? inFragments_.erase(packet.outer.identification) != 0
                                 : packet.envelope.isData) {
            metrics_.of(packet.envelope.direction).packetEnded(packet.envelope.sentAt, fate);
        }
    }

    /// The measured data packets under way. `holders` have all that wait or travel, and a `forEachPacket`.
    template <typename Holders>
    core::InFlight inFlight(const Holders& holders) const {
        core::InFlight count;
        for (const auto& [identification, direction] : inFragments_) {
            count.add(direction);
        }
        holders.forEachPacket([&](const Packet& packet) {
            if (packet.isProtected && !packet.outer.isCut() && packet.measuredBy(metrics_)) {
                count.add(packet.envelope.direction);
            }
        });
        return count;
    }

  private:
    core::Metrics& metrics_;
    std::uint32_t lastIdentification_ = 0;
    core::Reassembly reassembly_;
    /// The measured data packets in fragments that are not yet whole, and of which none was dropped.
    std::unordered_map<std::uint32_t, core::DirectionId> inFragments_;
};

}  // namespace rekeysim::embedded
