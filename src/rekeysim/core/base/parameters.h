#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <sstream>
#include <string>

#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

/// The NED parameters of one module, in their declared units. The engine has checked each number
/// against its `@min` and `@max`.
class Parameters {
  public:
    virtual ~Parameters() = default;

    virtual double number(const char* name) const = 0;
    virtual std::string text(const char* name) const = 0;

    /// Reads a volatile parameter afresh at each call. It may outlive this object, not the module.
    virtual std::function<double()> sampler(const char* name) const = 0;

    /// Fails the run, blaming the parameter. `problem` gives the cause and the mend.
    [[noreturn]] virtual void reject(const char* name, const std::string& problem) const = 0;

    std::int64_t integer(const char* name) const { return static_cast<std::int64_t>(number(name)); }
    bool flag(const char* name) const { return number(name) != 0; }
    Time duration(const char* name) const { return fromSeconds(number(name)); }
};

/// False for NaN too. The slack is for units: 100us converts to just under 0.0001.
inline bool within(double value, double least, double most) {
    constexpr double slack = 1e-14;
    return value >= least - (slack * std::fabs(least)) && value <= most + (slack * std::fabs(most));
}

/// What an engine reports of a number outside its `@min` and `@max`.
inline std::string outOfRange(double value, double least, double most) {
    std::ostringstream text;
    text << "the value " << value << " is out of range. Keep it from " << least << " to " << most << ".";
    return text.str();
}

}  // namespace rekeysim::core
