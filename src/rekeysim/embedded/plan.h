#pragma once

#include <cstddef>
#include <istream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rekeysim/core/base/address.h"
#include "rekeysim/embedded/module.h"

namespace rekeysim::embedded {

using Fields = std::vector<std::string>;

/// The lines of the next plan, split into fields, with its `run` or `check` line last. Nothing at the end of
/// input.
std::optional<std::vector<Fields>> readPlanLines(std::istream& input);
/// One line of the engine's answer, without its newline.
std::string joinFields(const Fields& fields);

/// One run, as docs/reference/run-plans.md describes it.
struct Plan {
    struct Result {
        std::string path;
        std::string name;
        std::string title;
        std::string unit;
        std::string interpolation;
    };

    /// The nodes whose numbers run from `first` up to that of the next route are behind `interface`.
    struct Route {
        std::size_t first;
        /// Negative for none.
        int interface;
    };

    struct Node {
        std::string path;
        bool forwards;
        /// What routes know it by.
        std::size_t number;
        std::vector<Route> routes;
    };

    /// One end of a link.
    struct Interface {
        std::string path;
        /// A place in `nodes`.
        std::size_t node;
        std::size_t index;
        core::Address address;
        core::Address farAddress;
        /// The path of the channel on which it sends.
        std::string channel;
        bool isOutside;
    };

    /// Evaluates the parameters that are not volatile. `clock` gives volatile ones their time.
    Plan(const std::vector<Fields>& lines, const Scheduler& clock);
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;

    bool has(const std::string& path) const { return modules.count(path) != 0; }
    const Module& module(const std::string& path) const;
    /// The submodules of a module, in their order.
    const std::vector<const Module*>& partsOf(const std::string& path) const { return parts_.at(path); }
    /// A path from the top, without the network's name if it has that.
    std::string relativePath(const std::string& path) const;
    /// The module whose path, in OMNeT++'s notation, a parameter of `user` gives. Null if there is none.
    const Module* namedBy(const Module& user, const char* parameter) const;

    std::string network;
    Time timeLimit{0};
    Time warmup{0};
    std::map<int, RandomStream> randomStreams;
    std::map<std::string, Module> modules;
    std::vector<const Module*> inOrder;
    std::string metricsPath;
    std::vector<Node> nodes;
    std::vector<Interface> interfaces;
    std::string header;
    std::string records;
    std::vector<Result> scalars;
    /// Scalars that are declared, and turned off.
    std::vector<std::string> unrecorded;
    std::vector<Result> vectors;
    std::string scalarFile;
    std::string vectorFile;
    /// The `rare` line, if there is one.
    Fields rare;
    bool checkOnly = false;

  private:
    void readModelLine(const Fields& line, const Scheduler& clock);
    bool readTopologyLine(const Fields& line);
    bool readOutputLine(const Fields& line);

    std::map<std::string, std::vector<const Module*>> parts_;
};

}  // namespace rekeysim::embedded
