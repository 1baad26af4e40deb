#include "rekeysim/core/base/address.h"

#include <regex>

namespace rekeysim::core {

std::string dotted(Address address) {
    std::string text;
    for (const unsigned shift : {24U, 16U, 8U, 0U}) {
        text += std::to_string((address >> shift) & 0xffU) + (shift == 0 ? "" : ".");
    }
    return text;
}

std::optional<Address> resolveAddress(const std::string& text, const HostLookup& hosts) {
    if (text.find_first_not_of("0123456789.") != std::string::npos) {
        return hosts(text);
    }
    std::smatch octets;
    if (!std::regex_match(text, octets, std::regex(R"((\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3}))"))) {
        return std::nullopt;
    }
    Address address = 0;
    for (int i = 1; i <= 4; ++i) {
        const auto octet = static_cast<Address>(std::stoi(octets[i]));
        if (octet > 255) {
            return std::nullopt;
        }
        address = (address << 8U) | octet;
    }
    return address;
}

Address addressParameter(const Parameters& parameters, const char* name, const HostLookup& hosts) {
    const std::string text = parameters.text(name);
    const auto address = resolveAddress(text, hosts);
    if (!address) {
        parameters.reject(
            name, "\"" + text + "\" is no host of this network. Give a host name or an IPv4 address.");
    }
    return *address;
}

}  // namespace rekeysim::core
