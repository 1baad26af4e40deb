#include "rekeysim/embedded/tcp.h"

#include <stdexcept>
#include <utility>

#include "rekeysim/embedded/linux_connection.h"
#include "rekeysim/embedded/reno_connection.h"

namespace rekeysim::embedded {
namespace {

// INET's range, which stays below the default ports of sinks and control channels.
constexpr core::Port firstEphemeralPort = 1024;
constexpr core::Port lastEphemeralPort = 4999;

std::uint64_t connectionKey(core::Port localPort, core::Endpoint remote) {
    return (std::uint64_t{remote.address} << 32U) | (std::uint64_t{remote.port} << 16U) | localPort;
}

template <typename Connection, typename Settings>
std::function<std::unique_ptr<TcpConnection>(TcpConnection::Context)> makerOf(
    const core::Parameters& parameters) {
    return [settings = Settings(parameters)](TcpConnection::Context context) {
        return std::make_unique<Connection>(std::move(context), settings);
    };
}

}  // namespace

Tcp::Tcp(Scheduler& scheduler, const core::Parameters& parameters, PacketSink& ip, Kind kind)
    : scheduler_(scheduler),
      make_(kind == Kind::reno ? makerOf<RenoConnection, RenoSettings>(parameters)
                               : makerOf<LinuxConnection, core::tcp::Settings>(parameters)),
      ip_(ip),
      sweepAlarm_(scheduler, [this] {
          for (const core::SocketId socket : retired_) {
              connections_.erase(socket);
          }
          retired_.clear();
      }) {}

TcpConnection& Tcp::add(core::Endpoint local, core::Endpoint remote, core::SocketListener& listener) {
    const core::Flow flow{local, remote, core::IpProtocol::tcp};
    const core::SocketId socket = nextSocket_++;
    connections_[socket] =
        make_({scheduler_, ip_, listener, socket, flow, [this, socket] { retire(socket); }});
    TcpConnection& connection = *connections_[socket];
    open_.erase(connectionKey(local.port, remote));
    open_.insert(connectionKey(local.port, remote), &connection);
    sockets_.insert(socket, &connection);
    return connection;
}

void Tcp::retire(core::SocketId socket) {
    const core::Flow& flow = connections_.at(socket)->flow();
    open_.erase(connectionKey(flow.source.port, flow.destination));
    sockets_.erase(socket);
    ephemeralPortsInUse_.erase(flow.source.port);
    retired_.push_back(socket);
    sweepAlarm_.startAt(scheduler_.now());
}

core::Port Tcp::ephemeralPort() {
    for (int tried = firstEphemeralPort; tried <= lastEphemeralPort; ++tried) {
        core::Port& port = lastEphemeralPort_;
        port = port == lastEphemeralPort ? firstEphemeralPort : port + 1;
        if (!listens(port) && ephemeralPortsInUse_.insert(port).second) {
            return port;
        }
    }
    throw std::runtime_error(
        R"(A host has used up its 3,976 ephemeral TCP ports. Use fewer tunnels, or controlTransport = "udp".)");
}

core::SocketId Tcp::connect(core::Address local, core::Endpoint remote, core::SocketListener& listener) {
    TcpConnection& connection = add({local, ephemeralPort()}, remote, listener);
    connection.connect();
    return connection.socket();
}

TcpConnection& Tcp::connection(core::SocketId socket) {
    TcpConnection* found = sockets_.find(socket);
    if (found == nullptr) {
        throw std::logic_error("A protocol used a TCP socket that is closed");
    }
    return *found;
}

void Tcp::take(Packet&& segment) {
    if (TcpConnection* found =
            open_.find(connectionKey(segment.flow.destination.port, segment.flow.source))) {
        found->receive(std::move(segment));
    } else {
        answerStranger(segment);
    }
}

void Tcp::answerStranger(const Packet& segment) {
    const auto listener = listeners_.find(segment.flow.destination.port);
    if (listener != listeners_.end() && segment.tcp.syn && !segment.tcp.ack) {
        add(segment.flow.destination, segment.flow.source,
            *listener->second.usersFor(segment.flow.source).front())
            .accept(segment.tcp);
    } else if (!segment.tcp.rst) {
        ip_.take(tcpSegment({segment.flow.destination, segment.flow.source, core::IpProtocol::tcp},
                            core::tcp::refusal(segment.tcp, static_cast<int>(segment.payload.size())), {}));
    }
}

}  // namespace rekeysim::embedded
