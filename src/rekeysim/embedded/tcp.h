#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "rekeysim/core/base/flat_map.h"
#include "rekeysim/core/transport/shared_port.h"
#include "rekeysim/embedded/tcp_connection.h"

namespace rekeysim::embedded {

/// TCP for one host: its listeners and connections. `take` is for segments that arrive.
class Tcp : public PacketSink {
  public:
    enum class Kind : std::uint8_t { reno, linuxTcp };

    Tcp(Scheduler& scheduler, const core::Parameters& parameters, PacketSink& ip, Kind kind = Kind::reno);

    bool listens(core::Port port) const { return listeners_.count(port) != 0; }
    /// On the terms of `core::SharedPort`. False if the port is taken.
    bool listen(core::Port port, core::SocketListener& listener, core::Address peer = 0) {
        return listeners_[port].add(&listener, peer);
    }
    /// Sockets are numbered from 0.
    core::SocketId connect(core::Address local, core::Endpoint remote, core::SocketListener& listener);
    TcpConnection& connection(core::SocketId socket);

    void take(Packet&& segment) override;

  private:
    TcpConnection& add(core::Endpoint local, core::Endpoint remote, core::SocketListener& listener);
    core::Port ephemeralPort();
    void retire(core::SocketId socket);
    void answerStranger(const Packet& segment);

    Scheduler& scheduler_;
    /// It holds the settings that all connections refer to.
    std::function<std::unique_ptr<TcpConnection>(TcpConnection::Context)> make_;
    PacketSink& ip_;
    std::unordered_map<core::Port, core::SharedPort<core::SocketListener*>> listeners_;
    std::unordered_map<core::SocketId, std::unique_ptr<TcpConnection>> connections_;
    /// The connections that are not closed, by their ports and remote address.
    core::FlatPointers<TcpConnection> open_;
    /// The same by their sockets.
    core::FlatPointers<TcpConnection> sockets_;
    std::unordered_set<core::Port> ephemeralPortsInUse_;
    /// Closed, and to be destroyed after the present event.
    std::vector<core::SocketId> retired_;
    core::SocketId nextSocket_ = 0;
    core::Port lastEphemeralPort_ = 1024;
    Alarm sweepAlarm_;
};

}  // namespace rekeysim::embedded
