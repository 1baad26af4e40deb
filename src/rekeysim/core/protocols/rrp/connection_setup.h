#pragma once

#include <cstdint>
#include <optional>

#include "rekeysim/core/protocols/rrp/settings.h"

namespace rekeysim::core::rrp {

/// Sets both directions up anew, after a restart or a suspension. A reset cannot do that, as it needs the
/// control keys. So this runs outside the control channel, over UDP:
///
///     -- request(generation, mine) -->
///     <-- answer(generation, mine) ---
///
/// Each end drops all its SAs when it enters, and each chain of control keys resumes at the later of the two
/// positions. A peer stores the generation, which discards old messages. Requests that cross answer each
/// other.
class ConnectionSetup : private SocketListener {
  public:
    /// Where one end stands, or where it is to go on.
    struct Standing {
        /// The first positions not yet drawn, of the control keys that it sends and receives under.
        std::uint64_t sending = 0;
        std::uint64_t receiving = 0;
        /// No earlier reset has a higher one.
        std::uint32_t epoch = 0;
    };

    class Owner {
      public:
        virtual ~Owner() = default;
        /// Drop all SAs and connections, and stop drawing keys.
        virtual Standing halt() = 0;
        virtual void resume(const Standing& agreed) = 0;
    };

    ConnectionSetup(const Settings& settings, Owner& owner);

    /// Opens the port, unless it is open.
    void listen();
    void initiate();
    bool idle() const { return !retryTimer_.running(); }

  private:
    void connected(SocketId /*socket*/) override {}
    void received(SocketId socket, const Bytes& bytes) override;
    void closed(SocketId /*socket*/) override {}

    void request();
    void send(bool isRequest);

    const Settings& settings_;
    Host& host_;
    Owner& owner_;
    Timer retryTimer_;
    std::optional<SocketId> socket_;
    std::uint32_t& generation_;
    /// As of entering that generation. Missing if an earlier life did that.
    std::optional<Standing> own_;
};

}  // namespace rekeysim::core::rrp
