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
/// input. Lines are UTF-8, and tabs separate their fields. In a field, `\\`, `\t` and `\n` stand for a
/// backslash, a tab and a newline.
std::optional<std::vector<Fields>> readPlanLines(std::istream& input);
/// One line of the engine's answer, without its newline.
std::string joinFields(const Fields& fields);

/// One run, as the Python package describes it in these lines:
///
///     network NAME
///         The network's module name. Other paths are relative to it.
///     time LIMIT WARMUP
///         `sim-time-limit` and `warmup-period`, in seconds.
///     rng INDEX SEED
///         One Mersenne Twister. SEED is seed-set * num-rngs + INDEX, unless `seed-INDEX-mt` is set.
///     module PATH CLASS CORE RNG
///         A module or channel, before its parameters. CLASS and CORE are its NED @class and @core, or empty.
///         RNG is the index to which its `rng-0` maps.
///     text PATH NAME VALUE
///         A string parameter, without quotes.
///     number PATH NAME VOLATILE MIN MAX EXPRESSION
///         Any other parameter, in its declared unit. VOLATILE is 0 or 1, and the bounds may be -inf and inf.
///         Those that are not volatile are evaluated once, in the order of the plan. See `Expression`.
///     node PATH FORWARDS NUMBER ROUTES
///         A `Node`, built from those of its submodules whose classes the engine knows. Each pair of numbers
///         in ROUTES is a `Route`.
///     interface PATH NODE INDEX ADDRESS FAR CHANNEL OUTSIDE
///         An `Interface`. The addresses are integers, and OUTSIDE says whether IPsec guards it.
///     header LINE
///         A line that starts both result files, from `version 3` to the blank line after the configuration.
///     record LINE
///         A `par` or `attr` line, which follows the header in the scalar file.
///     scalar NAME TITLE UNIT
///         A scalar of `metrics` to record. UNIT may be empty.
///     unrecorded NAME
///         A scalar that is turned off, or as PATH.NAME that of one sending direction. A result that has
///         neither this line nor `scalar` fails the run.
///     vector PATH NAME TITLE UNIT INTERPOLATION
///         A @statistic to record as NAME:vector.
///     output SCA VEC
///         The result files. VEC is written only if the plan has a `vector` line.
///     rare SEED DENSITY CHANCES RATES
///         The run forks branches, and writes their scores to SCA in place of scalars. DENSITY is the cap,
///         CHANCES has a field for each context, and RATES are pairs of a family and its birth rate.
///     run
///         Ends the plan: build the network, simulate, and write the results.
///     check
///         Ends the plan: build the network, run the events of time 0, and stop.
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
