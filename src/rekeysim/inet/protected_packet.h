#pragma once

#include <inet/common/packet/chunk/FieldsChunk.h>

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim {

/// The metrics of a run, kept alive by the packets that may still report to them.
struct Ledger {
    explicit Ledger(core::Time warmup) : metrics(warmup) {}

    core::Metrics metrics;
    std::int64_t inFlight = 0;
    /// Packets that ended on their way, by cause.
    std::map<core::Fate, std::int64_t> dropped;
};

/// The journey of one measured data packet, shared by all its copies and fragments.
///
/// The first drop counts, unless a copy arrives after all. A packet that vanishes with no drop
/// reported counts as nothing, and the ledger fails.
class Journey {
  public:
    explicit Journey(std::shared_ptr<Ledger> ledger) : ledger_(std::move(ledger)) {
        moveTo(&ledger_->inFlight);
    }
    Journey(const Journey&) = delete;
    Journey& operator=(const Journey&) = delete;

    ~Journey() {
        if (count_ == &ledger_->inFlight) {
            moveTo(nullptr);
        }
    }

    void copyDropped(core::Fate fate) {
        if (count_ == &ledger_->inFlight) {
            moveTo(&ledger_->dropped[fate]);
        }
    }

    /// True for the first copy to arrive, whose fate the receiver's IPsec then counts.
    bool arrive() {
        const bool first = count_ != nullptr;
        moveTo(nullptr);
        return first;
    }

  private:
    void moveTo(std::int64_t* count) {
        if (count_ != nullptr) {
            --*count_;
        }
        count_ = count;
        if (count_ != nullptr) {
            ++*count_;
        }
    }

    std::shared_ptr<Ledger> ledger_;
    /// The ledger's count that this packet is in.
    std::int64_t* count_ = nullptr;
};

/// An ESP or AH packet. It is one chunk, so nothing on the path can look into the payload.
class ProtectedPacket : public inet::FieldsChunk {
  public:
    ProtectedPacket* dup() const override { return new ProtectedPacket(*this); }

    std::ostream& printFieldsToStream(std::ostream& stream, int /*level*/, int /*flags*/) const override {
        return stream << ", spi = " << envelope.spi << ", sequence = " << envelope.sequence;
    }

    core::Envelope envelope;
    core::Flow flow;
    inet::Ptr<const inet::Chunk> payload;
    std::shared_ptr<Journey> journey;
};

}  // namespace rekeysim
