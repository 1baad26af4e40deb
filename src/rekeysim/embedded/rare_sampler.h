#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/embedded/loss_tilts.h"

namespace rekeysim::embedded {

/// Estimates how much data a run loses to rekeying, however seldom. docs/guides/rare-events.md has the
/// method.
///
/// The run itself, the trunk, loses packets as its links would. At some control packets it forks a branch,
/// which loses that packet and goes on under a `Tilt` until it ends by chance. Trunk and branches all keep
/// the density of their path: how many of them are expected to take it, for each plain run that does. A lost
/// data packet counts as one over that density, so the sum is unbiased and no weight exceeds 1.
class RareSampler : public Link::Judge {
  public:
    RareSampler(const Plan& plan, Scheduler& scheduler, const core::Metrics& metrics);

    /// Runs to the time limit, and writes the sums to the plan's scalar file. Only the trunk returns.
    void run();
    std::optional<bool> loses(const Packet& packet, const Link::Departure& departure) override;

  private:
    using ByTilt = std::array<double, allTilts.size()>;

    /// How many packets of each context a branch has drawn for, and how many of them it lost.
    struct Counts {
        ByContext drawn{};
        ByContext lost{};
    };

    struct Score {
        double outOfSync = 0;
        double lost = 0;
        std::uint64_t events = 0;
        /// The counts at each loss of data, summed with the weights in `lost`.
        Counts causes{};
    };

    /// The branches that begin on one stream.
    struct Family {
        ByTilt birthRates{};
        ByTilt densities{};
        double draws = 0;
    };

    struct Origin {
        const ControlStream* stream;
        Tilt tilt;
    };

    double uniform();
    Family& familyOf(const ControlStream& stream);
    void advanceTo(Time end);
    void score();
    /// True in the new branch.
    bool forkAt(const ControlDraw& draw);
    void weigh(const std::optional<Origin>& own, const ControlDraw& draw, const Link::Departure& departure,
               double chance, bool lost);
    void capDensity();
    [[noreturn]] void endBranch();
    void write(const std::string& name, const Score& score);
    void finish();

    const Plan& plan_;
    Scheduler& scheduler_;
    const core::Metrics& metrics_;
    ControlStreams streams_;
    std::map<const core::BurstLoss*, LinkHistory> links_;
    std::vector<Family> families_;
    std::map<std::string, double> birthRates_;
    ByContext learned_{};
    std::uint64_t seed_;
    std::uint64_t draws_ = 0;
    double greatestDensity_;
    /// That of the branches. The trunk adds 1.
    double density_ = 0;
    Time lastDraw_{0};

    /// Empty in the trunk.
    std::optional<Origin> origin_;
    bool measures_ = false;
    /// The counts when the trunk began to measure.
    core::Progress first_;
    core::Progress seen_;
    /// How often there has been news of data since any was lost.
    int quietFor_ = 0;
    Counts counts_;
    Score score_;
    /// Memory that all processes share, in which a branch leaves its score.
    std::shared_ptr<Score> mailbox_;
    std::ostringstream results_;
};

}  // namespace rekeysim::embedded
