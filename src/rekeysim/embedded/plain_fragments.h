#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// Joins the packets that were cut before protection, or had none (RFC 791 section 3.2).
class PlainFragments {
  public:
    /// True if this fragment was the last to come, and is now the whole packet.
    bool joins(core::Time now, Packet& packet) {
        const auto entry =
            partial_.try_emplace({packet.inner.identification, packet.flow.source.address}).first;
        Partial& partial = entry->second;
        partial.lastArrival = now;
        partial.bytes += packet.inner.bytes;
        if (partial.bytes == packet.transportBytes) {
            partial_.erase(entry);
            packet.inner = {};
            return true;
        }
        if (!packet.inner.isLater()) {
            partial.first = packet;
        }
        return false;
    }

    /// Gives up the packets that have waited too long, and returns their first fragments, where those came.
    /// As in INET, it is called as a fragment arrives and looks every 10 s at most.
    std::vector<Packet> expire(core::Time now) {
        std::vector<Packet> firsts;
        if (now - lastLook_ < std::chrono::seconds(10)) {
            return firsts;
        }
        lastLook_ = now;
        for (auto entry = partial_.begin(); entry != partial_.end();) {
            Partial& partial = entry->second;
            const bool expired = now - partial.lastArrival > std::chrono::seconds(60);
            if (expired && partial.first) {
                firsts.push_back(std::move(*partial.first));
            }
            entry = expired ? partial_.erase(entry) : std::next(entry);
        }
        return firsts;
    }

  private:
    struct Partial {
        int bytes = 0;
        core::Time lastArrival{0};
        std::optional<Packet> first;
    };

    /// By identification and source.
    std::map<std::pair<std::uint32_t, core::Address>, Partial> partial_;
    core::Time lastLook_{0};
};

}  // namespace rekeysim::embedded
