#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/metrics/account.h"

namespace rekeysim::core {

/// The time series and log lines that every sending direction has, whatever its protocol. All go to the
/// sender's module, also the series of packets that the receiver refuses. RekeyingProtocolBase.ned declares
/// them.
class Course {
  public:
    /// Nothing is recorded before this. `recorder` outlives the run's last event.
    void recordTo(Recorder& recorder) {
        recorder_ = &recorder;
        keyInUse_ = recorder.signal("keyInUse");
        keyInstalledAt_ = recorder.signal("keyInstalledAt");
        starving_ = recorder.signal("starving");
        outOfSync_ = recorder.signal("lostOutOfSync");
        heldBack_ = recorder.signal("lostHeldBack");
        rejected_ = recorder.signal("lostRejected");
        record(starving_, 0);
    }

    template <typename... Parts>
    void log(const Parts&... parts) const {
        if (recorder_ != nullptr) {
            recorder_->log(parts...);
        }
    }

    void keyUsed(std::uint64_t position, Spi spi, Time installedAt) {
        key_ = position;
        log("protects data with key ", position, ", ", ShownSpi{spi});
        record(keyInUse_, static_cast<double>(position));
        record(keyInstalledAt_, toSeconds(installedAt));
    }
    void keyRemoved() {
        key_.reset();
        log("has no key to protect data with");
        record(keyInUse_, -1);
    }
    void starving(bool starved) const {
        log(starved ? "waits for a key" : "no longer waits for a key");
        record(starving_, starved ? 1 : 0);
    }
    /// For a protocol's `status`.
    std::string keyShown() const { return key_ ? "key " + std::to_string(*key_) : "no key"; }

    /// Only the fates that count in `rekeyingLossRatio` are recorded.
    void packetLost(Fate fate, std::uint64_t keyPosition = 0) const {
        if (fate == Fate::heldBack) {
            record(heldBack_, 1);
        } else if (fate == Fate::outOfSync) {
            record(outOfSync_, static_cast<double>(keyPosition));
        } else if (fate == Fate::failedAuthentication || fate == Fate::replayed) {
            record(rejected_, static_cast<double>(keyPosition));
        }
    }

  private:
    void record(SignalId signal, double value) const {
        if (signal != unrecorded) {
            recorder_->record(signal, value);
        }
    }

    Recorder* recorder_ = nullptr;
    std::optional<std::uint64_t> key_;
    SignalId keyInUse_ = unrecorded;
    SignalId keyInstalledAt_ = unrecorded;
    SignalId starving_ = unrecorded;
    SignalId outOfSync_ = unrecorded;
    SignalId heldBack_ = unrecorded;
    SignalId rejected_ = unrecorded;
};

}  // namespace rekeysim::core
