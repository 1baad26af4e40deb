#include "rekeysim/embedded/simulation.h"

#include <exception>
#include <optional>
#include <string>

#include "rekeysim/embedded/node.h"

namespace rekeysim::embedded {
namespace {

// What INET's configurator gives them: 10.0.0.1 and 10.0.0.2.
constexpr core::Address aliceAddress = 0x0a000001;
constexpr core::Address bobAddress = 0x0a000002;

std::optional<core::Address> findHost(const std::string& name) {
    if (name != "alice" && name != "bob") {
        return std::nullopt;
    }
    return name == "alice" ? aliceAddress : bobAddress;
}

Fields carryOut(const std::vector<Fields>& planLines) {
    Scheduler scheduler;
    const Plan plan(planLines, scheduler);
    core::Metrics metrics(plan.warmup);
    const Module& qkd = plan.module("qkd");
    core::KeySupply keys(
        core::makeKeySource(qkd.identity().coreName, qkd), [&] { return qkd.random().uniform(); }, metrics);
    VectorFile vectors(plan, scheduler);
    Digest digest;
    const World world{plan, scheduler, metrics, keys, vectors, digest, findHost};
    Node alice(world, "alice", aliceAddress);
    Node bob(world, "bob", bobAddress);
    alice.connect(bob);
    bob.connect(alice);
    if (plan.checkOnly) {
        scheduler.runUntil(Time(0));  // protocols open their sockets as they start
        return {"ok", "0", "0"};
    }

    scheduler.runUntil(plan.timeLimit);
    const auto scalars = metrics.finish(plan.timeLimit, alice.inFlight() + bob.inFlight());
    vectors.close();
    writeScalarFile(plan, scalars, digest.text());
    return {"ok", std::to_string(scheduler.events()), digest.text()};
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
