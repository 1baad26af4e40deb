#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "rekeysim/core/base/host.h"

namespace rekeysim::core {

/// The host of a program that can crash. It stands between the program and its engine's host, and takes back
/// all that one life of the program has had. Its storage and its ports stay for the next life.
class MortalHost final : public Host {
  public:
    explicit MortalHost(Host& engine) : engine_(engine) { logLike(engine); }

    /// Runs the `atCrash` actions, stops all timers and forgets all connections. Nothing calls the program
    /// afterwards, so it can be destroyed.
    void crash();

    Time now() const override { return engine_.now(); }
    double random() override { return engine_.random(); }
    SignalId signal(const char* name) override { return engine_.signal(name); }
    void record(SignalId signal, double value) override { engine_.record(signal, value); }

    bool restarted() const override { return restarted_; }
    void atCrash(std::function<void()> action) override { atCrash_.push_back(std::move(action)); }

    TimerId createTimer(std::function<void()> action) override;
    void setTimer(TimerId timer, Time deadline) override { engine_.setTimer(timer, deadline); }

    SocketId openUdp(Port localPort, Endpoint remote, SocketListener& listener) override;
    void serveUdp(Port localPort, SocketListener& listener) override;
    SocketId udpSocketTo(Port localPort, Endpoint remote) override {
        return engine_.udpSocketTo(localPort, remote);
    }
    Endpoint remoteOf(SocketId socket) override { return engine_.remoteOf(socket); }
    void listenTcp(Port localPort, SocketListener& listener) override;
    SocketId connectTcp(Endpoint remote, SocketListener& listener) override;
    void transmit(SocketId socket, const Bytes& bytes, const char* name) override {
        engine_.transmit(socket, bytes, name);
    }
    void abort(SocketId socket) override;
    void forget(SocketId socket) override;

  private:
    /// What the engine has in place of a listener, which it would keep for good.
    struct Relay : SocketListener {
        explicit Relay(MortalHost& host) : host(host) {}

        void connected(SocketId socket) override;
        void received(SocketId socket, const Bytes& bytes) override;
        void closed(SocketId socket) override;

        MortalHost& host;
        /// Null until the present life has opened the port.
        SocketListener* listener = nullptr;
    };

    struct Slot {
        TimerId id;
        std::function<void()> action;
    };

    /// The port's relay, or null if an earlier life has left the port open.
    Relay* claim(IpProtocol protocol, Port port, SocketListener& listener);

    Host& engine_;
    bool restarted_ = false;
    std::vector<std::function<void()>> atCrash_;
    /// An engine never frees a timer, so each life takes those of the one before.
    std::deque<Slot> timers_;
    std::size_t timersInUse_ = 0;
    std::map<std::pair<IpProtocol, Port>, Relay> ports_;
    std::map<SocketListener*, Relay> callers_;
    std::set<SocketId> connections_;
};

}  // namespace rekeysim::core
