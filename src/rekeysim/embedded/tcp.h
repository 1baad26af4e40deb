#pragma once

#include <list>
#include <map>

#include "rekeysim/embedded/tcp_connection.h"

namespace rekeysim::embedded {

/// TCP for one host: its listeners and connections. `take` is for segments that arrive.
class Tcp : public PacketSink {
  public:
    Tcp(Scheduler& scheduler, const core::Parameters& parameters, core::Address address, PacketSink& ip);

    void listen(core::Port port, core::SocketListener& listener) { listeners_[port] = &listener; }
    /// Sockets are numbered from 0.
    core::SocketId connect(core::Endpoint remote, core::SocketListener& listener);
    TcpConnection& connection(core::SocketId socket);

    void take(Packet&& segment) override;

  private:
    TcpConnection& add(core::Port localPort, core::Endpoint remote, core::SocketListener& listener);
    void refuse(const Packet& segment);

    Scheduler& scheduler_;
    TcpSettings settings_;
    core::Address address_;
    PacketSink& ip_;
    std::map<core::Port, core::SocketListener*> listeners_;
    std::list<TcpConnection> connections_;
    core::SocketId nextSocket_ = 0;
    core::Port lastEphemeralPort_ = 1024;
    Alarm sweepAlarm_;
};

}  // namespace rekeysim::embedded
