#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "rekeysim/core/protocols/ppk/message.h"

namespace rekeysim::core::ppk {

/// An endpoint's side of the broker's protocol. It has one request under way at a time, and registers and
/// authenticates as its requests for keys need.
class BrokerClient : private SocketListener {
  public:
    struct Settings {
        Identity self;
        Identity peer;
        Port localPort;
        Endpoint broker;
        Time sessionLifetime;
        Time retryInterval;
    };

    BrokerClient(Host& host, const Settings& settings);

    void open() { socket_ = host_.openUdp(settings_.localPort, settings_.broker, *this); }
    /// Asks for the intermediate key of an agreement, until it comes or the request is cancelled.
    void request(std::uint64_t agreement, std::function<void(const Bytes&)> deliver);
    void cancel(std::uint64_t agreement);

  private:
    struct Wish {
        std::uint64_t agreement;
        std::function<void(const Bytes&)> deliver;
    };

    void connected(SocketId /*socket*/) override {}
    void received(SocketId socket, const Bytes& bytes) override;
    void closed(SocketId /*socket*/) override {}

    void expireSession();
    /// The request that comes next. There is a wish.
    Message due() const;
    void sendDue();
    void retry();

    Host& host_;
    Settings settings_;
    SocketId socket_ = 0;
    Timer retryTimer_;
    /// The multiple of the retry interval to wait. It outlasts a wish, or a swamped broker would never
    /// recover.
    int backOff_ = 1;
    std::deque<Wish> wishes_;
    /// Missing until it has registered. It is stored, as the broker registers no endpoint twice.
    std::optional<Ratchet>& ratchet_ =
        host_.stored<std::optional<Ratchet>>("ratchet" + std::to_string(settings_.self));
    /// Missing from the end of a session until the next authentication is answered.
    std::optional<Bytes> sessionKey_;
    Time sessionEnd_{0};
};

}  // namespace rekeysim::core::ppk
