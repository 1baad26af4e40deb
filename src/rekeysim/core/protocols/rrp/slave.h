#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "rekeysim/core/protocols/rrp/reset_handshake.h"
#include "rekeysim/core/protocols/rrp/settings.h"
#include "rekeysim/core/protocols/rrp/slave_window.h"
#include "rekeysim/core/transport/control_channel.h"

namespace rekeysim::core::rrp {

/// The receiver of one direction. It moves its windows as the master asks, catches up over a few lost
/// requests, and starts a reset after more.
class Slave : private ControlChannel::User, private ResetHandshake::Owner {
  public:
    /// `controlKeyed` runs whenever the control SAs change.
    Slave(const Settings& settings, std::function<void()> controlKeyed);

    void listen() { channel_.open(); }
    /// Takes the control keys from `position` on, which needs no message. Resets begin above `epoch`.
    void start(std::uint64_t position, std::uint32_t epoch);
    /// Drops its SAs and its connection until the next `start`. Returns the first control key not yet drawn.
    std::uint64_t halt();
    std::uint32_t epoch() const { return reset_.epoch(); }
    bool hasControlKey() const { return !controlWindow_.empty(); }

    std::string status() const;

  private:
    void receive(const std::uint8_t* wire) override;
    void reconnected() override { reset_.repeat(); }
    void send(const Message& message) final;
    std::uint64_t resetBegins() override { return dataWindow_.freeze(); }
    void positionAgreed(std::uint64_t position) override { dataWindow_.restartAt(position); }
    void resetDone(std::uint64_t /*position*/) override {}

    void changeKey(const Message& request);
    void answer(const Message& request, MessageType type);
    void recordWindow();

    const Settings& settings_;
    Host& host_;
    ControlChannel channel_;
    Bytes wire_ = Bytes(Message::wireBytes);
    SlaveWindow dataWindow_;
    SlaveWindow controlWindow_;
    ResetHandshake reset_;
    bool halted_ = true;
    SignalId firstSignal_;
    SignalId lastSignal_;
};

}  // namespace rekeysim::core::rrp
