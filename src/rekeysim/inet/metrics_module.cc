#include "rekeysim/inet/metrics_module.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/common/packet/chunk/SequenceChunk.h>
#include <inet/common/packet/chunk/SliceChunk.h>

#include <string>

#include "rekeysim/core/version.h"
#include "rekeysim/inet/adapters.h"

namespace rekeysim {
namespace {

void noteDrop(const inet::Chunk* chunk, core::Fate fate) {
    if (const auto* packet = dynamic_cast<const ProtectedPacket*>(chunk)) {
        if (packet->journey) {
            packet->journey->copyDropped(fate);
        }
        // An encrypted frame may carry an IPsec packet.
        noteDrop(packet->payload.get(), fate);
    } else if (const auto* slice = dynamic_cast<const inet::SliceChunk*>(chunk)) {
        noteDrop(slice->getChunk().get(), fate);
    } else if (const auto* sequence = dynamic_cast<const inet::SequenceChunk*>(chunk)) {
        for (const auto& part : sequence->getChunks()) {
            noteDrop(part.get(), fate);
        }
    }
}

void noteDrop(const omnetpp::cObject* message, core::Fate fate) {
    // An Ethernet signal carries its frame inside.
    for (const auto* layer = dynamic_cast<const omnetpp::cPacket*>(message); layer != nullptr;
         layer = layer->getEncapsulatedPacket()) {
        const auto* packet = dynamic_cast<const inet::Packet*>(layer);
        if (packet != nullptr && packet->getBitLength() > 0) {
            noteDrop(packet->peekAll().get(), fate);
        }
    }
}

// Servers and compound applications report from a submodule.
bool isApplication(const omnetpp::cComponent* source) {
    return source != nullptr && (source->isName("app") || isApplication(source->getParentModule()));
}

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
    network->subscribe(inet::packetReceivedSignal, this);
    network->subscribe(discardedSignal_, this);
    omnetpp::createWatch("inFlight", ledger_->inFlight);
}

void MetricsModule::receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal,
                                  omnetpp::cObject* value, omnetpp::cObject* details) {
    if (signal == inet::packetReceivedSignal) {
        if (isApplication(source)) {
            ledger_->metrics.deliveredToApplication(
                toCore(omnetpp::simTime()),
                omnetpp::check_and_cast<omnetpp::cPacket*>(value)->getByteLength());
        }
    } else if (signal == discardedSignal_) {
        noteDrop(omnetpp::check_and_cast<omnetpp::cTimestampedValue*>(value)->objectValue(signal),
                 core::Fate::lostOnLink);
    } else {
        const auto* drop = dynamic_cast<const inet::PacketDropDetails*>(details);
        const auto reason = drop == nullptr ? inet::OTHER_PACKET_DROP : drop->getReason();
        if (reason == inet::QUEUE_OVERFLOW || reason == inet::CONGESTION) {
            noteDrop(value, core::Fate::droppedInQueue);
        } else if (reason != inet::NOT_ADDRESSED_TO_US) {
            noteDrop(value, core::Fate::lostOnLink);
        }
    }
}

void MetricsModule::finish() {
    runEnd_.requireReached();
    const core::Time end = toCore(omnetpp::simTime());
    for (std::int64_t i = 0; i < ledger_->lostOnLink + ledger_->droppedInQueue; ++i) {
        ledger_->metrics.packetEnded(
            end, i < ledger_->lostOnLink ? core::Fate::lostOnLink : core::Fate::droppedInQueue);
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
