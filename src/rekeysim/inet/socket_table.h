#pragma once

#include <inet/transportlayer/contract/tcp/TcpSocket.h>
#include <inet/transportlayer/contract/udp/UdpSocket.h>

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "rekeysim/core/transport/shared_port.h"
#include "rekeysim/core/transport/udp_sockets.h"

namespace rekeysim {

/// The socket calls of `core::Host`, on INET's TCP and UDP.
///
/// INET gives a port to one socket. So the first table of a node to want a port opens it, and hands on what
/// is for the others.
class SocketTable : private inet::TcpSocket::ICallback, private inet::UdpSocket::ICallback {
  public:
    /// All sockets send from `local`, whichever interface a packet leaves by. `peer` is the other end of the
    /// module's tunnel, or 0 for a service.
    SocketTable(omnetpp::cGate* out, core::Address local, core::Address peer);

    core::SocketId openUdp(core::Port localPort, core::Endpoint remote, core::SocketListener& listener);
    void serveUdp(core::Port localPort, core::SocketListener& listener);
    core::SocketId udpSocketTo(core::Port localPort, core::Endpoint remote) {
        return udpSockets_.between(localPort, remote);
    }
    core::Endpoint remoteOf(core::SocketId socket) const;
    void listenTcp(core::Port localPort, core::SocketListener& listener);
    core::SocketId connectTcp(core::Endpoint remote, core::SocketListener& listener);
    void send(core::SocketId socket, const core::Bytes& bytes, const char* name);
    void abort(core::SocketId socket);
    void forget(core::SocketId socket);

    /// The node has gone down, and INET has dropped all its sockets.
    void lose() {
        entries_.clear();
        nodeIsUp_ = false;
    }
    /// The node is up again. Opens the ports that this table had opened.
    void reopenPorts();

    /// Takes a message from the transport layer.
    void dispatch(omnetpp::cMessage* message);

  private:
    struct Entry {
        /// Shared, as a socket may be removed during its own callback.
        std::shared_ptr<inet::ISocket> socket;
        /// Null for a port, whose users have their own.
        core::SocketListener* listener;
    };

    struct User {
        SocketTable* table;
        core::SocketListener* listener;
    };

    struct Port {
        core::SharedPort<User> users;
        /// The table that has opened it, and for UDP its socket.
        SocketTable* holder = nullptr;
        inet::UdpSocket* udp = nullptr;
    };

    using Ports = std::map<std::pair<core::IpProtocol, core::Port>, Port>;

    template <typename Socket>
    Socket& add(const std::shared_ptr<Socket>& socket, core::SocketListener* listener);
    void open(Ports::key_type name);
    void claim(core::IpProtocol protocol, core::Port number, std::optional<core::Endpoint> remote,
               core::SocketListener& listener);
    void close(const inet::ISocket& socket);

    void socketDataArrived(inet::TcpSocket* socket, inet::Packet* packet, bool /*urgent*/) override;
    void socketAvailable(inet::TcpSocket* socket, inet::TcpAvailableInfo* info) override;
    void socketEstablished(inet::TcpSocket* socket) override;
    void socketPeerClosed(inet::TcpSocket* socket) override { socket->close(); }
    void socketClosed(inet::TcpSocket* socket) override { close(*socket); }
    void socketFailure(inet::TcpSocket* socket, int /*code*/) override { close(*socket); }
    void socketStatusArrived(inet::TcpSocket* /*socket*/, inet::TcpStatusInfo* /*status*/) override {}
    void socketDeleted(inet::TcpSocket* /*socket*/) override {}

    void socketDataArrived(inet::UdpSocket* socket, inet::Packet* packet) override;
    void socketErrorArrived(inet::UdpSocket* /*socket*/, inet::Indication* indication) override {
        delete indication;
    }
    void socketClosed(inet::UdpSocket* /*socket*/) override {}

    omnetpp::cGate* out_;
    inet::Ipv4Address local_;
    core::Address peer_;
    /// By INET's socket ID, which for TCP is the core's too.
    std::map<int, Entry> entries_;
    /// Those of the whole node.
    Ports& ports_;
    std::vector<Ports::key_type> opened_;
    bool nodeIsUp_ = true;
    core::UdpSockets udpSockets_;
};

}  // namespace rekeysim
