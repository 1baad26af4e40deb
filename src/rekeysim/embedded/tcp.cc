#include "rekeysim/embedded/tcp.h"

#include <stdexcept>
#include <utility>

namespace rekeysim::embedded {

Tcp::Tcp(Scheduler& scheduler, const core::Parameters& parameters, core::Address address, PacketSink& ip)
    : scheduler_(scheduler),
      settings_(parameters),
      address_(address),
      ip_(ip),
      sweepAlarm_(scheduler, [this] {
          connections_.remove_if([](const TcpConnection& connection) { return connection.closed(); });
      }) {}

TcpConnection& Tcp::add(core::Port localPort, core::Endpoint remote, core::SocketListener& listener) {
    const core::Flow flow{{address_, localPort}, remote, core::IpProtocol::tcp};
    return connections_.emplace_back(
        TcpConnection::Context{scheduler_, settings_, ip_, listener, nextSocket_++, flow,
                               [this] { sweepAlarm_.startAt(scheduler_.now()); }});
}

core::SocketId Tcp::connect(core::Endpoint remote, core::SocketListener& listener) {
    do {
        lastEphemeralPort_ = lastEphemeralPort_ == 65535 ? 1025 : lastEphemeralPort_ + 1;
    } while (listeners_.count(lastEphemeralPort_) != 0);
    TcpConnection& connection = add(lastEphemeralPort_, remote, listener);
    connection.connect();
    return connection.socket();
}

TcpConnection& Tcp::connection(core::SocketId socket) {
    for (TcpConnection& connection : connections_) {
        if (connection.socket() == socket && !connection.closed()) {
            return connection;
        }
    }
    throw std::logic_error("A protocol used a TCP socket that is closed");
}

void Tcp::take(Packet&& segment) {
    const core::Endpoint remote = segment.flow.source;
    const core::Port localPort = segment.flow.destination.port;
    for (TcpConnection& connection : connections_) {
        const core::Flow& flow = connection.flow();
        if (!connection.closed() && flow.source.port == localPort && flow.destination.port == remote.port &&
            flow.destination.address == remote.address) {
            connection.receive(std::move(segment));
            return;
        }
    }
    const auto listener = listeners_.find(localPort);
    if (listener != listeners_.end() && segment.tcp.syn && !segment.tcp.ack) {
        add(localPort, remote, *listener->second).accept(segment.tcp);
    } else if (!segment.tcp.rst) {
        refuse(segment);
    }
}

// RFC 9293 section 3.10.7.1.
void Tcp::refuse(const Packet& segment) {
    TcpHeader reset;
    reset.rst = true;
    if (segment.tcp.ack) {
        reset.sequence = segment.tcp.acknowledged;
    } else {
        reset.ack = true;
        reset.acknowledged = segment.tcp.sequence + 1;
    }
    ip_.take(tcpSegment({segment.flow.destination, segment.flow.source, core::IpProtocol::tcp}, reset, {}));
}

}  // namespace rekeysim::embedded
