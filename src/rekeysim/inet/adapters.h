#pragma once

#include <inet/common/INETDefs.h>

#include <functional>
#include <string>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/time.h"

#if OMNETPP_VERSION < 0x0602
#error "rekeysim needs OMNeT++ 6.2 or later"
#endif
#if INET_VERSION < 0x0406
#error "rekeysim needs INET 4.6 or later"
#endif

namespace rekeysim {

inline core::Time toCore(const omnetpp::SimTime& time) {
    return core::Time(time.inUnit(omnetpp::SIMTIME_PS));
}
inline omnetpp::SimTime toSimTime(core::Time time) { return {time.count(), omnetpp::SIMTIME_PS}; }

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
