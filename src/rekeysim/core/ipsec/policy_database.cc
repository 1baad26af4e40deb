#include "rekeysim/core/ipsec/policy_database.h"

#include <charconv>
#include <set>
#include <sstream>
#include <stdexcept>

#include "rekeysim/core/io/quantities.h"

namespace rekeysim::core {
namespace {

unsigned wholeNumber(const std::string& text, unsigned most, const char* what) {
    unsigned value = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    if (result.ec != std::errc() || result.ptr != end || value > most) {
        throw std::invalid_argument("\"" + text + "\" is no " + what + ". Give a number from 0 to " +
                                    std::to_string(most) + ".");
    }
    return value;
}

void readNetwork(const std::string& text, const HostLookup& hosts, Selector::Side& side) {
    const auto slash = text.find('/');
    const auto address = resolveAddress(text.substr(0, slash), hosts);
    if (!address) {
        throw std::invalid_argument("\"" + text +
                                    "\" is no host of this network. Give a host name or an IPv4 address.");
    }
    const unsigned bits =
        slash == std::string::npos ? 32 : wholeNumber(text.substr(slash + 1), 32, "prefix length");
    side.network = *address;
    side.mask = bits == 0 ? 0 : ~Address{0} << (32 - bits);
}

void readPorts(const std::string& text, Selector::Side& side) {
    const auto dash = text.find('-');
    side.firstPort = static_cast<Port>(wholeNumber(text.substr(0, dash), 65535, "port"));
    side.lastPort = dash == std::string::npos
                        ? side.firstPort
                        : static_cast<Port>(wholeNumber(text.substr(dash + 1), 65535, "port"));
    if (side.lastPort < side.firstPort) {
        throw std::invalid_argument("the port range " + text + " is empty. Put the lower port first.");
    }
}

PolicyAction readAction(const std::string& word) {
    const std::string action = lowerCase(word);
    if (action == "protect") {
        return PolicyAction::protect;
    }
    if (action == "bypass") {
        return PolicyAction::bypass;
    }
    if (action == "discard") {
        return PolicyAction::discard;
    }
    throw std::invalid_argument("\"" + word +
                                "\" is no action. Start the rule with PROTECT, BYPASS or DISCARD.");
}

/// Returns the name of the selector's field that the word sets.
std::string readCondition(const std::string& word, const HostLookup& hosts, Selector& selector) {
    const auto equals = word.find('=');
    const std::string name = lowerCase(word.substr(0, equals));
    if (equals == std::string::npos && (name == "udp" || name == "tcp" || name == "icmp")) {
        const IpProtocol transport = name == "udp" ? IpProtocol::udp : IpProtocol::tcp;
        selector.protocol = name == "icmp" ? IpProtocol::icmp : transport;
        return "protocol";
    }
    if (equals != std::string::npos && (name == "local" || name == "remote")) {
        readNetwork(word.substr(equals + 1), hosts, name == "local" ? selector.local : selector.remote);
    } else if (equals != std::string::npos && (name == "localport" || name == "remoteport")) {
        readPorts(word.substr(equals + 1), name == "localport" ? selector.local : selector.remote);
    } else {
        throw std::invalid_argument(
            "\"" + word +
            "\" is no condition. Use udp, tcp, icmp, local=, remote=, localPort= or "
            "remotePort=, with no spaces around \"=\", and end each rule with \";\".");
    }
    return lowerCase(word.substr(0, equals));
}

}  // namespace

Selector readSelector(const std::string& conditions, const HostLookup& hosts) {
    std::istringstream words(conditions);
    Selector selector;
    std::set<std::string> fields;
    for (std::string word; words >> word;) {
        if (!fields.insert(readCondition(word, hosts, selector)).second) {
            throw std::invalid_argument("\"" + word +
                                        "\" repeats an earlier condition. Write a rule for each.");
        }
    }
    return selector;
}

PolicyDatabase::PolicyDatabase(const std::string& rules, const HostLookup& hosts) {
    std::istringstream list(rules);
    for (std::string rule; std::getline(list, rule, ';');) {
        std::istringstream words(rule);
        std::string word;
        std::string conditions;
        if (!(words >> word)) {
            continue;
        }
        std::getline(words, conditions, ';');
        try {
            const PolicyAction action = readAction(word);
            const Selector selector = readSelector(conditions, hosts);
            policies_.append(selector, action);
            hasProtectRule_ = hasProtectRule_ || action == PolicyAction::protect;
            if (action == PolicyAction::protect || !selector.namesPorts()) {
                fragmentPolicies_.append(selector.withAnyPorts(), action);
            }
        } catch (const std::invalid_argument& error) {
            throw std::invalid_argument("in rule " + std::to_string(policies_.size() + 1) + ", " +
                                        error.what());
        }
    }
}

}  // namespace rekeysim::core
