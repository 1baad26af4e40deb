#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/selector.h"

namespace rekeysim::core {

/// One end of a two-way channel for messages of one size, over TCP or UDP. It promises no delivery:
/// a message sent while there is no connection is dropped. The caller's end replaces a connection that dies.
class ControlChannel : private SocketListener {
  public:
    enum class End : std::uint8_t { caller, answerer };

    struct Settings {
        IpProtocol transport;
        /// The peer, and the port of every answerer. Over UDP a caller uses the next port.
        Endpoint peer;
        std::size_t messageBytes;
        Time reconnectDelay;
    };

    class User {
      public:
        virtual ~User() = default;
        /// There is a new TCP connection; what was sent before may be lost.
        virtual void reconnected() = 0;
        /// `message` points at `messageBytes` bytes.
        virtual void receive(const std::uint8_t* message) = 0;
    };

    ControlChannel(Host& host, const Settings& settings, End end, User& user);

    /// The selectors that match the traffic of a host's caller and answerer, and none that it forwards.
    static std::vector<Selector> selectors(const Settings& settings, Address local);

    /// The caller may open again after `forget`.
    void open();
    /// Ends the TCP connection without a word, and opens no other.
    void forget();
    /// Gives up on the caller's TCP connection and opens another.
    void reconnect();

    /// The other arguments are those of `Host::send`.
    template <typename... Parts>
    void send(const Bytes& message, const char* name, const Parts&... details) {
        if (usable_ && socket_) {
            host_.send(*socket_, message, name, details...);
        } else {
            host_.log("has no connection for ", name, details...);
        }
    }

  private:
    void connected(SocketId socket) override;
    void received(SocketId socket, const Bytes& bytes) override;
    void closed(SocketId socket) override;
    void drop();

    Host& host_;
    Settings settings_;
    End end_;
    User& user_;
    Timer reconnectTimer_;
    std::optional<SocketId> socket_;
    bool usable_ = false;
    Bytes partial_;
};

}  // namespace rekeysim::core
