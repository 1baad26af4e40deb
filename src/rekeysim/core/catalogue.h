#pragma once

#include <memory>
#include <string>

#include "rekeysim/core/protocols/protocol.h"
#include "rekeysim/core/protocols/service.h"

// The one place that names all protocols and services.
namespace rekeysim::core {

class Terms;

struct ProtocolType {
    /// What its NED type gives as `@core`.
    const char* name;
    /// What it speaks to its peer. The two ends of a tunnel must speak the same.
    const char* speaks;
    std::unique_ptr<Protocol> (*make)(const ProtocolContext&);
    /// States what set-up is to check, beyond what holds for every protocol.
    void (*state)(Terms&);
};

const ProtocolType& protocolNamed(const std::string& name);

/// Makes the service that a NED type names in its `@core` property.
std::unique_ptr<Service> makeService(const std::string& name, const ServiceContext& context);

}  // namespace rekeysim::core
