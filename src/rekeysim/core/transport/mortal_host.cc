#include "rekeysim/core/transport/mortal_host.h"

namespace rekeysim::core {

void MortalHost::crash() {
    for (; !atCrash_.empty(); atCrash_.pop_back()) {
        atCrash_.back()();
    }
    for (; timersInUse_ > 0; --timersInUse_) {
        engine_.setTimer(timers_[timersInUse_ - 1].id, never);
    }
    for (const SocketId socket : std::exchange(connections_, {})) {
        engine_.forget(socket);
    }
    callers_.clear();
    for (auto& [port, relay] : ports_) {
        relay.listener = nullptr;
    }
    restarted_ = true;
}

TimerId MortalHost::createTimer(std::function<void()> action) {
    if (timersInUse_ == timers_.size()) {
        Slot& added = timers_.emplace_back();
        added.id = engine_.createTimer([&added] { added.action(); });
    }
    Slot& slot = timers_[timersInUse_++];
    slot.action = std::move(action);
    return slot.id;
}

// A port that one life opens twice goes to the engine again, which refuses it.
MortalHost::Relay* MortalHost::claim(IpProtocol protocol, Port port, SocketListener& listener) {
    const auto [entry, isNew] = ports_.try_emplace({protocol, port}, *this);
    const bool inUse = std::exchange(entry->second.listener, &listener) != nullptr;
    return isNew || inUse ? &entry->second : nullptr;
}

SocketId MortalHost::openUdp(Port localPort, Endpoint remote, SocketListener& listener) {
    Relay* relay = claim(IpProtocol::udp, localPort, listener);
    return relay != nullptr ? engine_.openUdp(localPort, remote, *relay) : udpSocketTo(localPort, remote);
}

void MortalHost::serveUdp(Port localPort, SocketListener& listener) {
    if (Relay* relay = claim(IpProtocol::udp, localPort, listener)) {
        engine_.serveUdp(localPort, *relay);
    }
}

void MortalHost::listenTcp(Port localPort, SocketListener& listener) {
    if (Relay* relay = claim(IpProtocol::tcp, localPort, listener)) {
        engine_.listenTcp(localPort, *relay);
    }
}

SocketId MortalHost::connectTcp(Endpoint remote, SocketListener& listener) {
    Relay& relay = callers_.try_emplace(&listener, *this).first->second;
    relay.listener = &listener;
    return *connections_.insert(engine_.connectTcp(remote, relay)).first;
}

void MortalHost::abort(SocketId socket) {
    connections_.erase(socket);
    engine_.abort(socket);
}

void MortalHost::forget(SocketId socket) {
    connections_.erase(socket);
    engine_.forget(socket);
}

void MortalHost::Relay::connected(SocketId socket) {
    if (listener == nullptr) {
        host.forget(socket);
        return;
    }
    host.connections_.insert(socket);
    listener->connected(socket);
}

void MortalHost::Relay::received(SocketId socket, const Bytes& bytes) {
    if (listener != nullptr) {
        listener->received(socket, bytes);
    }
}

void MortalHost::Relay::closed(SocketId socket) {
    host.connections_.erase(socket);
    if (listener != nullptr) {
        listener->closed(socket);
    }
}

}  // namespace rekeysim::core
