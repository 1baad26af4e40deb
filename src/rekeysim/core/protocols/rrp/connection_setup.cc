#include "rekeysim/core/protocols/rrp/connection_setup.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace rekeysim::core::rrp {
namespace {

/// The last 16 are room for a MAC under a long-term key, which is counted but not computed.
constexpr std::size_t setupBytes = 44;
constexpr std::uint8_t setupRequest = 10;
constexpr std::uint8_t setupAnswer = 11;

}  // namespace

ConnectionSetup::ConnectionSetup(const Settings& settings, Owner& owner)
    : settings_(settings),
      host_(settings.context.host),
      owner_(owner),
      retryTimer_(host_, [this] { request(); }),
      generation_(host_.stored<std::uint32_t>("setupGeneration")) {}

void ConnectionSetup::listen() {
    if (socket_) {
        return;
    }
    const ProtocolContext& context = settings_.context;
    const auto port = static_cast<Port>(context.parameters.integer("setupPort"));
    socket_ = host_.openUdp(port, {context.peer, port}, *this);
    if (!std::exchange(host_.stored<bool>("hasSetupPolicy"), true)) {
        context.ipsec.addPlainControl({IpProtocol::udp,
                                       {context.local, ~Address{0}, port, port},
                                       {context.peer, ~Address{0}, port, port}});
    }
}

void ConnectionSetup::initiate() {
    listen();
    ++generation_;
    own_ = owner_.halt();
    request();
}

void ConnectionSetup::request() {
    send(true);
    retryTimer_.startAfter(settings_.retryInterval);
}

void ConnectionSetup::send(bool isRequest) {
    const Standing& own = own_.value();
    Bytes wire(setupBytes);
    wire[0] = isRequest ? setupRequest : setupAnswer;
    writeBigEndian(generation_, &wire[4]);
    writeBigEndian(own.sending, &wire[8]);
    writeBigEndian(own.receiving, &wire[16]);
    writeBigEndian(own.epoch, &wire[24]);
    host_.send(socket_.value(), wire, isRequest ? "setupRequest" : "setupAnswer");
}

void ConnectionSetup::received(SocketId /*socket*/, const Bytes& bytes) {
    const auto generation = numberAt<std::uint32_t>(bytes, 4);
    const bool isNew = generation > generation_;
    if (bytes.size() != setupBytes || !(isNew || (generation == generation_ && own_))) {
        return;
    }
    if (isNew) {
        generation_ = generation;
        own_ = owner_.halt();
    }
    if (bytes[0] == setupRequest) {
        send(false);
    }
    if (isNew || !idle()) {
        retryTimer_.stop();
        const Standing& own = own_.value();
        owner_.resume({std::max(own.sending, numberAt<std::uint64_t>(bytes, 16)),
                       std::max(own.receiving, numberAt<std::uint64_t>(bytes, 8)),
                       std::max(own.epoch, numberAt<std::uint32_t>(bytes, 24))});
    }
}

}  // namespace rekeysim::core::rrp
