#pragma once

#include <inet/common/INETDefs.h>
#include <inet/common/Units.h>

#include <functional>
#include <string>
#include <utility>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/time.h"

#if OMNETPP_VERSION < 0x0601
#error "rekeysim needs OMNeT++ 6.1 or later"
#endif
#if INET_VERSION < 0x0405
#error "rekeysim needs INET 4.5 or later"
#endif

namespace rekeysim {

inline core::Time toCore(const omnetpp::SimTime& time) {
    return core::Time(time.inUnit(omnetpp::SIMTIME_PS));
}
inline omnetpp::SimTime toSimTime(core::Time time) { return {time.count(), omnetpp::SIMTIME_PS}; }

/// Rounds up.
inline std::int64_t inBytes(inet::units::values::b length) {
    return (static_cast<std::int64_t>(length.get()) + 7) / 8;
}

/// The one value of this name that all modules of the run share. The first call makes it from `arguments`.
template <typename Value, typename... Arguments>
Value& sharedInRun(const char* name, Arguments&&... arguments) {
    return inet::getSimulationOrSharedDataManager()->getSharedVariable<Value>(
        name, std::forward<Arguments>(arguments)...);
}

/// The run's scalar file, beside which captures and traces lie.
inline std::string scalarFileOfRun() {
    return omnetpp::getEnvir()->getConfig()->getAsFilename(omnetpp::cConfigOption::get("output-scalar-file"));
}

/// A component's parameters as the core sees them, each checked against its `@min` and `@max`.
class NedParameters : public core::Parameters {
  public:
    explicit NedParameters(omnetpp::cComponent& component) : component_(component) {}

    double number(const char* name) const override { return sampler(name)(); }
    std::string text(const char* name) const override { return component_.par(name).stdstringValue(); }
    std::function<double()> sampler(const char* name) const override;
    [[noreturn]] void reject(const char* name, const std::string& problem) const override;

    /// Checks all that are not volatile, in NED's order, so that a fault is not blamed on a parameter derived
    /// from it.
    void checkRanges() const;

  private:
    omnetpp::cComponent& component_;
};

/// The value of a NED type's `@core` property.
std::string coreName(const omnetpp::cComponent& component);

/// The full path without the network's name.
std::string pathInNetwork(const omnetpp::cModule& module);

/// Finds hosts by any name that INET's address resolver takes.
core::HostLookup inetHosts();

}  // namespace rekeysim
