#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <vector>

#include "rekeysim/core/base/bytes.h"

// What key managers tell each other. docs/models/key-networks.md has the exchange.
namespace rekeysim::core::keynet {

using LinkId = std::uint16_t;
using NodeId = std::uint16_t;

/// Names a sending direction. The two directions of a tunnel differ in the lowest bit alone.
using SenderId = std::uint64_t;

/// Goes hop by hop along the path that its sender chose, or back along it.
struct Message {
    enum class Kind : std::uint8_t {
        /// Outward. An order sets key aside on each link, and the parcel that answers it spends that key.
        order,
        /// Outward: ETSI 004's OPEN_CONNECT with a rate to reserve, and its CLOSE.
        open,
        close,
        /// Outward: under ETSI 014, the IDs of the keys that the master has fetched.
        issued,
        parcel,
        admitted,
        refused,
    };

    struct Hop {
        LinkId link = 0;
        /// The ID of the one-time pad that the link has set aside.
        std::uint64_t pad = 0;
    };

    /// The `position` of an order for new keys.
    static constexpr std::uint64_t fresh = ~std::uint64_t{0};

    Kind kind = Kind::order;
    SenderId sender = 0;
    /// Counts the sender's orders and reservations.
    std::uint32_t serial = 0;
    std::vector<Hop> path;
    /// The hop that it is on.
    std::uint16_t at = 0;
    std::int8_t priority = 0;
    /// In bit/s. `open`: what to reserve. An order and its parcel: the least fair share on the way so far.
    float rate = 0;

    std::uint64_t stream = 0;
    std::uint8_t keyBytes = 0;
    std::uint16_t count = 0;
    /// Of the first key. `issued`: of the first key that is not yet issued.
    std::uint64_t position = fresh;
    /// The master needs no key before this position again.
    std::uint64_t confirmed = 0;
    /// Under the pad of the hop that it is on.
    Bytes keys;

    bool goesOutward() const { return kind < Kind::parcel; }
    std::int64_t keyBits() const { return std::int64_t{8} * keyBytes * count; }
};

/// What one end of a link says of it. It is flooded to all managers.
struct Report {
    LinkId link = 0;
    /// 0 from the end that shares out the link's key, which alone gives its rate and level.
    std::uint8_t end = 0;
    std::uint32_t serial = 0;
    bool silent = false;
    float rate = 0;
    float level = 0;
};

/// Both leave `offset` bytes in front for the hop's header.
Bytes encode(const Message& message, std::size_t offset, std::size_t tagBytes);
Bytes encode(const Report& report, std::size_t offset);

/// What follows its name in the log. `sender` and `serial` are the same at every hop.
std::ostream& operator<<(std::ostream& line, const Message& message);
const char* nameOf(Message::Kind kind);

/// Also of a report, and of a packet that ends at `offset`.
const char* nameOf(const Bytes& packet, std::size_t offset);
bool isReport(const Bytes& packet, std::size_t offset);
Message decodeMessage(const Bytes& packet, std::size_t offset);
Report decodeReport(const Bytes& packet, std::size_t offset);

}  // namespace rekeysim::core::keynet
