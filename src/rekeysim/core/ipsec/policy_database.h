#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rekeysim/core/address.h"

namespace rekeysim::core {

class SecureChannel;

enum class PolicyAction : std::uint8_t { protect, bypass, discard };

/// The traffic that a policy covers, in both directions (RFC 4301 section 4.4.1.1). By default, all.
struct Selector {
    struct Side {
        Address network = 0;
        Address mask = 0;
        Port firstPort = 0;
        Port lastPort = 65535;

        bool matches(Endpoint endpoint) const {
            return ((endpoint.address ^ network) & mask) == 0 && endpoint.port >= firstPort &&
                   endpoint.port <= lastPort;
        }
    };

    std::optional<IpProtocol> protocol;
    Side local;
    Side remote;
};

struct Policy {
    Selector selector;
    PolicyAction action = PolicyAction::discard;
    /// For PROTECT: a control channel, or null for the data channel to the remote address.
    SecureChannel* channel = nullptr;
};

/// An ordered list of policies. The first match wins, and no match discards (RFC 4301 section 5).
class PolicyDatabase {
  public:
    /// Reads the `policies` parameter of Ipsec.ned. Throws `std::invalid_argument` with cause and mend.
    PolicyDatabase(const std::string& rules, const HostLookup& hosts);

    void prepend(const Policy& policy) { policies_.insert(policies_.begin(), policy); }

    const Policy& match(IpProtocol protocol, Endpoint local, Endpoint remote) const {
        for (const Policy& policy : policies_) {
            const Selector& selector = policy.selector;
            if (selector.protocol.value_or(protocol) == protocol && selector.local.matches(local) &&
                selector.remote.matches(remote)) {
                return policy;
            }
        }
        return noMatch_;
    }

  private:
    std::vector<Policy> policies_;
    Policy noMatch_;
};

}  // namespace rekeysim::core
