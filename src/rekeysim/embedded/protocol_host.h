#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "rekeysim/core/transport/udp_sockets.h"
#include "rekeysim/embedded/result_files.h"
#include "rekeysim/embedded/tcp.h"
#include "rekeysim/embedded/udp.h"

namespace rekeysim::embedded {

/// The core's host interface on the embedded engine.
class ProtocolHost : public ModuleRecorder<core::Host> {
  public:
    /// Its sockets send from `local`. `peer` is the other end of its tunnel, or 0 for a service.
    ProtocolHost(Scheduler& scheduler, Recordings& recordings, const Module& module, Udp& udp, Tcp& tcp,
                 core::Address local, core::Address peer)
        : ModuleRecorder(recordings, module),
          scheduler_(scheduler),
          random_(module.random()),
          udp_(udp),
          tcp_(tcp),
          local_(local),
          peer_(peer) {}

    /// Runs before each timer and each call of a listener, if it is set.
    std::function<void()> beforeEvents;

    Time now() const override { return scheduler_.now(); }
    double random() override { return random_.uniform(); }

    core::TimerId createTimer(std::function<void()> action) override {
        // Late, as on INET.
        alarms_.emplace_back(
            scheduler_,
            [this, action = std::move(action)] {
                prepare();
                action();
            },
            Alarm::Priority::late);
        return static_cast<core::TimerId>(alarms_.size() - 1);
    }

    void setTimer(core::TimerId timer, Time deadline) override { alarms_[timer].startAt(deadline); }

    core::SocketId openUdp(core::Port localPort, core::Endpoint remote,
                           core::SocketListener& listener) override {
        const core::SocketId socket = udpSockets_.between(localPort, remote);
        bind(localPort, remote, [this, socket, &listener](const Packet& packet) {
            prepare();
            listener.received(socket, packet.payload);
        });
        return socket;
    }

    void serveUdp(core::Port localPort, core::SocketListener& listener) override {
        bind(localPort, std::nullopt, [this, localPort, &listener](const Packet& packet) {
            prepare();
            listener.received(udpSockets_.between(localPort, packet.flow.source), packet.payload);
        });
    }

    core::SocketId udpSocketTo(core::Port localPort, core::Endpoint remote) override {
        return udpSockets_.between(localPort, remote);
    }

    core::Endpoint remoteOf(core::SocketId socket) override {
        return core::UdpSockets::isUdp(socket) ? udpSockets_.ends(socket).remote
                                               : tcp_.connection(socket).flow().destination;
    }

    void listenTcp(core::Port localPort, core::SocketListener& listener) override {
        if (!tcp_.listen(localPort, prepared(listener), peer_)) {
            throw core::portTaken("TCP", localPort);
        }
    }

    core::SocketId connectTcp(core::Endpoint remote, core::SocketListener& listener) override {
        return tcp_.connect(local_, remote, prepared(listener));
    }

    void transmit(core::SocketId socket, const core::Bytes& bytes, const char* /*name*/) override {
        if (!core::UdpSockets::isUdp(socket)) {
            tcp_.connection(socket).send(bytes);
            return;
        }
        const core::UdpSockets::Ends udp = udpSockets_.ends(socket);
        udp_.send({local_, udp.localPort}, udp.remote, static_cast<int>(bytes.size()), bytes);
    }

    void abort(core::SocketId socket) override { tcp_.connection(socket).abort(); }
    void forget(core::SocketId socket) override { tcp_.connection(socket).close(); }

  private:
    struct Prepared final : core::SocketListener {
        Prepared(const ProtocolHost& host, core::SocketListener& listener) : host(host), listener(listener) {}

        void connected(core::SocketId socket) override {
            host.prepare();
            listener.connected(socket);
        }
        void received(core::SocketId socket, const core::Bytes& bytes) override {
            host.prepare();
            listener.received(socket, bytes);
        }
        void closed(core::SocketId socket) override {
            host.prepare();
            listener.closed(socket);
        }

        const ProtocolHost& host;
        core::SocketListener& listener;
    };

    void prepare() const {
        if (beforeEvents) {
            beforeEvents();
        }
    }

    core::SocketListener& prepared(core::SocketListener& listener) {
        return beforeEvents ? listeners_.try_emplace(&listener, *this, listener).first->second : listener;
    }

    void bind(core::Port localPort, std::optional<core::Endpoint> remote, Udp::Receiver receiver) {
        if (!udp_.share(localPort, std::move(receiver), peer_, remote)) {
            throw core::portTaken("UDP", localPort);
        }
    }

    Scheduler& scheduler_;
    RandomStream& random_;
    Udp& udp_;
    Tcp& tcp_;
    core::Address local_;
    core::Address peer_;
    std::deque<Alarm> alarms_;
    core::UdpSockets udpSockets_;
    std::map<core::SocketListener*, Prepared> listeners_;
};

}  // namespace rekeysim::embedded
