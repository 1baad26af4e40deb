#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/base/warmup_levels.h"
#include "rekeysim/core/io/output_file.h"
#include "rekeysim/core/io/trace_file.h"
#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/embedded/plan.h"

namespace rekeysim::embedded {

/// The `.vec` file of a run, in OMNeT++'s format 3. It is written as the run goes, in blocks.
class VectorFile {
  public:
    VectorFile(const Plan& plan, const Scheduler& clock);

    core::SignalId find(const std::string& path, const std::string& name) const;
    void record(core::SignalId vector, double value);
    void close();

  private:
    void releaseLevels();
    void write(core::SignalId vector, Time time, double value);

    const Plan& plan_;
    const Scheduler& clock_;
    std::optional<core::OutputFile> file_;
    std::map<std::pair<std::string, std::string>, core::SignalId> ids_;
    std::vector<std::string> blocks_;
    core::WarmupLevels levels_;
};

/// The files that modules write to as the run goes.
struct Recordings {
    Recordings(const Plan& plan, const Scheduler& clock) : clock(clock), vectors(plan, clock) {}

    const Scheduler& clock;
    VectorFile vectors;
    core::TraceFile trace;
};

/// The time series and the log of one module.
template <typename Interface = core::Recorder>
class ModuleRecorder : public Interface, private core::Log {
  public:
    ModuleRecorder(Recordings& files, const Module& module) : files_(files), module_(module) {
        this->logTo(files.trace.isOpen() ? static_cast<core::Log*>(this) : nullptr);
    }

    core::SignalId signal(const char* name) override {
        return files_.vectors.find(module_.identity().path, name);
    }

    void record(core::SignalId signal, double value) override {
        if (signal != core::unrecorded) {
            files_.vectors.record(signal, value);
        }
    }

  private:
    void write(const std::string& line) override {
        files_.trace.write(files_.clock.now(), module_.identity().path, line);
    }

    Recordings& files_;
    const Module& module_;
};

/// Writes the `.sca` file of a run, in OMNeT++'s format 3.
void writeScalarFile(const Plan& plan, const core::Scalars& scalars,
                     const std::vector<core::PartResults>& parts, const std::string& digest);

}  // namespace rekeysim::embedded
