#pragma once

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// UDP for one host. `take` is for datagrams that arrive.
class Udp : public PacketSink {
  public:
    using Receiver = std::function<void(const Packet&)>;

    Udp(core::Address address, PacketSink& ip) : address_(address), ip_(ip) {}

    bool bound(core::Port port) const { return find(port) != receivers_.end(); }

    /// False if the port is in use.
    bool bind(core::Port port, Receiver receiver) {
        if (bound(port)) {
            return false;
        }
        receivers_.emplace_back(port, std::move(receiver));
        return true;
    }

    core::Port ephemeralPort() { return ++lastEphemeralPort_; }

    /// `content` is empty, or has `payloadBytes` bytes.
    void send(core::Port localPort, core::Endpoint remote, int payloadBytes, core::Bytes content) {
        Packet packet;
        packet.flow = {{address_, localPort}, remote, core::IpProtocol::udp};
        packet.transportBytes = udpHeaderBytes + payloadBytes;
        packet.payload = std::move(content);
        ip_.take(std::move(packet));
    }

    void take(Packet&& packet) override {
        const auto receiver = find(packet.flow.destination.port);
        if (receiver == receivers_.end()) {
            throw std::runtime_error(
                "Nothing listens on UDP port " + std::to_string(packet.flow.destination.port) +
                ", and the embedded engine has no ICMP. Match the ports, or use --engine inet.");
        }
        receiver->second(packet);
    }

  private:
    using Receivers = std::vector<std::pair<core::Port, Receiver>>;

    Receivers::const_iterator find(core::Port port) const {
        return std::find_if(receivers_.begin(), receivers_.end(),
                            [=](const auto& entry) { return entry.first == port; });
    }

    core::Address address_;
    PacketSink& ip_;
    Receivers receivers_;
    core::Port lastEphemeralPort_ = 1024;
};

}  // namespace rekeysim::embedded
