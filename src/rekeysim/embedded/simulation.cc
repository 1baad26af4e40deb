#include "rekeysim/embedded/simulation.h"

#include <exception>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "rekeysim/core/wire/capture.h"
#include "rekeysim/embedded/node.h"

namespace rekeysim::embedded {
namespace {

// INET's configurator gives each link four addresses from 10.0.0.0 on: first the IPsec link, then alice's
// access links, then bob's. The host's end of an access link has the third.
constexpr core::Address aliceAddress = 0x0a000001;
constexpr core::Address bobAddress = 0x0a000002;
constexpr core::Address addressesPerLink = 4;

using Addresses = std::map<std::string, core::Address>;

std::int64_t hostsPerGateway(const Plan& plan) {
    return plan.has("") ? plan.module("").integer("numHosts") : 0;
}

Addresses assignAddresses(const Plan& plan) {
    Addresses addresses{{"alice", aliceAddress}, {"bob", bobAddress}};
    core::Address last = bobAddress;
    for (const char* side : {"aliceHost", "bobHost"}) {
        for (std::int64_t i = 0; i < hostsPerGateway(plan); ++i) {
            addresses[indexed(side, i)] = last += addressesPerLink;
        }
    }
    return addresses;
}

/// PointToPoint.ned, or with hosts Gateways.ned.
std::map<core::Address, Node> buildNodes(const World& world, const Addresses& addresses) {
    std::map<core::Address, Node> nodes;
    const auto add = [&](const std::string& name, const std::string& channel,
                         std::optional<core::Address> peer) -> Node& {
        const core::Address address = addresses.at(name);
        return nodes.try_emplace(address, world, name, address, channel, peer).first->second;
    };
    Node& alice = add("alice", "link", bobAddress);
    Node& bob = add("bob", "link", aliceAddress);
    alice.connectToPeer(bob);
    bob.connectToPeer(alice);
    for (std::int64_t i = 0; i < hostsPerGateway(world.plan); ++i) {
        alice.addHost(add(indexed("aliceHost", i), "aliceAccess", std::nullopt));
        bob.addHost(add(indexed("bobHost", i), "bobAccess", std::nullopt));
    }
    for (const auto& entry : nodes) {
        entry.second.checkDestinations([&](core::Address address) {
            const auto found = nodes.find(address);
            return found == nodes.end() ? nullptr : &found->second;
        });
    }
    return nodes;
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
    core::wire::Capture capture(plan.checkOnly ? "" : plan.scalarFile);
    const Addresses addresses = assignAddresses(plan);
    const auto findHost = [&](const std::string& name) {
        const auto found = addresses.find(name);
        return found == addresses.end() ? std::nullopt : std::optional(found->second);
    };
    const World world{plan, scheduler, metrics, keys, vectors, digest, capture, findHost};
    const std::map<core::Address, Node> nodes = buildNodes(world, addresses);
    if (plan.checkOnly) {
        scheduler.runUntil(Time(0));  // protocols open their sockets as they start
        return {"ok", "0", "0"};
    }

    scheduler.runUntil(plan.timeLimit);
    const auto scalars =
        metrics.finish(plan.timeLimit, nodes.at(aliceAddress).inFlight() + nodes.at(bobAddress).inFlight());
    vectors.close();
    capture.close(plan.timeLimit);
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
