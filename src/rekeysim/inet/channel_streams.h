#pragma once

#include <omnetpp.h>

#include <map>

namespace rekeysim {

/// A channel that draws from the random streams that the ini file gives it. OMNeT++ looks up a channel's
/// `rng-0` before the channel has a path, so keys such as `**.link.rng-0` never match there.
class ChannelWithStreams : public omnetpp::cDatarateChannel {
  public:
    omnetpp::cRNG* getRNG(int local) const override;

  protected:
    /// Stops the run if OMNeT++ would draw this channel's parameters from any other stream.
    void requireOwnStreams();

  private:
    int configuredStream(int local) const;

    /// By local index.
    mutable std::map<int, omnetpp::cRNG*> streams_;
};

}  // namespace rekeysim
