#include "rekeysim/inet/socket_table.h"

#include <inet/common/packet/chunk/BytesChunk.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/transportlayer/common/L4PortTag_m.h>

#include <utility>

namespace rekeysim {

template <typename Socket>
Socket& SocketTable::add(const std::shared_ptr<Socket>& socket, core::SocketListener& listener) {
    socket->setOutputGate(out_);
    socket->setCallback(this);
    entries_[socket->getSocketId()] = {socket, &listener};
    return *socket;
}

core::SocketId SocketTable::openUdp(core::Port localPort, core::Endpoint remote,
                                    core::SocketListener& listener) {
    serveUdp(localPort, listener);
    udpPorts_.at(localPort)->connect(inet::Ipv4Address(remote.address), remote.port);
    return udpSocketTo(localPort, remote);
}

void SocketTable::serveUdp(core::Port localPort, core::SocketListener& listener) {
    inet::UdpSocket& socket = add(std::make_shared<inet::UdpSocket>(), listener);
    socket.bind(localPort);
    udpPorts_[localPort] = &socket;
}

core::Endpoint SocketTable::remoteOf(core::SocketId socket) const {
    if (core::UdpSockets::isUdp(socket)) {
        return udpSockets_.ends(socket).remote;
    }
    auto& tcp = dynamic_cast<inet::TcpSocket&>(*entries_.at(socket).socket);
    return {tcp.getRemoteAddress().toIpv4().getInt(), static_cast<core::Port>(tcp.getRemotePort())};
}

void SocketTable::listenTcp(core::Port localPort, core::SocketListener& listener) {
    inet::TcpSocket& socket = add(std::make_shared<inet::TcpSocket>(), listener);
    socket.bind(localPort);
    socket.listen();
}

core::SocketId SocketTable::connectTcp(core::Endpoint remote, core::SocketListener& listener) {
    inet::TcpSocket& socket = add(std::make_shared<inet::TcpSocket>(), listener);
    socket.bind(local_, -1);  // any port
    socket.connect(inet::Ipv4Address(remote.address), remote.port);
    return socket.getSocketId();
}

void SocketTable::send(core::SocketId socket, const core::Bytes& bytes) {
    auto* packet = new inet::Packet("control", inet::makeShared<inet::BytesChunk>(bytes));
    if (!core::UdpSockets::isUdp(socket)) {
        entries_.at(socket).socket->send(packet);
        return;
    }
    const auto [localPort, remote] = udpSockets_.ends(socket);
    packet->addTag<inet::L3AddressReq>()->setSrcAddress(local_);
    udpPorts_.at(localPort)->sendTo(packet, inet::Ipv4Address(remote.address), remote.port);
}

void SocketTable::abort(core::SocketId socket) {
    dynamic_cast<inet::TcpSocket&>(*entries_.at(socket).socket).abort();
    entries_.erase(socket);
}

void SocketTable::dispatch(omnetpp::cMessage* message) {
    auto& tags = omnetpp::check_and_cast<inet::ITaggedObject*>(message)->getTags();
    const auto entry = entries_.find(tags.getTag<inet::SocketInd>()->getSocketId());
    if (entry == entries_.end()) {
        delete message;
        return;
    }
    const std::shared_ptr<inet::ISocket> socket = entry->second.socket;
    socket->processMessage(message);
}

void SocketTable::socketAvailable(inet::TcpSocket* socket, inet::TcpAvailableInfo* info) {
    add(std::make_shared<inet::TcpSocket>(info), *entries_.at(socket->getSocketId()).listener);
    socket->accept(info->getNewSocketId());
}

void SocketTable::socketEstablished(inet::TcpSocket* socket) {
    entries_.at(socket->getSocketId()).listener->connected(socket->getSocketId());
}

void SocketTable::socketDataArrived(inet::UdpSocket* socket, inet::Packet* packet) {
    const auto& ports = packet->getTag<inet::L4PortInd>();
    const core::Endpoint remote{packet->getTag<inet::L3AddressInd>()->getSrcAddress().toIpv4().getInt(),
                                static_cast<core::Port>(ports->getSrcPort())};
    deliver(*socket, udpSocketTo(static_cast<core::Port>(ports->getDestPort()), remote), packet);
}

void SocketTable::deliver(const inet::ISocket& socket, core::SocketId id, inet::Packet* packet) {
    const std::unique_ptr<inet::Packet> owned(packet);
    entries_.at(socket.getSocketId()).listener->received(id, packet->peekDataAsBytes()->getBytes());
}

void SocketTable::close(const inet::ISocket& socket) {
    const auto entry = entries_.extract(socket.getSocketId());
    entry.mapped().listener->closed(entry.key());
}

}  // namespace rekeysim
