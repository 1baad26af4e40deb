#include "rekeysim/inet/adapters.h"

#include <inet/networklayer/common/L3AddressResolver.h>

#include <limits>

namespace rekeysim {
namespace {

double bound(const omnetpp::cPar& parameter, const char* property, double otherwise) {
    const omnetpp::cProperty* found = parameter.getProperties()->get(property);
    return found == nullptr ? otherwise : omnetpp::opp_atof(found->getValue(omnetpp::cProperty::DEFAULTKEY));
}

double valueOf(const omnetpp::cPar& parameter) {
    switch (parameter.getType()) {
        case omnetpp::cPar::BOOL:
            return parameter.boolValue() ? 1 : 0;
        case omnetpp::cPar::INT:
            return static_cast<double>(parameter.intValue());
        default:
            return parameter.doubleValue();
    }
}

}  // namespace

std::function<double()> NedParameters::sampler(const char* name) const {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const omnetpp::cPar& parameter = component_.par(name);
    return [self = *this, &parameter, least = bound(parameter, "min", -infinity),
            most = bound(parameter, "max", infinity)] {
        const double value = valueOf(parameter);
        if (!core::within(value, least, most)) {
            self.reject(parameter.getName(), core::outOfRange(value, least, most));
        }
        return value;
    };
}

void NedParameters::checkRanges() const {
    for (int i = 0; i < component_.getNumParams(); ++i) {
        const omnetpp::cPar& parameter = component_.par(i);
        if (parameter.isNumeric() && !parameter.isVolatile()) {
            number(parameter.getName());
        }
    }
}

void NedParameters::reject(const char* name, const std::string& problem) const {
    throw omnetpp::cRuntimeError("%s: %s.%s: %s", component_.par(name).getSourceLocation().c_str(),
                                 component_.getFullPath().c_str(), name, problem.c_str());
}

std::string coreName(const omnetpp::cComponent& component) {
    const omnetpp::cProperty* property = component.getProperties()->get("core");
    if (property == nullptr) {
        throw omnetpp::cRuntimeError("%s is a base type. Use one that has a @core property",
                                     component.getNedTypeName());
    }
    return property->getValue(omnetpp::cProperty::DEFAULTKEY);
}

std::string pathInNetwork(const omnetpp::cModule& module) {
    const std::string path = module.getFullPath();
    return path.substr(path.find('.') + 1);
}

core::HostLookup inetHosts() {
    return [](const std::string& name) -> std::optional<core::Address> {
        try {
            return inet::L3AddressResolver()
                .resolve(name.c_str(), inet::L3AddressResolver::ADDR_IPv4)
                .toIpv4()
                .getInt();
        } catch (const omnetpp::cRuntimeError&) {
            return std::nullopt;  // the caller knows which parameter to blame
        }
    };
}

}  // namespace rekeysim
