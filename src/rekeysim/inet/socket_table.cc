#include "rekeysim/inet/socket_table.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/packet/chunk/BytesChunk.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/transportlayer/common/L4PortTag_m.h>

#include <utility>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/message_name.h"

namespace rekeysim {

SocketTable::SocketTable(omnetpp::cGate* out, core::Address local, core::Address peer)
    : out_(out),
      local_(local),
      peer_(peer),
      ports_(sharedInRun<std::map<int, Ports>>(
          "rekeysim.ports")[inet::getContainingNode(out->getOwnerModule())->getId()]) {}

template <typename Socket>
Socket& SocketTable::add(const std::shared_ptr<Socket>& socket, core::SocketListener* listener) {
    socket->setOutputGate(out_);
    socket->setCallback(this);
    entries_[socket->getSocketId()] = {socket, listener};
    return *socket;
}

void SocketTable::claim(core::IpProtocol protocol, core::Port number, std::optional<core::Endpoint> remote,
                        core::SocketListener& listener) {
    const bool isUdp = protocol == core::IpProtocol::udp;
    Port& port = ports_[{protocol, number}];
    if (!port.users.add({this, &listener}, peer_, remote)) {
        throw core::portTaken(isUdp ? "UDP" : "TCP", number);
    }
    if (port.holder != nullptr) {
        return;
    }
    port.holder = this;
    opened_.emplace_back(protocol, number);
    if (nodeIsUp_) {
        open(opened_.back());
    }
}

void SocketTable::open(Ports::key_type name) {
    if (name.first == core::IpProtocol::udp) {
        Port& port = ports_.at(name);
        port.udp = &add(std::make_shared<inet::UdpSocket>(), nullptr);
        port.udp->bind(name.second);
    } else {
        inet::TcpSocket& socket = add(std::make_shared<inet::TcpSocket>(), nullptr);
        socket.bind(name.second);
        socket.listen();
    }
}

void SocketTable::reopenPorts() {
    nodeIsUp_ = true;
    for (const Ports::key_type& name : opened_) {
        open(name);
    }
}

core::SocketId SocketTable::openUdp(core::Port localPort, core::Endpoint remote,
                                    core::SocketListener& listener) {
    claim(core::IpProtocol::udp, localPort, remote, listener);
    return udpSocketTo(localPort, remote);
}

void SocketTable::serveUdp(core::Port localPort, core::SocketListener& listener) {
    claim(core::IpProtocol::udp, localPort, std::nullopt, listener);
}

core::Endpoint SocketTable::remoteOf(core::SocketId socket) const {
    if (core::UdpSockets::isUdp(socket)) {
        return udpSockets_.ends(socket).remote;
    }
    auto& tcp = dynamic_cast<inet::TcpSocket&>(*entries_.at(socket).socket);
    return {tcp.getRemoteAddress().toIpv4().getInt(), static_cast<core::Port>(tcp.getRemotePort())};
}

void SocketTable::listenTcp(core::Port localPort, core::SocketListener& listener) {
    claim(core::IpProtocol::tcp, localPort, std::nullopt, listener);
}

core::SocketId SocketTable::connectTcp(core::Endpoint remote, core::SocketListener& listener) {
    inet::TcpSocket& socket = add(std::make_shared<inet::TcpSocket>(), &listener);
    socket.bind(local_, -1);  // any port
    socket.connect(inet::Ipv4Address(remote.address), remote.port);
    return socket.getSocketId();
}

void SocketTable::send(core::SocketId socket, const core::Bytes& bytes, const char* name) {
    if (!core::UdpSockets::isUdp(socket)) {
        entries_.at(socket).socket->send(streamMessage(bytes, name));
        return;
    }
    const auto [localPort, remote] = udpSockets_.ends(socket);
    const Port& port = ports_.at({core::IpProtocol::udp, localPort});
    const omnetpp::cContextSwitcher asHolder(port.holder->out_->getOwnerModule());
    auto* packet = new inet::Packet(name, inet::makeShared<inet::BytesChunk>(bytes));
    packet->addTag<inet::L3AddressReq>()->setSrcAddress(local_);
    port.udp->sendTo(packet, inet::Ipv4Address(remote.address), remote.port);
}

void SocketTable::abort(core::SocketId socket) {
    dynamic_cast<inet::TcpSocket&>(*entries_.at(socket).socket).abort();
    entries_.erase(socket);
}

void SocketTable::forget(core::SocketId socket) {
    if (const auto entry = entries_.extract(socket)) {
        entry.mapped().socket->destroy();
    }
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

void SocketTable::socketAvailable(inet::TcpSocket* /*socket*/, inet::TcpAvailableInfo* info) {
    const core::Endpoint remote{info->getRemoteAddr().toIpv4().getInt(),
                                static_cast<core::Port>(info->getRemotePort())};
    const Port& port = ports_.at({core::IpProtocol::tcp, static_cast<core::Port>(info->getLocalPort())});
    const User user = port.users.usersFor(remote).front();
    // The connection's messages go to the module that accepts it.
    const omnetpp::cContextSwitcher asUser(user.table->out_->getOwnerModule());
    user.table->add(std::make_shared<inet::TcpSocket>(info), user.listener).accept(info->getNewSocketId());
}

void SocketTable::socketEstablished(inet::TcpSocket* socket) {
    entries_.at(socket->getSocketId()).listener->connected(socket->getSocketId());
}

void SocketTable::socketDataArrived(inet::UdpSocket* /*socket*/, inet::Packet* packet) {
    const std::unique_ptr<inet::Packet> owned(packet);
    const auto& ports = packet->getTag<inet::L4PortInd>();
    const auto localPort = static_cast<core::Port>(ports->getDestPort());
    const core::Endpoint remote{packet->getTag<inet::L3AddressInd>()->getSrcAddress().toIpv4().getInt(),
                                static_cast<core::Port>(ports->getSrcPort())};
    for (const User& user : ports_.at({core::IpProtocol::udp, localPort}).users.usersFor(remote)) {
        const omnetpp::cContextSwitcher asUser(user.table->out_->getOwnerModule());
        user.listener->received(user.table->udpSocketTo(localPort, remote),
                                packet->peekDataAsBytes()->getBytes());
    }
}

void SocketTable::socketDataArrived(inet::TcpSocket* socket, inet::Packet* packet, bool /*urgent*/) {
    const std::unique_ptr<inet::Packet> owned(packet);
    const core::SocketId id = socket->getSocketId();
    entries_.at(id).listener->received(id, packet->peekDataAsBytes()->getBytes());
}

void SocketTable::close(const inet::ISocket& socket) {
    const auto entry = entries_.extract(socket.getSocketId());
    if (entry.mapped().listener != nullptr) {
        entry.mapped().listener->closed(entry.key());
    }
}

}  // namespace rekeysim
