#include "rekeysim/inet/metrics_module.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/common/lifecycle/NodeStatus.h>

#include <string>

#include "rekeysim/core/base/version.h"
#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/drops.h"
#include "rekeysim/inet/module_log.h"
#include "rekeysim/inet/packet_tools.h"

namespace rekeysim {
namespace {

std::string dotted(int version) {
    return std::to_string(version / 256) + "." + std::to_string(version % 256);
}

bool isRecorded(const std::string& scalar) {
    return omnetpp::getEnvir()->getConfig()->getAsBool(scalar.c_str(),
                                                       omnetpp::cConfigOption::get("scalar-recording"));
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
    traceOfRun().open(parameters, scalarFileOfRun());
    registerPacketTools();
    omnetpp::cModule* network = getSimulation()->getSystemModule();
    network->subscribe(inet::packetDroppedSignal, this);
    network->subscribe(discardedSignal_, this);
    network->subscribe(inet::NodeStatus::nodeStatusChangedSignal, this);
    lifecycleGuard_.watch(*network);
    deliveries_.emplace(*network, ledger_);
    omnetpp::createWatch("inFlight", inFlight_);
}

void MetricsModule::receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal,
                                  omnetpp::cObject* value, omnetpp::cObject* details) {
    if (signal == inet::NodeStatus::nodeStatusChangedSignal) {
        if (omnetpp::check_and_cast<inet::NodeStatus*>(value)->getState() == inet::NodeStatus::UP) {
            ledger_->nodesDown.erase(source->getId());
            ++ledger_->startups;
        } else {
            ledger_->nodesDown.insert(source->getId());
        }
    } else if (signal == discardedSignal_) {
        noteDrop(omnetpp::check_and_cast<omnetpp::cTimestampedValue*>(value)->objectValue(signal),
                 core::Fate::lostOnLink);
    } else if (const auto fate = fateOfDrop(*source, value, details)) {
        noteDrop(value, *fate);
    }
}

void MetricsModule::finish() {
    traceOfRun().close();
    runEnd_.requireReached();
    const core::Time end = toCore(omnetpp::simTime());
    for (const auto& [drop, count] : ledger_->dropped) {
        for (std::int64_t i = 0; i < count; ++i) {
            ledger_->metrics.of(drop.first).packetEnded(end, drop.second);
        }
    }
    for (const core::Scalar& scalar : ledger_->metrics.finish(end, ledger_->inFlight)) {
        record(*this, scalar, {});
    }
    const omnetpp::cModule* network = getSimulation()->getSystemModule();
    for (const auto& [path, name, scalars, kind] : ledger_->metrics.finishParts(end, ledger_->inFlight)) {
        omnetpp::cModule* owner = network->getModuleByPath(("." + path).c_str());
        omnetpp::opp_string_map attributes;
        attributes[kind] = name;
        for (const core::Scalar& scalar : scalars) {
            if (isRecorded(getFullPath() + "." + scalar.name)) {
                record(*owner, scalar, attributes);
            }
        }
    }
    omnetpp::opp_string_map provenance;
    provenance["engine"] = "inet";
    provenance["rekeysimVersion"] = core::rekeysimVersion;
    provenance["omnetppVersion"] = dotted(OMNETPP_VERSION);
    provenance["inetVersion"] = dotted(INET_VERSION) + "." + std::to_string(INET_PATCH_LEVEL);
    record(*this, {"resultFormat", core::resultFormatVersion}, provenance);
}

void MetricsModule::preDelete(omnetpp::cComponent* /*root*/) {
    if (ledger_) {
        ledger_->closed = true;
    }
}

void MetricsModule::record(omnetpp::cModule& owner, const core::Scalar& scalar,
                           omnetpp::opp_string_map attributes) {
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
    omnetpp::getEnvir()->recordScalar(&owner, scalar.name.c_str(), scalar.value, &attributes);
}

void MetricsModule::refreshDisplay() const {
    inFlight_ = ledger_->inFlight.total();
    getDisplayString().setTagArg("t", 0, (std::to_string(inFlight_) + " in flight").c_str());
}

}  // namespace rekeysim
