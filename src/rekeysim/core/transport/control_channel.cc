#include "rekeysim/core/transport/control_channel.h"

#include <algorithm>

namespace rekeysim::core {

ControlChannel::ControlChannel(Host& host, const Settings& settings, End end, User& user)
    : host_(host), settings_(settings), end_(end), user_(user), reconnectTimer_(host, [this] {
          reconnect();
      }) {}

std::vector<Selector> ControlChannel::selectors(const Settings& settings, Address local) {
    const Port port = settings.peer.port;
    Selector answerer;
    answerer.protocol = settings.transport;
    answerer.local = {local, ~Address{0}};
    answerer.remote = {settings.peer.address, ~Address{0}};
    Selector caller = answerer;
    answerer.local.firstPort = answerer.local.lastPort = port;
    caller.remote.firstPort = caller.remote.lastPort = port;
    // With both ports named, an application whose ephemeral port is one of them cannot pass for control.
    if (settings.transport == IpProtocol::udp) {
        answerer.remote.firstPort = answerer.remote.lastPort = static_cast<Port>(port + 1);
        caller.local.firstPort = caller.local.lastPort = static_cast<Port>(port + 1);
    }
    return {answerer, caller};
}

void ControlChannel::open() {
    const Endpoint answerer = settings_.peer;
    if (settings_.transport == IpProtocol::udp) {
        if (socket_) {
            return;
        }
        const auto callerPort = static_cast<Port>(answerer.port + 1);
        socket_ = end_ == End::caller ? host_.openUdp(callerPort, answerer, *this)
                                      : host_.openUdp(answerer.port, {answerer.address, callerPort}, *this);
        usable_ = true;
    } else if (end_ == End::caller) {
        socket_ = host_.connectTcp(answerer, *this);
    } else {
        host_.listenTcp(answerer.port, *this);
    }
}

void ControlChannel::reconnect() {
    if (settings_.transport == IpProtocol::tcp) {
        reconnectTimer_.stop();
        drop();
        open();
    }
}

void ControlChannel::forget() {
    reconnectTimer_.stop();
    if (settings_.transport == IpProtocol::tcp && socket_) {
        host_.forget(*socket_);
        socket_.reset();
        usable_ = false;
    }
}

void ControlChannel::drop() {
    if (socket_) {
        host_.abort(*socket_);
    }
    socket_.reset();
    usable_ = false;
}

void ControlChannel::connected(SocketId socket) {
    // A caller that connects again has given up on its old connection, though its RST may be lost.
    if (socket_ != socket) {
        drop();
        socket_ = socket;
    }
    host_.log("has a new control connection");
    usable_ = true;
    partial_.clear();
    user_.reconnected();
}

void ControlChannel::received(SocketId /*socket*/, const Bytes& bytes) {
    const std::size_t size = settings_.messageBytes;
    if (settings_.transport == IpProtocol::udp) {
        if (bytes.size() == size) {
            user_.receive(bytes.data());
        }
        return;
    }
    const std::uint8_t* next = bytes.data();
    const std::uint8_t* end = next + bytes.size();
    if (!partial_.empty()) {
        next += std::min(size - partial_.size(), bytes.size());
        partial_.insert(partial_.end(), bytes.data(), next);
        if (partial_.size() < size) {
            return;
        }
        user_.receive(partial_.data());
    }
    for (; static_cast<std::size_t>(end - next) >= size; next += size) {
        user_.receive(next);
    }
    partial_.assign(next, end);
}

void ControlChannel::closed(SocketId socket) {
    if (socket_ != socket) {
        return;
    }
    host_.log("has lost its control connection");
    socket_.reset();
    usable_ = false;
    if (end_ == End::caller) {
        reconnectTimer_.startAfter(settings_.reconnectDelay);
    }
}

}  // namespace rekeysim::core
