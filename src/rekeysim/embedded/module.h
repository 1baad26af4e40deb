#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/embedded/expression.h"
#include "rekeysim/embedded/scheduler.h"

namespace rekeysim::embedded {

/// A fault that the user can mend by changing one parameter.
class ParameterError : public std::runtime_error {
  public:
    ParameterError(std::string path, std::string name, const std::string& problem)
        : std::runtime_error(problem), path(std::move(path)), name(std::move(name)) {}

    std::string path;
    std::string name;
};

/// A module or channel of a plan: its type, its random stream and its parameters.
class Module : public core::Parameters {
  public:
    struct Identity {
        std::string path;
        /// The NED properties `@class` and `@core`.
        std::string className;
        std::string coreName;
    };

    Module(Identity identity, RandomStream& random, const Scheduler& clock)
        : identity_(std::move(identity)), random_(random), clock_(clock) {}

    const Identity& identity() const { return identity_; }
    RandomStream& random() const { return random_; }

    bool hasText(const std::string& name) const { return texts_.count(name) != 0; }
    void setText(const std::string& name, std::string value) { texts_[name] = std::move(value); }
    /// Evaluates the expression now, unless it is volatile.
    void setNumber(const std::string& name, Expression value, bool isVolatile, double least, double most);

    double number(const char* name) const override { return samplerAt(name)(clock_.now()); }
    std::string text(const char* name) const override;
    std::function<double()> sampler(const char* name) const override;
    [[noreturn]] void reject(const char* name, const std::string& problem) const override;

    /// Like `sampler`, for a caller that works ahead of the clock.
    std::function<double(Time)> samplerAt(const std::string& name) const;

  private:
    Identity identity_;
    RandomStream& random_;
    const Scheduler& clock_;
    std::map<std::string, std::string> texts_;
    std::map<std::string, std::function<double(Time)>> numbers_;
};

}  // namespace rekeysim::embedded
