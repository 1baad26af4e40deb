#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "rekeysim/core/protocols/ike/data_plane.h"
#include "rekeysim/core/protocols/ipseq/message.h"
#include "rekeysim/core/protocols/ipseq/settings.h"

namespace rekeysim::core::ipseq {

/// Phase 3 for the direction that a peer receives in. It installs each announced window once it has both
/// the child SA and the quantum key, in order, and then confirms it.
class Receiver : private ControlChannel::User {
  public:
    explicit Receiver(const Settings& settings);

    void start() { channel_.open(); }
    void receiveUnder(const ike::ChildSa& child);
    void remove(const ike::ChildSa& child);

  private:
    void receive(const std::uint8_t* wire) override;
    void reconnected() override {}
    void installPending();

    const Settings& settings_;
    Host& host_;
    ControlChannel channel_;
    KeyReader reader_;
    Timer keyTimer_;
    /// The own keys of the inbound SAs that take quantum keys.
    std::map<Spi, Key> childKeys_;
    /// The announcements for one SA that wait for it or for their key.
    std::deque<Message> pending_;
    std::optional<Message> lastAccepted_;
    std::optional<Message> lastInstalled_;
};

}  // namespace rekeysim::core::ipseq
