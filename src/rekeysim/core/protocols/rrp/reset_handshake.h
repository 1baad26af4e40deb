#pragma once

#include <cstdint>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/keys/key_manager.h"
#include "rekeysim/core/protocols/rrp/message.h"

namespace rekeysim::core::rrp {

/// The three-way handshake of every reset, initial, master or slave, at either end.
///
///     initiator                                   responder
///     requesting   -- request(epoch, mine) -->    acknowledging
///     idle         <-- ack(epoch, agreed) ---
///                  --- confirm(epoch) ------->    idle
///
/// Each end stops drawing keys when it enters, and the agreed position is the later of the two, so
/// neither end meets a key again. Requests and acks repeat until they are answered. The higher epoch
/// always wins: that discards old messages, and the master's reset beats the slave's when they cross.
class ResetHandshake {
  public:
    class Owner {
      public:
        virtual ~Owner() = default;
        virtual void send(const Message& message) = 0;
        /// Stop drawing keys. Returns the first position not yet drawn.
        virtual std::uint64_t resetBegins() = 0;
        /// This end knows where the keys resume. The slave must be ready from now on.
        virtual void positionAgreed(std::uint64_t position) = 0;
        /// Both ends know, so the master may send.
        virtual void resetDone(std::uint64_t position) = 0;
    };

    ResetHandshake(Host& host, Role role, Time retryInterval, Owner& owner);

    std::uint32_t epoch() const { return epoch_; }
    bool idle() const { return state_ == State::idle; }

    void initiate();
    /// Gives up the reset under way. The next one has an epoch above `epoch`.
    void abandon(std::uint32_t epoch);
    /// Takes a reset message.
    void receive(const Message& message);
    /// Sends the unanswered message again, if there is one.
    void repeat();
    /// The peer has acted on this epoch, which proves as much as its confirmation.
    void confirm();

  private:
    enum class State : std::uint8_t { idle, requesting, acknowledging };

    void receiveRequest(const Message& request);
    void receiveAck(const Message& ack);
    void finish();
    const char* asRole() const { return role_ == Role::master ? ", as master" : ", as slave"; }

    Host& host_;
    Role role_;
    Time retryInterval_;
    Owner& owner_;
    Timer retryTimer_;
    State state_ = State::idle;
    std::uint32_t epoch_ = 0;
    std::uint64_t position_ = 0;
};

}  // namespace rekeysim::core::rrp
