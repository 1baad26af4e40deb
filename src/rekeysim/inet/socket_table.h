#pragma once

#include <inet/transportlayer/contract/tcp/TcpSocket.h>
#include <inet/transportlayer/contract/udp/UdpSocket.h>

#include <map>
#include <memory>

#include "rekeysim/core/transport/udp_sockets.h"

namespace rekeysim {

/// The socket calls of `core::Host`, on INET's TCP and UDP.
class SocketTable : private inet::TcpSocket::ICallback, private inet::UdpSocket::ICallback {
  public:
    /// All sockets send from `local`, whichever interface a packet leaves by.
    SocketTable(omnetpp::cGate* out, core::Address local) : out_(out), local_(local) {}

    core::SocketId openUdp(core::Port localPort, core::Endpoint remote, core::SocketListener& listener);
    void serveUdp(core::Port localPort, core::SocketListener& listener);
    core::SocketId udpSocketTo(core::Port localPort, core::Endpoint remote) {
        return udpSockets_.between(localPort, remote);
    }
    core::Endpoint remoteOf(core::SocketId socket) const;
    void listenTcp(core::Port localPort, core::SocketListener& listener);
    core::SocketId connectTcp(core::Endpoint remote, core::SocketListener& listener);
    void send(core::SocketId socket, const core::Bytes& bytes);
    void abort(core::SocketId socket);

    /// Takes a message from the transport layer.
    void dispatch(omnetpp::cMessage* message);

  private:
    struct Entry {
        /// Shared, as a socket may be removed during its own callback.
        std::shared_ptr<inet::ISocket> socket;
        core::SocketListener* listener;
    };

    template <typename Socket>
    Socket& add(const std::shared_ptr<Socket>& socket, core::SocketListener& listener);
    void deliver(const inet::ISocket& socket, core::SocketId id, inet::Packet* packet);
    void close(const inet::ISocket& socket);

    void socketDataArrived(inet::TcpSocket* socket, inet::Packet* packet, bool /*urgent*/) override {
        deliver(*socket, socket->getSocketId(), packet);
    }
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
    /// By INET's socket ID, which for TCP is the core's too.
    std::map<int, Entry> entries_;
    std::map<core::Port, inet::UdpSocket*> udpPorts_;
    core::UdpSockets udpSockets_;
};

}  // namespace rekeysim
