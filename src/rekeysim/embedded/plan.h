#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rekeysim/embedded/module.h"

namespace rekeysim::embedded {

using Fields = std::vector<std::string>;

/// The lines of the next plan, split into fields, with its `run` or `check` line last. Nothing at the end of
/// input.
std::optional<std::vector<Fields>> readPlanLines(std::istream& input);
/// One line of the engine's answer, without its newline.
std::string joinFields(const Fields& fields);

/// The name of one module of a vector, such as `app[2]`.
inline std::string indexed(const std::string& name, std::int64_t index) {
    return name + "[" + std::to_string(index) + "]";
}

/// One run, as docs/engine-protocol.md describes it.
struct Plan {
    struct Result {
        std::string path;
        std::string name;
        std::string title;
        std::string unit;
        std::string interpolation;
    };

    /// Evaluates the parameters that are not volatile. `clock` gives volatile ones their time.
    Plan(const std::vector<Fields>& lines, const Scheduler& clock);
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;

    bool has(const std::string& path) const { return modules.count(path) != 0; }
    const Module& module(const std::string& path) const;

    std::string network;
    Time timeLimit{0};
    Time warmup{0};
    std::map<int, RandomStream> randomStreams;
    std::map<std::string, Module> modules;
    std::string header;
    std::string records;
    std::vector<Result> scalars;
    /// Scalars that are declared, and turned off.
    std::vector<std::string> unrecorded;
    std::vector<Result> vectors;
    std::string scalarFile;
    std::string vectorFile;
    bool checkOnly = false;

  private:
    void readModelLine(const Fields& line, const Scheduler& clock);
    bool readOutputLine(const Fields& line);
};

}  // namespace rekeysim::embedded
