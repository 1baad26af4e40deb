#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "rekeysim/core/base/parameters.h"

namespace rekeysim::core {

/// An IPv4 address in host byte order.
using Address = std::uint32_t;
using Port = std::uint16_t;
using Spi = std::uint32_t;

enum class IpProtocol : std::uint8_t { icmp = 1, tcp = 6, udp = 17, esp = 50, ah = 51 };

inline constexpr int ipv4HeaderBytes = 20;

struct Endpoint {
    Address address = 0;
    Port port = 0;
};

/// What a policy can see of a packet. The ports are 0 where the protocol has none.
struct Flow {
    Endpoint source;
    Endpoint destination;
    IpProtocol protocol = IpProtocol::udp;
    /// A fragment other than the first, whose ports are unknown.
    bool laterFragment = false;
};

/// Gives the address of a host of the simulated network, by its name.
using HostLookup = std::function<std::optional<Address>(const std::string&)>;

std::string dotted(Address address);

/// Reads a dotted address or a host name.
std::optional<Address> resolveAddress(const std::string& text, const HostLookup& hosts);

/// The address that a string parameter names. Rejects the parameter if it names none.
Address addressParameter(const Parameters& parameters, const char* name, const HostLookup& hosts);

}  // namespace rekeysim::core
