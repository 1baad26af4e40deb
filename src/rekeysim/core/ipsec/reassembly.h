#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <utility>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

/// Tells when all fragments of a protected packet have arrived. IPsec checks only whole packets
/// (RFC 4303 section 3.4.1).
class Reassembly {
  public:
    /// RFC 1122 section 3.3.2 recommends at least this.
    static constexpr Time timeout = std::chrono::seconds(60);

    /// Takes `bytes` of a packet's `totalBytes`, both without IP headers. True for the last part to come.
    /// `packet` tells it from the sender's others.
    bool completes(Time now, Address sender, std::uint64_t packet, int bytes, int totalBytes) {
        bool congested = false;
        return completes(now, sender, packet, bytes, totalBytes, congested);
    }

    /// `congested` says whether this part has ECN's congestion mark. After the last part it says whether any
    /// had (RFC 3168 section 5.3).
    bool completes(Time now, Address sender, std::uint64_t packet, int bytes, int totalBytes,
                   bool& congested) {
        if (bytes == totalBytes) {
            return true;
        }
        for (; !started_.empty() && now - started_.front().first > timeout; started_.pop_front()) {
            arrived_.erase(started_.front().second);
        }
        const auto [entry, isNew] = arrived_.try_emplace({sender, packet});
        if (isNew) {
            started_.emplace_back(now, entry->first);
        }
        Parts& parts = entry->second;
        parts.bytes += bytes;
        congested = parts.congested = parts.congested || congested;
        if (parts.bytes < totalBytes) {
            return false;
        }
        arrived_.erase(entry);
        return true;
    }

  private:
    using Name = std::pair<Address, std::uint64_t>;

    struct Parts {
        int bytes = 0;
        bool congested = false;
    };

    std::map<Name, Parts> arrived_;
    std::deque<std::pair<Time, Name>> started_;
};

}  // namespace rekeysim::core
