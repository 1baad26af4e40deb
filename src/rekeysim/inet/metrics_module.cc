#include "rekeysim/inet/metrics_module.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>

#include <string>

#include "rekeysim/core/base/version.h"
#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/drops.h"

namespace rekeysim {
namespace {

std::string dotted(int version) {
    return std::to_string(version / 256) + "." + std::to_string(version % 256);
}

}  // namespace

Define_Module(MetricsModule);

MetricsModule& MetricsModule::of(omnetpp::cModule& user) {
    return *inet::getModuleFromPar<MetricsModule>(user.par("metricsModule"), &user);
}

void MetricsModule::initialize() {
    ledger_ = std::make_shared<Ledger>(toCore(getSimulation()->getWarmupPeriod()));
    const NedParameters parameters(*this);
    parameters.checkRanges();
    ledger_->metrics.configure(parameters);
    omnetpp::cModule* network = getSimulation()->getSystemModule();
    network->subscribe(inet::packetDroppedSignal, this);
    network->subscribe(discardedSignal_, this);
    deliveries_.emplace(*network, ledger_);
    omnetpp::createWatch("inFlight", ledger_->inFlight);
}

void MetricsModule::receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal,
                                  omnetpp::cObject* value, omnetpp::cObject* details) {
    if (signal == discardedSignal_) {
        noteDrop(omnetpp::check_and_cast<omnetpp::cTimestampedValue*>(value)->objectValue(signal),
                 core::Fate::lostOnLink);
    } else if (const auto fate = fateOfDrop(*source, value, details)) {
        noteDrop(value, *fate);
    }
}

void MetricsModule::finish() {
    runEnd_.requireReached();
    const core::Time end = toCore(omnetpp::simTime());
    for (const auto& [fate, count] : ledger_->dropped) {
        for (std::int64_t i = 0; i < count; ++i) {
            ledger_->metrics.packetEnded(end, fate);
        }
    }
    for (const core::Scalar& scalar : ledger_->metrics.finish(end, ledger_->inFlight)) {
        record(scalar, {});
    }
    omnetpp::opp_string_map provenance;
    provenance["engine"] = "inet";
    provenance["rekeysimVersion"] = core::rekeysimVersion;
    provenance["omnetppVersion"] = dotted(OMNETPP_VERSION);
    provenance["inetVersion"] = dotted(INET_VERSION) + "." + std::to_string(INET_PATCH_LEVEL);
    record({"resultFormat", core::resultFormatVersion}, provenance);
}

void MetricsModule::record(const core::Scalar& scalar, omnetpp::opp_string_map attributes) {
    const omnetpp::cProperty* declared = getProperties()->get("scalar", scalar.name.c_str());
    for (int id = 0; declared == nullptr && id <= getSimulation()->getLastComponentId(); ++id) {
        if (const omnetpp::cModule* module = getSimulation()->getModule(id)) {
            declared = module->getProperties()->get("metric", scalar.name.c_str());
        }
    }
    if (declared == nullptr) {
        throw omnetpp::cRuntimeError("No NED type of this network declares @metric[%s]", scalar.name.c_str());
    }
    for (const char* key : {"title", "unit"}) {
        if (declared->containsKey(key)) {
            attributes[key] = declared->getValue(key);
        }
    }
    omnetpp::getEnvir()->recordScalar(this, scalar.name.c_str(), scalar.value, &attributes);
}

void MetricsModule::refreshDisplay() const {
    getDisplayString().setTagArg("t", 0, (std::to_string(ledger_->inFlight) + " in flight").c_str());
}

}  // namespace rekeysim
