#pragma once

#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "rekeysim/embedded/result_files.h"
#include "rekeysim/embedded/tcp.h"
#include "rekeysim/embedded/udp.h"

namespace rekeysim::embedded {

/// The core's host interface on the embedded engine. TCP numbers its sockets from 0 up; UDP's go from -1
/// down.
class ProtocolHost : public ModuleRecorder<core::Host> {
  public:
    ProtocolHost(Scheduler& scheduler, VectorFile& vectors, const Module& module, Udp& udp, Tcp& tcp)
        : ModuleRecorder(vectors, module),
          scheduler_(scheduler),
          random_(module.random()),
          udp_(udp),
          tcp_(tcp) {}

    Time now() const override { return scheduler_.now(); }
    double random() override { return random_.uniform(); }

    core::TimerId createTimer(std::function<void()> action) override {
        // Late, as on INET.
        alarms_.emplace_back(scheduler_, std::move(action), Alarm::Priority::late);
        return static_cast<core::TimerId>(alarms_.size() - 1);
    }

    void setTimer(core::TimerId timer, Time deadline) override { alarms_[timer].startAt(deadline); }

    core::SocketId openUdp(core::Port localPort, core::Endpoint remote,
                           core::SocketListener& listener) override {
        udpSockets_.push_back({localPort, remote});
        const auto socket = -static_cast<core::SocketId>(udpSockets_.size());
        if (!udp_.bind(localPort, [socket, &listener](const Packet& packet) {
                listener.received(socket, packet.payload);
            })) {
            throw std::runtime_error("The rekeying protocol needs UDP port " + std::to_string(localPort) +
                                     ", which an application or another tunnel has. Move one of them.");
        }
        return socket;
    }

    void listenTcp(core::Port localPort, core::SocketListener& listener) override {
        tcp_.listen(localPort, listener);
    }

    core::SocketId connectTcp(core::Endpoint remote, core::SocketListener& listener) override {
        return tcp_.connect(remote, listener);
    }

    void send(core::SocketId socket, core::Bytes bytes) override {
        if (socket >= 0) {
            tcp_.connection(socket).send(bytes);
            return;
        }
        const UdpSocket& udp = udpSockets_[-socket - 1];
        const auto size = static_cast<int>(bytes.size());
        udp_.send(udp.localPort, udp.remote, size, std::move(bytes));
    }

    void abort(core::SocketId socket) override { tcp_.connection(socket).abort(); }

  private:
    struct UdpSocket {
        core::Port localPort;
        core::Endpoint remote;
    };

    Scheduler& scheduler_;
    RandomStream& random_;
    Udp& udp_;
    Tcp& tcp_;
    std::deque<Alarm> alarms_;
    std::vector<UdpSocket> udpSockets_;
};

}  // namespace rekeysim::embedded
