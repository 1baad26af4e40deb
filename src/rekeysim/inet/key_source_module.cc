#include "rekeysim/inet/key_source_module.h"

#include <inet/common/InitStages.h>

#include <cmath>
#include <string>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/metrics_module.h"

namespace rekeysim {

/// Every IKeySource.
class KeySourceModule : public omnetpp::cSimpleModule, private core::Recorder {
  private:
    int numInitStages() const override { return inet::NUM_INIT_STAGES; }

    void initialize(int stage) override {
        if (stage == inet::INITSTAGE_TRANSPORT_LAYER) {
            hasOwnPlace_ = hasGUI() && getDisplayString().containsTag("p");
            store_ = &keySupply().addSource(
                pathInNetwork(*this), coreName(*this), parameters_, [this] { return dblrand(); }, *this,
                MetricsModule::of(*this).ledger()->metrics);
        }
    }

    void refreshDisplay() const override {
        if (store_ != nullptr) {
            getDisplayString().setTagArg("t", 0, store_->status(toCore(omnetpp::simTime())).c_str());
            standBetweenEnds();
        }
    }

    /// A link of a QKD network has no connections, so the layout would put it anywhere.
    void standBetweenEnds() const {
        const auto names = omnetpp::cStringTokenizer(par("between"), " ,\t").asVector();
        if (hasOwnPlace_ || names.size() != 2) {
            return;
        }
        omnetpp::cFigure::Point middle;
        for (const std::string& name : names) {
            const omnetpp::cModule* end = getParentModule()->findModuleByPath(("." + name).c_str());
            if (end == nullptr) {
                return;
            }
            middle = middle + omnetpp::getEnvir()->getSubmoduleBounds(end).getCenter() / 2;
        }
        if (!std::isnan(middle.x)) {
            getDisplayString().setTagArg("p", 0, std::lround(middle.x));
            getDisplayString().setTagArg("p", 1, std::lround(middle.y));
            getDisplayString().setTagArg("is", 0, "vs");
        }
    }

    core::SignalId signal(const char* name) override { return registerSignal(name); }
    void record(core::SignalId signal, double value) override { emit(signal, value); }

    NedParameters parameters_{*this};
    const core::KeyStore* store_ = nullptr;
    bool hasOwnPlace_ = false;
};

Define_Module(KeySourceModule);

core::KeySupply& keySupply() { return sharedInRun<core::KeySupply>("rekeysim.keys"); }

core::KeySupply::Keys keysOf(omnetpp::cModule& user) {
    const omnetpp::cModule* source = user.findModuleByPath(user.par("keySourceModule"));
    return keySupply().named(NedParameters(user), source == nullptr ? "" : pathInNetwork(*source),
                             inetHosts());
}

}  // namespace rekeysim
