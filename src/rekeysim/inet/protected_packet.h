#pragma once

#include <inet/common/packet/chunk/FieldsChunk.h>

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim {

/// The metrics of a run, kept alive by the packets that may still report to them.
struct Ledger {
    explicit Ledger(core::Time warmup) : metrics(warmup) {}

    core::Metrics metrics;
    core::InFlight inFlight;
    /// Packets that ended on their way, by direction and cause.
    std::map<std::pair<core::DirectionId, core::Fate>, std::int64_t> dropped;
    /// The nodes that have gone down and are not yet up, by module ID, and how often one has come up.
    std::set<int> nodesDown;
    std::int64_t startups = 0;
    /// The network is being deleted.
    bool closed = false;
};

/// The journey of one measured data packet, shared by all its copies and fragments.
///
/// The first drop counts, unless a copy arrives after all. A packet that vanishes with no drop
/// reported counts as nothing, and the ledger fails, unless a node or interface was down.
class Journey {
  public:
    Journey(std::shared_ptr<Ledger> ledger, core::DirectionId direction)
        : ledger_(std::move(ledger)), direction_(direction) {
        ledger_->inFlight.add(direction_);
    }
    Journey(const Journey&) = delete;
    Journey& operator=(const Journey&) = delete;

    ~Journey();

    void copyDropped(core::Fate fate) {
        if (land()) {
            dropped_ = &ledger_->dropped[{direction_, fate}];
            ++*dropped_;
        }
    }

    /// True for the first copy to arrive, whose fate the receiver's IPsec then counts.
    bool arrive() {
        if (dropped_ == nullptr) {
            return land();
        }
        --*std::exchange(dropped_, nullptr);
        return true;
    }

  private:
    /// Whether it was still in flight.
    bool land() {
        if (inFlight_) {
            ledger_->inFlight.add(direction_, -1);
        }
        return std::exchange(inFlight_, false);
    }

    std::shared_ptr<Ledger> ledger_;
    core::DirectionId direction_;
    std::int64_t startupsBefore_ = ledger_->startups;
    bool inFlight_ = true;
    /// The ledger's count of drops that this packet is in.
    std::int64_t* dropped_ = nullptr;
};

/// An ESP or AH packet. It is one chunk, so nothing on the path can look into the payload.
class ProtectedPacket : public inet::FieldsChunk {
  public:
    ProtectedPacket* dup() const override { return new ProtectedPacket(*this); }

    std::ostream& printFieldsToStream(std::ostream& stream, int /*level*/, int /*flags*/) const override {
        return stream << ", " << core::ShownSpi{envelope.spi} << ", key = " << envelope.keyPosition
                      << ", sequence = " << envelope.sequence;
    }

    core::Envelope envelope;
    core::Flow flow;
    inet::Ptr<const inet::Chunk> payload;
    std::shared_ptr<Journey> journey;
};

}  // namespace rekeysim
