#include "rekeysim/inet/run_end.h"

#include <omnetpp.h>

namespace rekeysim {
namespace {

/// In seconds, and negative if the option is not set.
double configuredLimit(const char* option) {
    return omnetpp::getEnvir()->getConfig()->getAsDouble(omnetpp::cConfigOption::get(option), -1);
}

void requireWithinLimit(const char* option, double seconds) {
    if (const double limit = configuredLimit(option); limit >= 0 && seconds >= limit) {
        throw omnetpp::cRuntimeError(
            "The %s cut the run off, so it records no metrics. End it with a sim-time-limit", option);
    }
}

}  // namespace

void RunEnd::requireReached() const {
    // The limit is itself an event, so a run that has no other events left still reaches it.
    const double limit = configuredLimit("sim-time-limit");
    if (limit < 0) {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - realStart_;
        requireWithinLimit("cpu-time-limit", static_cast<double>(std::clock() - cpuStart_) / CLOCKS_PER_SEC);
        requireWithinLimit("real-time-limit", elapsed.count());
    } else if (omnetpp::simTime() < omnetpp::SimTime(limit)) {
        throw omnetpp::cRuntimeError(
            "The run ended at %gs, before its sim-time-limit of %gs, so it records no metrics",
            omnetpp::simTime().dbl(), limit);
    }
}

}  // namespace rekeysim
