#pragma once

#include <algorithm>
#include <map>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

/// What routers have reported of the MTU on the way to each peer (RFC 4301 section 8.2).
class PathMtus {
  public:
    /// RFC 1191 section 6.3.
    static constexpr Time lifetime = std::chrono::minutes(10);

    /// A report never raises the estimate (RFC 1191 section 3).
    void report(Time now, Address peer, int mtu) {
        if (const int known = to(now, peer, 0); known == 0 || mtu < known) {
            reports_[peer] = {mtu, now};
        }
    }

    /// The MTU to a peer behind a link of `linkMtu`. For both, 0 is no limit.
    int to(Time now, Address peer, int linkMtu) const {
        const auto found = reports_.find(peer);
        if (found == reports_.end() || now - found->second.at >= lifetime) {
            return linkMtu;
        }
        return linkMtu == 0 ? found->second.mtu : std::min(linkMtu, found->second.mtu);
    }

  private:
    struct Report {
        int mtu = 0;
        Time at{0};
    };

    std::map<Address, Report> reports_;
};

}  // namespace rekeysim::core
