#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "rekeysim/core/protocols/rrp/key_clock.h"
#include "rekeysim/core/protocols/rrp/master_queue.h"
#include "rekeysim/core/protocols/rrp/reset_handshake.h"
#include "rekeysim/core/protocols/rrp/settings.h"
#include "rekeysim/core/protocols/starvation.h"
#include "rekeysim/core/transport/control_channel.h"

namespace rekeysim::core::rrp {

/// The sender of one direction.
///
/// It changes the data key on its own clock and never waits for the slave, whose acknowledgements
/// only show that it is alive. It changes the control key only once the slave has agreed, so the
/// control channel cannot lose step, and a reset, which needs that channel, leaves it alone.
/// Nor does starvation touch it: only the old control key can bring in a new one.
class Master : private ControlChannel::User, private ResetHandshake::Owner {
  public:
    /// `controlKeyed` runs when the first control SA is installed. `resetFailed` runs when a reset has had no
    /// answer for `keepaliveTimeout`, with the number of such resets in a row. It must call `resetAgain` or
    /// `halt`.
    Master(const Settings& settings, std::function<void()> controlKeyed,
           std::function<void(std::int64_t)> resetFailed);

    /// Takes the control keys from `position` on, which needs no message. Resets begin above `epoch`.
    void start(std::uint64_t position, std::uint32_t epoch);
    /// Connects to the slave and begins the initial reset.
    void connect();
    /// Gives up on the connection, and begins a reset on a new one.
    void resetAgain();
    /// Drops its SAs and its connection until the next `start`. Returns the first control key not yet drawn.
    std::uint64_t halt();

    std::uint32_t epoch() const { return reset_.epoch(); }
    /// Whether any message has come since `start`.
    bool heardSlave() const { return heardSlave_; }
    std::string status() const;

  private:
    void receive(const std::uint8_t* wire) override;
    void reconnected() override;
    void send(const Message& message) final;
    std::uint64_t resetBegins() override { return stopData(); }
    void positionAgreed(std::uint64_t /*position*/) override {}
    void resetDone(std::uint64_t position) override;

    /// Returns the first data key not yet drawn.
    std::uint64_t stopData();
    void keyInstalled();
    void keyCame();
    void changeKey();
    bool omitsRequest();
    void keepaliveExpired();
    void controlKeyDue();
    void requestControlKey();
    void controlKeyAcknowledged(const Message& ack);

    const Settings& settings_;
    Host& host_;
    Metrics& metrics_;
    ControlChannel channel_;
    Bytes wire_ = Bytes(Message::wireBytes);
    MasterQueue dataQueue_;
    MasterQueue controlQueue_;
    ResetHandshake reset_;
    KeyClock keyClock_;
    Starvation starvation_;
    Timer keepaliveTimer_;
    Timer controlKeyTimer_;
    Timer controlRetryTimer_;
    std::function<void(std::int64_t)> resetFailed_;
    std::int64_t failedResets_ = 0;
    bool connected_ = false;
    bool heardSlave_ = false;
    bool inStep_ = false;
    std::int64_t requestsDue_ = 0;
    SignalId keySignal_;
    SignalId resetSignal_;
};

}  // namespace rekeysim::core::rrp
