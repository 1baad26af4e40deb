#pragma once

#include "rekeysim/core/base/log.h"
#include "rekeysim/core/io/trace_file.h"
#include "rekeysim/inet/adapters.h"

namespace rekeysim {

inline core::TraceFile& traceOfRun() { return sharedInRun<core::TraceFile>("rekeysim.trace"); }

/// Takes the core's log of one module to `EV` and to the run's trace.
class ModuleLog : public core::Log {
  public:
    explicit ModuleLog(omnetpp::cModule& module) : module_(module) {}

  private:
    bool wanted() const override { return trace_.isOpen() || omnetpp::getEnvir()->isLoggingEnabled(); }

    void write(const std::string& line) override {
        // The core may be in another module's event, such as that of a key manager.
        const omnetpp::cContextSwitcher asOwner(&module_);
        using omnetpp::getThisPtr;
        EV_INFO << line << '\n';
        trace_.write(toCore(omnetpp::simTime()), pathInNetwork(module_), line);
    }

    omnetpp::cModule& module_;
    core::TraceFile& trace_ = traceOfRun();
};

}  // namespace rekeysim
