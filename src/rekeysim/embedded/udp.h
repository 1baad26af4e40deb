#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "rekeysim/core/transport/shared_port.h"
#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// UDP for one host. `take` is for datagrams that arrive.
class Udp : public PacketSink {
  public:
    using Receiver = std::function<void(const Packet&)>;

    explicit Udp(PacketSink& ip) : ip_(ip) {}

    bool bound(core::Port port) const { return receiverOn(port) != nullptr; }

    /// False if the port is in use.
    bool bind(core::Port port, Receiver receiver) {
        if (bound(port)) {
            return false;
        }
        const core::Port lowest = places_.empty() ? port : std::min(port, lowestPort_);
        places_.insert(places_.begin(), places_.empty() ? 0 : lowestPort_ - lowest, nullptr);
        lowestPort_ = lowest;
        places_.resize(std::max<std::size_t>(places_.size(), port - lowest + 1));
        places_[port - lowest] = &receivers_.emplace_back(std::move(receiver));
        return true;
    }

    /// Like `bind`, on the terms of `core::SharedPort`.
    bool share(core::Port port, Receiver receiver, core::Address peer, std::optional<core::Endpoint> remote) {
        const bool isNew = shared_.count(port) == 0;
        if (isNew && bound(port)) {
            return false;
        }
        core::SharedPort<Receiver>& users = shared_[port];
        if (isNew) {
            bind(port, [&users](const Packet& packet) {
                for (const Receiver& user : users.usersFor(packet.flow.source)) {
                    user(packet);
                }
            });
        }
        return users.add(std::move(receiver), peer, remote);
    }

    core::Port ephemeralPort() { return ++lastEphemeralPort_; }

    /// `content` is empty, or has `payloadBytes` bytes.
    void send(core::Endpoint local, core::Endpoint remote, int payloadBytes, core::Bytes content) {
        Packet packet;
        packet.flow = {local, remote, core::IpProtocol::udp};
        packet.transportBytes = udpHeaderBytes + payloadBytes;
        packet.payload = std::move(content);
        ip_.take(std::move(packet));
    }

    void take(Packet&& packet) override {
        const Receiver* receiver = receiverOn(packet.flow.destination.port);
        if (receiver == nullptr) {
            refuse(packet.flow.destination.port);
        }
        (*receiver)(packet);
    }

  private:
    const Receiver* receiverOn(core::Port port) const {
        const auto offset = static_cast<std::size_t>(port - lowestPort_);
        return offset < places_.size() ? places_[offset] : nullptr;
    }

    [[noreturn]] static void refuse(core::Port port) {
        throw std::runtime_error(
            "Nothing listens on UDP port " + std::to_string(port) +
            ", and the embedded engine has no ICMP errors. Match the ports, or use --engine inet.");
    }

    PacketSink& ip_;
    std::deque<Receiver> receivers_;
    /// For each port from the lowest that is bound, its receiver or null.
    std::vector<const Receiver*> places_;
    core::Port lowestPort_ = 0;
    std::map<core::Port, core::SharedPort<Receiver>> shared_;
    core::Port lastEphemeralPort_ = 1024;
};

}  // namespace rekeysim::embedded
