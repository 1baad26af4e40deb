#include "rekeysim/inet/key_source_module.h"

#include <string>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/metrics_module.h"

namespace rekeysim {

Define_Module(KeySourceModule);

void KeySourceModule::initialize(int stage) {
    if (stage == inet::INITSTAGE_TRANSPORT_LAYER) {
        supply_ = std::make_unique<core::KeyLink>(
            core::makeKeySource(coreName(*this), NedParameters(*this)), [this] { return dblrand(); },
            MetricsModule::of(*this).ledger()->metrics);
    }
}

void KeySourceModule::refreshDisplay() const {
    if (supply_) {
        getDisplayString().setTagArg("t", 0,
                                     (std::to_string(supply_->unclaimedBits()) + " bits stored").c_str());
    }
}

}  // namespace rekeysim
