#pragma once

#include <deque>
#include <map>
#include <memory>

#include "rekeysim/core/protocols/ike/children.h"
#include "rekeysim/core/protocols/ike/ike_sa.h"

namespace rekeysim::core::ike {

/// A peer's IKE SAs. One is current, and only that one starts exchanges, apart from its own delete.
class Sessions {
  public:
    Sessions(Local& local, Children& children) : local_(local), children_(children) {}

    /// Makes an SA that is not yet established. The oldest such SA of a socket gives way to too many others.
    IkeSa& open(SocketId socket, IkeSpi spiI);
    std::shared_ptr<IkeSa> find(IkeSpi spiI) const;
    IkeSa* current() const { return current_; }
    /// Those that were current before, oldest first.
    const std::deque<IkeSa*>& former() const { return former_; }
    /// Whether the initiator has a handshake under way.
    bool opening() const { return !halfOpen_.empty(); }

    /// Makes an SA the current one.
    void establish(IkeSa& sa);
    /// Ends an SA and its children, but goes on answering repeated requests.
    void close(IkeSa& sa);
    void drop(IkeSa& sa);
    /// Drops an SA whose handshake has failed, and makes the next one wait.
    void failHandshake(IkeSa& sa);
    /// Drops every SA at once, the children too, apart from one that is not yet established.
    void clear(const IkeSa* kept = nullptr);
    /// The same, for a fault. It counts as a reset at an initiator that had a tunnel.
    void lose();

    /// The earliest time for the initiator's next handshake.
    Time nextHandshake{0};

  private:
    void giveUp(IkeSa& sa);
    void unlist(IkeSa& sa);

    Local& local_;
    Children& children_;
    std::map<IkeSpi, std::shared_ptr<IkeSa>> all_;
    std::map<SocketId, std::deque<IkeSa*>> halfOpen_;
    IkeSa* current_ = nullptr;
    std::deque<IkeSa*> former_;
};

}  // namespace rekeysim::core::ike
