#include "rekeysim/embedded/simulation.h"

#include <exception>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>

#include "rekeysim/core/ipsec/wire/capture.h"
#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/embedded/node.h"

namespace rekeysim::embedded {
namespace {

// INET's configurator gives each link four addresses from 10.0.0.0 on: first the IPsec link, then alice's
// other links, then bob's. On those, alice or bob has the second address and the far end the third.
constexpr core::Address aliceAddress = 0x0a000001;
constexpr core::Address bobAddress = 0x0a000002;
constexpr core::Address addressesPerLink = 4;

struct Addresses {
    /// A node's name stands for the address of its first link.
    std::map<std::string, core::Address> named{{"alice", aliceAddress}, {"bob", bobAddress}};
    /// The server's on its link to bob.
    core::Address serverTowardsBob = 0;
    std::int64_t hostsPerGateway = 0;
};

Addresses assignAddresses(const Plan& plan) {
    Addresses addresses;
    addresses.hostsPerGateway = plan.has("aliceHost[0]") ? plan.module("").integer("numHosts") : 0;
    core::Address last = bobAddress;
    for (const std::string side : {"aliceHost", "bobHost"}) {
        if (plan.has("server")) {
            (side == "aliceHost" ? addresses.named["server"] : addresses.serverTowardsBob) = last +=
                addressesPerLink;
        }
        for (std::int64_t i = 0; i < addresses.hostsPerGateway; ++i) {
            addresses.named[indexed(side, i)] = last += addressesPerLink;
        }
    }
    return addresses;
}

std::unordered_set<core::Address> bobsSide(const Addresses& addresses) {
    std::unordered_set<core::Address> side{bobAddress, addresses.serverTowardsBob - 1};
    for (std::int64_t i = 0; i < addresses.hostsPerGateway; ++i) {
        side.insert(addresses.named.at(indexed("bobHost", i)));
    }
    return side;
}

/// PointToPoint.ned, or with hosts Gateways.ned.
std::map<core::Address, Node> buildNodes(const World& world, const Addresses& addresses) {
    std::map<core::Address, Node> nodes;
    const auto add = [&](const std::string& name, const std::string& channel,
                         std::optional<core::Address> peer) -> Node& {
        const core::Address address = addresses.named.at(name);
        return nodes.try_emplace(address, world, name, address, channel, peer).first->second;
    };
    Node& alice = add("alice", "link", bobAddress);
    Node& bob = add("bob", "link", aliceAddress);
    alice.connectToPeer(bob);
    bob.connectToPeer(alice);
    if (world.plan.has("server")) {
        // In INET's order, as the four directions may draw their delays from one stream.
        const core::Address first = addresses.named.at("server");
        const core::Address second = addresses.serverTowardsBob;
        alice.addSideLink("aliceServerLink", first - 1, {first, second});
        Node& server = add("server", "aliceServerLink", std::nullopt);
        bob.addSideLink("bobServerLink", second - 1, {first, second});
        server.addSideLink("bobServerLink", second, bobsSide(addresses));
        server.serve(alice, bob);
    }
    for (std::int64_t i = 0; i < addresses.hostsPerGateway; ++i) {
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
    metrics.configure(plan.module("metrics"));
    const Module& qkd = plan.module("qkd");
    core::KeyLink keys(
        core::makeKeySource(qkd.identity().coreName, qkd), [&] { return qkd.random().uniform(); }, metrics);
    core::Setup setup;
    VectorFile vectors(plan, scheduler);
    Digest digest;
    core::wire::Capture capture(plan.checkOnly ? "" : plan.scalarFile);
    const Addresses addresses = assignAddresses(plan);
    const auto findHost = [&](const std::string& name) {
        const auto found = addresses.named.find(name);
        return found == addresses.named.end() ? std::nullopt : std::optional(found->second);
    };
    const World world{plan, scheduler, metrics, keys, setup, vectors, digest, capture, findHost};
    const std::map<core::Address, Node> nodes = buildNodes(world, addresses);
    if (plan.checkOnly) {
        scheduler.runUntil(Time(0));  // protocols open their sockets as they start
        return {"ok", "0", "0"};
    }

    scheduler.runUntil(plan.timeLimit);
    const core::InFlight inFlight = nodes.at(aliceAddress).inFlight() + nodes.at(bobAddress).inFlight();
    const auto scalars = metrics.finish(plan.timeLimit, inFlight);
    const auto directions = metrics.finishDirections(plan.timeLimit, inFlight);
    vectors.close();
    capture.close(plan.timeLimit);
    writeScalarFile(plan, scalars, directions, digest.text());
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
