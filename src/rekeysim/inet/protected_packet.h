#pragma once

#include <inet/common/packet/chunk/FieldsChunk.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/metrics.h"

namespace rekeysim {

/// The metrics of a run, kept alive by the packets that may still report to them.
struct Ledger {
    explicit Ledger(core::Time warmup) : metrics(warmup) {}

    core::Metrics metrics;
    std::int64_t inFlight = 0;
};

/// The journey of one measured data packet, shared by all its copies and fragments.
///
/// A drop counts only once no copy is left that could arrive. A packet that vanishes with no drop
/// reported counts as nothing, and the ledger fails.
class Journey {
  public:
    Journey(std::shared_ptr<Ledger> ledger, core::Time sentAt) : ledger_(std::move(ledger)), sentAt_(sentAt) {
        ++ledger_->inFlight;
    }
    Journey(const Journey&) = delete;
    Journey& operator=(const Journey&) = delete;

    ~Journey() {
        if (end() && dropped_) {
            ledger_->metrics.packetEnded(sentAt_, *dropped_);
        }
    }

    void copyDropped(core::Fate fate) { dropped_ = dropped_.value_or(fate); }

    /// True the first time.
    bool end() {
        ledger_->inFlight -= ended_ ? 0 : 1;
        return !std::exchange(ended_, true);
    }

  private:
    std::shared_ptr<Ledger> ledger_;
    core::Time sentAt_;
    std::optional<core::Fate> dropped_;
    bool ended_ = false;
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
