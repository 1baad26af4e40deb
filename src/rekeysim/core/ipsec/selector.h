#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/flat_map.h"

namespace rekeysim::core {

/// The traffic that a policy covers, in both directions (RFC 4301 section 4.4.1.1). By default, all.
struct Selector {
    struct Side {
        Address network = 0;
        Address mask = 0;
        Port firstPort = 0;
        Port lastPort = 65535;

        bool matches(Endpoint endpoint) const {
            return ((endpoint.address ^ network) & mask) == 0 && endpoint.port >= firstPort &&
                   endpoint.port <= lastPort;
        }
    };

    std::optional<IpProtocol> protocol;
    Side local;
    Side remote;

    bool namesPorts() const {
        return local.firstPort > 0 || local.lastPort < 65535 || remote.firstPort > 0 ||
               remote.lastPort < 65535;
    }

    Selector withAnyPorts() const {
        return {protocol, {local.network, local.mask}, {remote.network, remote.mask}};
    }

    bool matches(IpProtocol actual, Endpoint here, Endpoint there) const {
        return protocol.value_or(actual) == actual && local.matches(here) && remote.matches(there);
    }
};

/// An ordered list of selectors, each with a value. The first match wins.
///
/// Selectors that fix the same bits share a hash table, so a look-up costs one probe for each such
/// shape, however many tunnels there are.
template <typename Value>
class SelectorTable {
  public:
    std::size_t size() const { return entries_.size(); }

    void append(const Selector& selector, Value value) {
        const Bits mask{fixedBits(selector.local), fixedBits(selector.remote)};
        auto shape = std::find_if(shapes_.begin(), shapes_.end(),
                                  [&](const Shape& each) { return each.mask == mask; });
        if (shape == shapes_.end()) {
            shape = shapes_.insert(shape, {mask, {}});
        }
        const auto key = shape->key({selector.local.network, selector.local.firstPort},
                                    {selector.remote.network, selector.remote.firstPort});
        const auto place = static_cast<std::uint32_t>(size());
        if (std::uint32_t last = shape->places.find(key); last == FlatIndex::none) {
            shape->places.insert(key, place);
        } else {
            while (entries_[last].next != FlatIndex::none) {
                last = entries_[last].next;
            }
            entries_[last].next = place;
        }
        entries_.push_back({selector, FlatIndex::none, std::move(value)});
    }

    Value match(IpProtocol protocol, Endpoint local, Endpoint remote, Value otherwise) const {
        const auto matches = [&](std::size_t place) {
            return entries_[place].selector.matches(protocol, local, remote);
        };
        std::size_t first = 0;
        if (size() <= fasterToScan) {
            while (first < size() && !matches(first)) {
                ++first;
            }
        } else {
            first = size();
            for (const Shape& shape : shapes_) {
                std::size_t place = shape.places.find(shape.key(local, remote));
                while (place < first && !matches(place)) {
                    place = entries_[place].next;
                }
                first = std::min(first, place);
            }
        }
        return first < size() ? entries_[first].value : otherwise;
    }

  private:
    static constexpr std::size_t fasterToScan = 4;

    /// The local and the remote address and port.
    using Bits = std::pair<std::uint64_t, std::uint64_t>;

    struct Entry {
        Selector selector;
        /// The next entry with the same shape and key.
        std::uint32_t next;
        Value value;
    };

    struct Shape {
        Bits mask;
        FlatIndex places;

        std::uint64_t key(Endpoint local, Endpoint remote) const {
            return ((bitsOf(local) & mask.first) * 0x9e3779b97f4a7c15ULL) ^ (bitsOf(remote) & mask.second);
        }
    };

    static std::uint64_t bitsOf(Endpoint end) { return (std::uint64_t{end.address} << 16U) | end.port; }
    static std::uint64_t fixedBits(const Selector::Side& side) {
        return bitsOf({side.mask, static_cast<Port>(side.firstPort == side.lastPort ? 0xffff : 0)});
    }

    std::vector<Entry> entries_;
    std::vector<Shape> shapes_;
};

}  // namespace rekeysim::core
