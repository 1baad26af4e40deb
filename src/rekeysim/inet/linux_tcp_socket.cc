#include "rekeysim/inet/linux_tcp_socket.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/packet/Message.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/DscpTag_m.h>
#include <inet/networklayer/common/HopLimitTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/common/TosTag_m.h>
#include <inet/networklayer/contract/IL3AddressType.h>
#include <inet/transportlayer/common/L4Tools.h>
#include <inet/transportlayer/tcp/TcpConnection.h>

#include <algorithm>
#include <utility>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/tcp_headers.h"

namespace rekeysim {
namespace {

using Ending = core::tcp::Connection::Ending;

inet::TcpStatusInd indicationOf(Ending ending) {
    switch (ending) {
        case Ending::refused:
            return inet::TCP_I_CONNECTION_REFUSED;
        case Ending::reset:
            return inet::TCP_I_CONNECTION_RESET;
        case Ending::timedOut:
            return inet::TCP_I_TIMED_OUT;
        default:
            return inet::TCP_I_CLOSED;
    }
}

}  // namespace

inet::Packet* TcpPath::wrap(const core::tcp::Header& header, checksums::Mode mode,
                            const inet::Ptr<const inet::Chunk>& payload) const {
    auto* packet = payload ? new inet::Packet("data", payload) : new inet::Packet(header.syn ? "syn" : "ack");
    const inet::Ptr<inet::tcp::TcpHeader> chunk = toInet(header);
    chunk->setSrcPort(static_cast<std::uint16_t>(localPort));
    chunk->setDestPort(static_cast<std::uint16_t>(remotePort));
    checksums::set(*chunk, mode, 0);
    inet::insertTransportProtocolHeader(packet, inet::Protocol::tcp, chunk);
    packet->addTag<inet::DispatchProtocolReq>()->setProtocol(remote.getAddressType()->getNetworkProtocol());
    const auto& addresses = packet->addTag<inet::L3AddressReq>();
    addresses->setSrcAddress(local);
    addresses->setDestAddress(remote);
    if (ttl >= 0) {
        packet->addTag<inet::HopLimitReq>()->setHopLimit(ttl);
    }
    if (dscp >= 0) {
        packet->addTag<inet::DscpReq>()->setDifferentiatedServicesCodePoint(dscp);
    }
    if (tos >= 0) {
        packet->addTag<inet::TosReq>()->setTos(static_cast<std::uint8_t>(tos));
    }
    return packet;
}

LinuxTcpSocket::LinuxTcpSocket(omnetpp::cSimpleModule& module, const core::tcp::Settings& settings,
                               checksums::Mode mode, int id, const TcpPath& path, bool autoRead,
                               std::optional<int> listenerId)
    : id(id),
      path(path),
      module_(module),
      autoRead_(autoRead),
      listenerId_(listenerId),
      connection_(settings, path.local.getType() == inet::L3Address::IPv4 ? path.local.toIpv4().getInt() : 0,
                  [this, mode](const core::tcp::Header& header, std::int64_t offset, int length) {
                      const inet::b start = inet::B(offset) - sent_.getPoppedLength();
                      const auto payload = length > 0 ? sent_.peekAt(start, inet::B(length)) : nullptr;
                      module_.send(this->path.wrap(header, mode, payload), "ipOut");
                  }) {
    timer_->setContextPointer(this);
}

void LinuxTcpSocket::indicate(omnetpp::cSimpleModule& module, int socketId, inet::TcpStatusInd kind,
                              inet::TcpCommand* details) {
    auto* indication = new inet::Indication(inet::tcp::TcpConnection::indicationName(kind), kind);
    indication->addTag<inet::SocketInd>()->setSocketId(socketId);
    indication->setControlInfo(details);
    module.send(indication, "appOut");
}

template <typename Info>
Info* LinuxTcpSocket::described() const {
    auto* info = new Info();
    info->setLocalAddr(path.local);
    info->setRemoteAddr(path.remote);
    info->setLocalPort(path.localPort);
    info->setRemotePort(path.remotePort);
#if INET_VERSION >= 0x0406
    info->setAutoRead(autoRead_);
#endif
    return info;
}

void LinuxTcpSocket::receive(const core::tcp::Header& header, const inet::Packet& payload) {
    const inet::B length = payload.getDataLength();
    const auto offset =
        connection_.receive(toCore(omnetpp::simTime()), header, static_cast<int>(length.get()));
    if (offset) {
        const inet::b start = std::max<inet::b>(inet::B(*offset), received_.getExpectedOffset());
        const inet::b known = start - inet::B(*offset);
        if (known < length) {
            received_.replace(start, payload.peekDataAt(known, length - known));
        }
    }
    if (const inet::b done = inet::B(connection_.delivered()) - sent_.getPoppedLength(); done > inet::b(0)) {
        sent_.pop(done);
    }
}

void LinuxTcpSocket::write(const inet::Packet& data) {
    if (data.getDataLength() > inet::b(0)) {
        sent_.push(data.peekData());
        connection_.write(toCore(omnetpp::simTime()), data.getByteLength());
    }
}

void LinuxTcpSocket::reportStatus() const {
    using namespace inet::tcp;
    const core::tcp::Sender& sender = connection_.sender();
    const core::tcp::Receiver& receiver = connection_.receiver();
    const TcpState closing = sender.isDone() ? TCP_S_FIN_WAIT_2 : TCP_S_FIN_WAIT_1;
    const TcpState open = receiver.isDone() ? (sender.isClosing() ? TCP_S_LAST_ACK : TCP_S_CLOSE_WAIT)
                                            : (sender.isClosing() ? closing : TCP_S_ESTABLISHED);
    const TcpState live = connection_.hasOpened() ? open : TCP_S_SYN_SENT;
    auto* status = described<inet::TcpStatusInfo>();
    status->setState(connection_.ending() == Ending::none ? live : TCP_S_TIME_WAIT);
    status->setStateName(TcpConnection::stateName(status->getState()));
    status->setSnd_mss(sender.mss());
    status->setSnd_una(sender.unacknowledged());
    status->setSnd_nxt(sender.next());
    status->setSnd_max(sender.next());
    status->setSnd_wnd(sender.peerWindow());
    status->setIrs(receiver.first() - 1);
    status->setRcv_nxt(receiver.next());
    status->setRcv_wnd(receiver.edge() - receiver.next());
    status->setFin_ack_rcvd(sender.isDone());
    indicate(module_, id, inet::TCP_I_STATUS, status);
}

void LinuxTcpSocket::deliver() {
    if (!std::exchange(toldOpen_, true)) {
        indicate(module_, id, inet::TCP_I_ESTABLISHED, described<inet::TcpConnectInfo>());
    }
    const std::int64_t count = autoRead_ ? connection_.unread() : std::min(connection_.unread(), readLimit_);
    if (count > 0) {
        readLimit_ = 0;
        connection_.read(toCore(omnetpp::simTime()), count);
        auto* packet = new inet::Packet("data", received_.popAvailableData(inet::B(count)));
        packet->setKind(inet::TCP_I_DATA);
        packet->addTag<inet::SocketInd>()->setSocketId(id);
        module_.send(packet, "appOut");
    }
    // As with a real socket, it takes a read to find the end of the stream.
    const bool findsEnd = (autoRead_ || readLimit_ > 0) && connection_.unread() == 0;
    if (findsEnd && connection_.peerHasClosed() && !std::exchange(toldPeerClosed_, true)) {
        indicate(module_, id, inet::TCP_I_PEER_CLOSED);
    }
}

bool LinuxTcpSocket::settle() {
    if (connection_.hasOpened() && !listenerId_) {
        deliver();
    } else if (connection_.hasOpened() && !std::exchange(toldAvailable_, true)) {
        auto* offer = described<inet::TcpAvailableInfo>();
        offer->setNewSocketId(id);
        indicate(module_, listenerId_.value_or(id), inet::TCP_I_AVAILABLE, offer);
    }
    if (connection_.deadline() != deadline_ || !timer_->isScheduled()) {
        deadline_ = connection_.deadline();
        module_.cancelEvent(timer_);
        if (deadline_ != core::never) {
            module_.scheduleAt(toSimTime(deadline_), timer_);
        }
    }
    const Ending ending = connection_.ending();
    if (ending == Ending::none || (ending == Ending::closed && connection_.unread() > 0)) {
        return true;
    }
    if (!listenerId_ && ending != Ending::aborted && !std::exchange(toldEnding_, true)) {
        indicate(module_, id, indicationOf(ending));
    }
    return !connection_.isGone();
}

}  // namespace rekeysim
