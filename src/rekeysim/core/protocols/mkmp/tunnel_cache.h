#pragma once

#include <cstdint>
#include <map>

#include "rekeysim/core/base/agenda.h"
#include "rekeysim/core/protocols/mkmp/settings.h"

namespace rekeysim::core::mkmp {

/// What one run gives a peer.
struct Association {
    Spi inboundSaid = 0;
    Spi outboundSaid = 0;
    Key inboundKey;
    Key outboundKey;
};

/// Puts the associations into IPsec, and takes them out when their time is over.
class TunnelCache {
  public:
    TunnelCache(const ProtocolContext& context, const Settings& settings);

    const Suite& suite() const { return channel_.suite(); }
    bool sending() const { return channel_.outbound().has_value(); }
    std::string keyShown() const { return metrics_.course().keyShown(); }
    bool hasSent() const { return hasSent_; }

    Spi newSaid();
    /// Numbers the association's keys, and receives under it until `expire` ends that.
    void receiveUnder(Association& association);
    /// Does nothing if `end` has passed.
    void sendUnder(const Association& association, Time end);
    /// Deletes the inbound SA a grace period after `end`.
    void expire(const Association& association, Time end);

  private:
    void remove(Spi said);

    Host& host_;
    Metrics& metrics_;
    const Settings& settings_;
    SecureChannel& channel_;
    Agenda agenda_{host_};
    std::map<Spi, Deadline> inbound_;
    Timer sendingTimer_;
    SignalId keySignal_ = host_.signal("sessionKey");
    Tally& expiries_ = metrics_.tally("sessionKeyExpiries");
    SpiSpace saids_;
    /// Stored, so that packets from before a crash find no new SA under their SAID.
    std::uint64_t& saidsGiven_ = host_.stored<std::uint64_t>("saidsGiven");
    /// These two are for measurement, which goes on over a crash.
    std::uint64_t& associations_ = host_.stored<std::uint64_t>("associations");
    bool& hasSent_ = host_.stored<bool>("hasSent");
};

}  // namespace rekeysim::core::mkmp
