#pragma once

#include <cstdint>
#include <string>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/ipsec/selector.h"

namespace rekeysim::core {

enum class PolicyAction : std::uint8_t { protect, bypass, discard };

/// Reads the conditions of one rule. Throws `std::invalid_argument` with cause and mend.
Selector readSelector(const std::string& conditions, const HostLookup& hosts);

/// An ordered list of policies. The first match wins, and no match discards (RFC 4301 section 5).
class PolicyDatabase {
  public:
    /// Reads the `policies` parameter of Ipsec.ned. Throws `std::invalid_argument` with cause and mend.
    PolicyDatabase(const std::string& rules, const HostLookup& hosts);

    PolicyAction match(IpProtocol protocol, Endpoint local, Endpoint remote,
                       bool laterFragment = false) const {
        return (laterFragment ? fragmentPolicies_ : policies_)
            .match(protocol, local, remote, PolicyAction::discard);
    }

    bool hasProtectRule() const { return hasProtectRule_; }

  private:
    bool hasProtectRule_ = false;
    SelectorTable<PolicyAction> policies_;
    /// A fragment without ports is protected if a port could make it so, and is never let through by one.
    SelectorTable<PolicyAction> fragmentPolicies_;
};

}  // namespace rekeysim::core
