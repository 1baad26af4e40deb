#pragma once

#include <inet/common/packet/Packet.h>

#include <map>
#include <string>

#include "rekeysim/core/ipsec/ipsec.h"

namespace rekeysim {

/// What Qtenv shows on a node's own icon: the state of its tunnels, and the packets that came out of sync.
/// Nothing here changes a run.
class NodeDisplay {
  public:
    /// A node whose display string has a text already keeps that.
    explicit NodeDisplay(omnetpp::cModule& node);

    void noteDataArrival(bool outOfSync);
    void refresh() const;
    /// Gives a protected packet the kind by which Qtenv colours it: green for control, blue for data, and red
    /// for data whose key the receiver lacks as it leaves.
    void colour(inet::Packet& packet, const core::Flow& flow, const core::Envelope& envelope);
    /// White, unless it is another node's protected packet.
    static void colourPlain(inet::Packet& packet);

  private:
    std::string tunnelStates() const;

    omnetpp::cModule& node_;
    bool hasOwnText_;
    long outOfSync_ = 0;
    bool isOutOfSync_ = false;
    /// By address. Null for a node without our IPsec.
    std::map<core::Address, core::Ipsec*> receivers_;
};

}  // namespace rekeysim
