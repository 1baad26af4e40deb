#pragma once

#include <inet/common/InitStages.h>

#include <memory>

#include "rekeysim/core/keys/key_link.h"

namespace rekeysim {

/// Every IKeySource: the core's key link, with the source that the NED type names.
class KeySourceModule : public omnetpp::cSimpleModule {
  public:
    /// Exists from the transport layer's stage of initialization on.
    core::KeyManager& keys() { return *supply_; }

  private:
    int numInitStages() const override { return inet::NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void refreshDisplay() const override;

    std::unique_ptr<core::KeyLink> supply_;
};

}  // namespace rekeysim
