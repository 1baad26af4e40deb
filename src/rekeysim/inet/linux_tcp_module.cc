#include <inet/common/IProtocolRegistrationListener.h>
#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/contract/INetfilter.h>
#include <inet/transportlayer/base/TransportProtocolBase.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/checksums.h"
#include "rekeysim/inet/linux_tcp_socket.h"
#include "rekeysim/inet/tcp_headers.h"

namespace rekeysim {

/// See LinuxTcp.ned. It finds the socket for each command and segment.
class LinuxTcpModule : public inet::TransportProtocolBase {
  private:
    /// A socket without a connection: it has only options so far, or listens.
    struct Idle {
        TcpPath path;
        bool listens = false;
        bool forks = false;
        bool autoRead = true;
    };

    /// The local port comes first, so that a port's connections lie together.
    using Key = std::tuple<int, int, inet::L3Address>;
    static Key keyOf(const TcpPath& path) { return {path.localPort, path.remotePort, path.remote}; }
    static core::Time now() { return toCore(omnetpp::simTime()); }

    int numInitStages() const override { return inet::NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void refreshDisplay() const override {
        getDisplayString().setTagArg("t", 0, (std::to_string(sockets_.size()) + " connections").c_str());
    }

    bool isUpperMessage(omnetpp::cMessage* message) const override { return message->arrivedOn("appIn"); }
    bool isLowerMessage(omnetpp::cMessage* message) const override { return message->arrivedOn("ipIn"); }
    void handleSelfMessage(omnetpp::cMessage* timer) override;
    void handleUpperMessage(omnetpp::cMessage* message) override;
    void handleLowerMessage(omnetpp::cMessage* message) override;

    void handleStartOperation(inet::LifecycleOperation* /*operation*/) override {}
    void handleStopOperation(inet::LifecycleOperation* operation) override {
        handleCrashOperation(operation);
    }
    void handleCrashOperation(inet::LifecycleOperation* /*operation*/) override {
        idle_.clear();
        byPath_.clear();
        sockets_.clear();
    }

    void commandIdle(int id, omnetpp::cMessage& message);
    void command(LinuxTcpSocket& socket, omnetpp::cMessage& message);
    void open(int id, const inet::TcpOpenCommand& request, bool listens);
    void answerStranger(const TcpPath& back, const core::tcp::Header& header, int length);
    LinuxTcpSocket& add(int id, const TcpPath& path, bool autoRead, std::optional<int> listenerId = {});
    void settle(LinuxTcpSocket& socket);
    void remove(const LinuxTcpSocket& socket);
    int ephemeralPort();

    std::unique_ptr<core::tcp::Settings> settings_;
    checksums::Mode checksumMode_ = checksums::declared;
    std::map<int, Idle> idle_;
    std::map<int, LinuxTcpSocket> sockets_;
    std::map<Key, LinuxTcpSocket*> byPath_;
    int lastEphemeralPort_ = 1024;
};

Define_Module(LinuxTcpModule);

namespace {

void setOption(TcpPath& path, const omnetpp::cObject* option) {
    if (const auto* ttl = dynamic_cast<const inet::TcpSetTimeToLiveCommand*>(option)) {
        path.ttl = ttl->getTtl();
    } else if (const auto* dscp = dynamic_cast<const inet::TcpSetDscpCommand*>(option)) {
        path.dscp = dscp->getDscp();
    } else {
        path.tos = omnetpp::check_and_cast<const inet::TcpSetTosCommand*>(option)->getTos();
    }
}

}  // namespace

void LinuxTcpModule::initialize(int stage) {
    TransportProtocolBase::initialize(stage);
    if (stage == inet::INITSTAGE_LOCAL) {
        const NedParameters parameters(*this);
        parameters.checkRanges();
        settings_ = std::make_unique<core::tcp::Settings>(parameters);
    } else if (stage == inet::INITSTAGE_TRANSPORT_LAYER) {
        inet::registerService(inet::Protocol::tcp, gate("appIn"), gate("appOut"));
        inet::registerProtocol(inet::Protocol::tcp, gate("ipOut"), gate("ipIn"));
        if (par("checksumMode").stdstringValue() == "computed") {
            // Only IP knows the source address, so INET sums in a hook of IP's.
            checksumMode_ = checksums::computed;
            omnetpp::cModule* hook =
                omnetpp::cModuleType::get(checksums::tcpHookType)->createScheduleInit("checksums", this);
            omnetpp::check_and_cast<inet::INetfilter*>(getModuleByPath("^.ipv4.ip"))
                ->registerHook(0, omnetpp::check_and_cast<inet::INetfilter::IHook*>(hook));
        }
    }
}

void LinuxTcpModule::handleSelfMessage(omnetpp::cMessage* timer) {
    auto& socket = *static_cast<LinuxTcpSocket*>(timer->getContextPointer());
    socket.connection().wake(now());
    settle(socket);
}

void LinuxTcpModule::handleUpperMessage(omnetpp::cMessage* message) {
    const std::unique_ptr<omnetpp::cMessage> owned(message);
    auto& tags = omnetpp::check_and_cast<inet::ITaggedObject*>(message)->getTags();
    const int id = tags.getTag<inet::SocketReq>()->getSocketId();
    if (const auto socket = sockets_.find(id); socket != sockets_.end()) {
        command(socket->second, *message);
    } else {
        commandIdle(id, *message);
    }
}

// Any other command has crossed the news that its connection has ended.
void LinuxTcpModule::commandIdle(int id, omnetpp::cMessage& message) {
    const int kind = message.getKind();
    if (kind == inet::TCP_C_OPEN_ACTIVE || kind == inet::TCP_C_OPEN_PASSIVE) {
        open(id, *omnetpp::check_and_cast<inet::TcpOpenCommand*>(message.getControlInfo()),
             kind == inet::TCP_C_OPEN_PASSIVE);
    } else if (kind == inet::TCP_C_SETOPTION) {
        setOption(idle_[id].path, message.getControlInfo());
    } else if (kind == inet::TCP_C_ABORT || kind == inet::TCP_C_DESTROY) {
        idle_.erase(id);
    } else if (kind == inet::TCP_C_CLOSE && idle_.erase(id) != 0) {
        LinuxTcpSocket::indicate(*this, id, inet::TCP_I_CLOSED);
    }
}

void LinuxTcpModule::open(int id, const inet::TcpOpenCommand& request, bool listens) {
    if (!std::string(request.getTcpAlgorithmClass()).empty()) {
        throw omnetpp::cRuntimeError(
            "LinuxTcp has only CUBIC. Leave the application's tcpAlgorithmClass empty.");
    }
    TcpPath path = idle_[id].path;
    idle_.erase(id);
    path.local = request.getLocalAddr();
    path.localPort = request.getLocalPort() < 0 ? ephemeralPort() : request.getLocalPort();
    path.remote = request.getRemoteAddr();
    path.remotePort = request.getRemotePort();
    const auto clashes = [&path](const auto& other) {
        return other.second.listens && other.second.path.localPort == path.localPort &&
               other.second.path.local == path.local;
    };
    if (listens ? std::any_of(idle_.begin(), idle_.end(), clashes) : byPath_.count(keyOf(path)) != 0) {
        throw omnetpp::cRuntimeError("TCP port %d is in use. Give each application its own.", path.localPort);
    }
#if INET_VERSION < 0x0406
    const bool autoRead = true;  // its applications cannot ask to read at their own pace
#else
    const bool autoRead = request.getAutoRead();
#endif
    if (listens) {
        idle_[id] = {path, true, request.getFork(), autoRead};
        return;
    }
    LinuxTcpSocket& socket = add(id, path, autoRead);
    socket.connection().connect(now());
    settle(socket);
}

void LinuxTcpModule::command(LinuxTcpSocket& socket, omnetpp::cMessage& message) {
    switch (message.getKind()) {
        case inet::TCP_C_SEND:
            socket.write(*omnetpp::check_and_cast<inet::Packet*>(&message));
            break;
        case inet::TCP_C_ACCEPT:
            socket.accept();
            break;
#if INET_VERSION >= 0x0406
        case inet::TCP_C_READ:
            socket.requestRead(
                omnetpp::check_and_cast<inet::TcpReadCommand*>(message.getControlInfo())->getMaxByteCount());
            break;
#endif
        case inet::TCP_C_CLOSE:
            socket.connection().close(now());
            break;
        case inet::TCP_C_ABORT:
            socket.connection().abort(now());
            break;
        case inet::TCP_C_DESTROY:
            remove(socket);
            return;
        case inet::TCP_C_STATUS:
            socket.reportStatus();
            break;
        case inet::TCP_C_SETOPTION:
            setOption(socket.path, message.getControlInfo());
            break;
        default:
            throw omnetpp::cRuntimeError(
                "LinuxTcp cannot take the command %s on an open socket. Use INET's Tcp.", message.getName());
    }
    settle(socket);
}

void LinuxTcpModule::handleLowerMessage(omnetpp::cMessage* message) {
    const std::unique_ptr<omnetpp::cMessage> owned(message);
    auto* packet = dynamic_cast<inet::Packet*>(message);
    if (packet == nullptr ||
        packet->getTag<inet::PacketProtocolTag>()->getProtocol() != &inet::Protocol::tcp) {
        return;  // an ICMP error
    }
    const auto chunk = packet->popAtFront<inet::tcp::TcpHeader>();
    const auto& addresses = packet->getTag<inet::L3AddressInd>();
    const TcpPath back{addresses->getDestAddress(), addresses->getSrcAddress(), chunk->getDestPort(),
                       chunk->getSrcPort()};
    const core::tcp::Header header = toCore(*chunk);
    auto found = byPath_.find(keyOf(back));
    // RFC 1122 section 4.2.2.13: a new connection may take the place of one in TIME-WAIT.
    if (found != byPath_.end() && header.syn && !header.ack &&
        found->second->connection().ending() != core::tcp::Connection::Ending::none) {
        remove(*found->second);
        found = byPath_.end();
    }
    if (found == byPath_.end()) {
        answerStranger(back, header, static_cast<int>(packet->getByteLength()));
        return;
    }
    LinuxTcpSocket& socket = *found->second;
    socket.path.local = back.local;
    socket.receive(header, *packet);
    settle(socket);
}

void LinuxTcpModule::answerStranger(const TcpPath& back, const core::tcp::Header& header, int length) {
    const auto listener = std::find_if(idle_.begin(), idle_.end(), [&back](const auto& each) {
        const TcpPath& own = each.second.path;
        return each.second.listens && own.localPort == back.localPort &&
               (own.local.isUnspecified() || own.local == back.local);
    });
    if (listener == idle_.end() || !header.syn || header.ack) {
        if (!header.rst) {
            send(back.wrap(core::tcp::refusal(header, length), checksumMode_), "ipOut");
        }
        return;
    }
    const auto [id, idle] = *listener;
    TcpPath path = idle.path;
    std::tie(path.local, path.remote, path.remotePort) = std::tie(back.local, back.remote, back.remotePort);
    LinuxTcpSocket& socket =
        idle.forks ? add(static_cast<int>(inet::getActiveSimulationOrEnvir()->getUniqueNumber()), path,
                         idle.autoRead, id)
                   : add(id, path, idle.autoRead);
    if (!idle.forks) {
        idle_.erase(listener);
    }
    socket.connection().accept(now(), header);
    settle(socket);
}

LinuxTcpSocket& LinuxTcpModule::add(int id, const TcpPath& path, bool autoRead,
                                    std::optional<int> listenerId) {
    LinuxTcpSocket& socket =
        sockets_.try_emplace(id, *this, *settings_, checksumMode_, id, path, autoRead, listenerId)
            .first->second;
    byPath_[keyOf(path)] = &socket;
    return socket;
}

void LinuxTcpModule::settle(LinuxTcpSocket& socket) {
    if (!socket.settle()) {
        remove(socket);
    }
}

void LinuxTcpModule::remove(const LinuxTcpSocket& socket) {
    byPath_.erase(keyOf(socket.path));
    sockets_.erase(sockets_.find(socket.id));
}

// INET's range, as on the embedded engine.
int LinuxTcpModule::ephemeralPort() {
    constexpr int first = 1024;
    constexpr int last = 4999;
    for (int tried = first; tried <= last; ++tried) {
        const int port = lastEphemeralPort_ = lastEphemeralPort_ == last ? first : lastEphemeralPort_ + 1;
        const auto connection = byPath_.lower_bound({port, -1, {}});
        const auto hasIt = [port](const auto& each) { return each.second.path.localPort == port; };
        if ((connection == byPath_.end() || std::get<0>(connection->first) != port) &&
            std::none_of(idle_.begin(), idle_.end(), hasIt)) {
            return port;
        }
    }
    throw omnetpp::cRuntimeError(
        "This host has used up its 3,976 ephemeral TCP ports. Open fewer connections.");
}

}  // namespace rekeysim
