#include "rekeysim/embedded/topology.h"

#include <algorithm>
#include <iterator>

namespace rekeysim::embedded {

Topology::Topology(const Plan& plan) : plan_(plan), interfaces_(plan.nodes.size()) {
    for (std::size_t node = 0; node < plan.nodes.size(); ++node) {
        byPath_.emplace(plan.nodes[node].path, node);
    }
    for (const Plan::Interface& interface : plan.interfaces) {
        auto& own = interfaces_.at(interface.node);
        own.resize(std::max(own.size(), interface.index + 1));
        own[interface.index] = &interface;
        byAddress_.emplace(interface.address, &interface);
    }
}

const Plan::Interface* Topology::interfaceWith(core::Address address) const {
    const auto found = byAddress_.find(address);
    return found == byAddress_.end() ? nullptr : found->second;
}

const Plan::Interface* Topology::nextHop(std::size_t node, std::size_t destination) const {
    const auto& routes = plan_.nodes[node].routes;
    const std::size_t number = plan_.nodes[destination].number;
    const auto after = std::partition_point(routes.begin(), routes.end(),
                                            [&](const Plan::Route& route) { return route.first <= number; });
    const int index = after == routes.begin() ? -1 : std::prev(after)->interface;
    return index < 0 ? nullptr : interfaces_[node].at(static_cast<std::size_t>(index));
}

const Plan::Interface* Topology::wayOut(std::size_t node, core::Address destination) const {
    const std::vector<core::Address> nodes = path(interfaces_[node].front()->address, destination);
    return !nodes.empty() && nodes.back() == nodeOf(destination)
               ? nextHop(node, byAddress_.at(destination)->node)
               : nullptr;
}

core::Address Topology::nodeOf(core::Address address) const {
    const Plan::Interface* interface = interfaceWith(address);
    return interface == nullptr ? 0 : interfaces_[interface->node].front()->address;
}

std::vector<core::Address> Topology::path(core::Address from, core::Address to) const {
    std::vector<core::Address> nodes;
    const Plan::Interface* end = interfaceWith(to);
    for (std::size_t node = byAddress_.at(from)->node; end != nullptr && node != end->node;) {
        const Plan::Interface* way = nextHop(node, end->node);
        if (way == nullptr || (!nodes.empty() && !plan_.nodes[node].forwards)) {
            break;
        }
        node = byAddress_.at(way->farAddress)->node;
        nodes.push_back(interfaces_[node].front()->address);
    }
    return nodes;
}

std::optional<std::size_t> Topology::nodeNamed(const std::string& name) const {
    const auto found = byPath_.find(plan_.relativePath(name));
    return found == byPath_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<core::Address> Topology::resolve(const std::string& name) const {
    const std::size_t mark = name.find_first_of("%>");
    const auto node = nodeNamed(name.substr(0, mark));
    if (!node) {
        return std::nullopt;
    }
    for (const Plan::Interface* interface : interfaces_[*node]) {
        if (mark == std::string::npos || name.substr(mark) == "%ppp" + std::to_string(interface->index) ||
            (name[mark] == '>' &&
             nodeNamed(name.substr(mark + 1)) == byAddress_.at(interface->farAddress)->node)) {
            return interface->address;
        }
    }
    return std::nullopt;
}

}  // namespace rekeysim::embedded
