#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "rekeysim/embedded/node.h"
#include "rekeysim/embedded/train_group.h"

namespace rekeysim::embedded {

/// Sets up the packet trains of a run: it follows each source's way through the network, and takes over those
/// sources that ask for trains and would not be biased by them. See docs/guides/trains.md.
class Trains {
  public:
    /// `links` has one for each of `Plan::interfaces`.
    Trains(World& world, std::deque<Node>& nodes, std::deque<Link>& links);

    /// Why a source sends single packets after all, and what trains leave out.
    const std::vector<std::string>& caveats() const { return caveats_; }
    /// Ends the run's trains, and gives what has biased them.
    std::vector<std::string> finish(core::InFlight& inFlight);

  private:
    struct Way {
        core::Flow flow;
        std::vector<TrainFlow::Stage> stages;
        /// Why trains cannot take it, or empty.
        std::string obstacle;
    };

    struct Load {
        double share = 0;
        int sources = 0;
        bool isRandom = false;
        bool isUnknown = false;
    };

    Way follow(std::size_t node, core::Flow flow, int transportBytes);
    void addLoads(std::size_t place);
    std::string congestionOn(const Way& way);
    bool hidesQueueing(const Way& way);
    void group(const std::vector<Time>& longestTrains);
    std::string nameOf(const Link& link) const;

    World& world_;
    std::deque<Node>& nodes_;
    std::deque<Link>& links_;
    std::map<const Link*, Load> loads_;
    std::deque<TrainFlow> flows_;
    std::deque<TrainGroup> groups_;
    std::vector<std::string> caveats_;
};

}  // namespace rekeysim::embedded
