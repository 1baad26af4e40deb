#pragma once

#include <unordered_map>
#include <unordered_set>

#include "rekeysim/core/base/flat_map.h"
#include "rekeysim/core/base/topology.h"

namespace rekeysim::core {

class SecureChannel;

/// A gateway's tunnels that are for all traffic. If they lead to several peers, the route decides between
/// them, as in a route-based VPN.
class RoutedChannels {
  public:
    void add(SecureChannel& channel, Address local, Address peer, const Topology& topology) {
        topology_ = &topology;
        local_ = local;
        if (byPeer_.emplace(topology.nodeOf(peer), &channel).second) {
            channels_.insert(&channel);
        }
    }

    bool has(const SecureChannel* channel) const {
        return byPeer_.size() > 1 && channels_.count(channel) != 0;
    }

    /// `match` is the first channel that covers a packet. If it is one of these, the channel to the last peer
    /// on the way to `remote` takes its place.
    SecureChannel* choose(SecureChannel* match, Address remote) const {
        if (!has(match)) {
            return match;
        }
        if (SecureChannel* known = chosen_.find(remote)) {
            return known;
        }
        for (const Address node : topology_->path(local_, remote)) {
            if (const auto peer = byPeer_.find(node); peer != byPeer_.end()) {
                match = peer->second;
            }
        }
        chosen_.insert(remote, match);
        return match;
    }

  private:
    const Topology* topology_ = nullptr;
    Address local_ = 0;
    std::unordered_map<Address, SecureChannel*> byPeer_;
    std::unordered_set<const SecureChannel*> channels_;
    mutable FlatPointers<SecureChannel> chosen_;
};

}  // namespace rekeysim::core
