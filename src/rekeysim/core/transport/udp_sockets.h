#pragma once

#include <cstddef>
#include <map>
#include <tuple>
#include <vector>

#include "rekeysim/core/base/host.h"

namespace rekeysim::core {

/// Numbers the UDP sockets of a `Host` from -1 down, which leaves the numbers from 0 up to its TCP.
class UdpSockets {
  public:
    struct Ends {
        Port localPort;
        Endpoint remote;
    };

    static bool isUdp(SocketId socket) { return socket < 0; }

    /// The same ends always give the same socket.
    SocketId between(Port localPort, Endpoint remote) {
        const auto [entry, isNew] = sockets_.try_emplace({localPort, remote.address, remote.port},
                                                         -1 - static_cast<SocketId>(ends_.size()));
        if (isNew) {
            ends_.push_back({localPort, remote});
        }
        return entry->second;
    }

    Ends ends(SocketId socket) const { return ends_.at(static_cast<std::size_t>(-1 - socket)); }

  private:
    std::map<std::tuple<Port, Address, Port>, SocketId> sockets_;
    std::vector<Ends> ends_;
};

}  // namespace rekeysim::core
