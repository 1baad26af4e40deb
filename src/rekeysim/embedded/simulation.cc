#include "rekeysim/embedded/simulation.h"

#include <cstddef>
#include <deque>
#include <exception>
#include <string>

#include "rekeysim/embedded/link.h"
#include "rekeysim/embedded/node.h"
#include "rekeysim/embedded/rare_sampler.h"
#include "rekeysim/embedded/trains.h"

namespace rekeysim::embedded {
namespace {

/// The links, key sources and nodes of a plan. They are made in INET's order, as they may draw from one
/// random stream.
class Network {
  public:
    explicit Network(World& world) {
        const Plan& plan = world.plan;
        for (const Plan::Interface& interface : plan.interfaces) {
            links_.emplace_back(world.scheduler, world.transit, plan.module(interface.channel),
                                plan.module(interface.path + ".queue"));
        }
        addKeySources(world);
        for (std::size_t place = 0; place < plan.nodes.size(); ++place) {
            Node& node = nodes_.emplace_back(world, place);
            for (const Plan::Interface* interface : world.topology.interfacesOf(place)) {
                node.addInterface(*interface,
                                  links_.at(static_cast<std::size_t>(interface - plan.interfaces.data())));
            }
            node.announce();
        }
        for (Node& node : nodes_) {
            node.addPrograms();
        }
        for (const Node& node : nodes_) {
            node.checkDestinations([this](std::size_t place) -> const Node& { return nodes_[place]; });
        }
        for (std::size_t i = 0; i < links_.size(); ++i) {
            const Plan::Interface& end = *world.topology.interfaceWith(plan.interfaces[i].farAddress);
            links_[i].connect(nodes_[end.node].entrance(end.index));
        }
    }

    void deferTo(Link::Judge& judge) {
        for (Link& link : links_) {
            link.deferTo(judge);
        }
    }

    Trains makeTrains(World& world) { return {world, nodes_, links_}; }

    template <typename Visit>
    void forEachPacket(const Visit& visit) const {
        for (const Link& link : links_) {
            link.forEachPacket(visit);
        }
        for (const Node& node : nodes_) {
            node.ip().forEachPacket(visit);
        }
    }

  private:
    void addKeySources(World& world) {
        for (const Module* module : world.plan.inOrder) {
            if (const auto& [path, className, coreName] = module->identity();
                className == "rekeysim::KeySourceModule") {
                world.keys.addSource(
                    path, coreName, *module, [module] { return module->random().uniform(); },
                    recorders_.emplace_back(world.recordings, *module), world.metrics);
            }
        }
    }

    /// One for each of `Plan::interfaces`.
    std::deque<Link> links_;
    std::deque<ModuleRecorder<>> recorders_;
    std::deque<Node> nodes_;
};

Fields answer(Fields fields, const Fields& warnings) {
    fields.insert(fields.end(), warnings.begin(), warnings.end());
    return fields;
}

Fields carryOut(const std::vector<Fields>& planLines) {
    Scheduler scheduler;
    const Plan plan(planLines, scheduler);
    World world(plan, scheduler);
    Network network(world);
    Trains trains = network.makeTrains(world);
    if (plan.checkOnly) {
        scheduler.runUntil(Time(0));  // protocols open their sockets as they start
        return answer({"ok", "0", "0"}, trains.caveats());
    }
    if (!plan.rare.empty()) {
        RareSampler sampler(plan, scheduler, world.metrics);
        network.deferTo(sampler);
        sampler.run();
        core::InFlight inFlight = world.transit.inFlight(network);
        const Fields warnings = trains.finish(inFlight);
        world.metrics.finish(plan.timeLimit, inFlight);  // checks the ledgers
        return answer({"ok", std::to_string(scheduler.events()), "0"}, warnings);
    }

    scheduler.runUntil(plan.timeLimit);
    core::InFlight inFlight = world.transit.inFlight(network);
    const Fields warnings = trains.finish(inFlight);
    const auto scalars = world.metrics.finish(plan.timeLimit, inFlight);
    const auto parts = world.metrics.finishParts(plan.timeLimit, inFlight);
    world.recordings.vectors.close();
    world.recordings.trace.close();
    world.capture.close(plan.timeLimit);
    writeScalarFile(plan, scalars, parts, world.digest.text());
    return answer({"ok", std::to_string(scheduler.events()), world.digest.text()}, warnings);
}

}  // namespace

Fields simulate(const std::vector<Fields>& planLines) {
    try {
        return carryOut(planLines);
    } catch (const ParameterError& error) {
        return {"error", error.path, error.name, error.what()};
    } catch (const std::exception& error) {
        return {"error", "", "", error.what()};
    }
}

}  // namespace rekeysim::embedded
