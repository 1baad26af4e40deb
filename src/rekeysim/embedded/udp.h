#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>

#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// UDP for one host. `take` is for datagrams that arrive.
class Udp : public PacketSink {
  public:
    using Receiver = std::function<void(const Packet&)>;

    Udp(core::Address address, PacketSink& ip) : address_(address), ip_(ip) {}

    bool bound(core::Port port) const { return receivers_.count(port) != 0; }

    /// False if the port is in use.
    bool bind(core::Port port, Receiver receiver) {
        return receivers_.try_emplace(port, std::move(receiver)).second;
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
        const auto receiver = receivers_.find(packet.flow.destination.port);
        if (receiver == receivers_.end()) {
            throw std::runtime_error(
                "Nothing listens on UDP port " + std::to_string(packet.flow.destination.port) +
                ", and the embedded engine has no ICMP errors. Match the ports, or use --engine inet.");
        }
        receiver->second(packet);
    }

  private:
    core::Address address_;
    PacketSink& ip_;
    std::unordered_map<core::Port, Receiver> receivers_;
    core::Port lastEphemeralPort_ = 1024;
};

}  // namespace rekeysim::embedded
