#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "rekeysim/core/protocols/ike/extensions.h"
#include "rekeysim/core/protocols/ipseq/message.h"
#include "rekeysim/core/protocols/ipseq/settings.h"

namespace rekeysim::core::ipseq {

/// Phase 3 for the direction that a peer receives in. It installs each announced window once it has both
/// the child SA and the quantum key, in order, and then confirms it. It refuses a window whose key its
/// key manager lacks.
class Receiver : private ControlChannel::User {
  public:
    explicit Receiver(const Settings& settings);

    void start() { channel_.open(); }
    void receiveUnder(const ike::ChildSa& child);
    void remove(const ike::ChildSa& child);

  private:
    void receive(const std::uint8_t* wire) override;
    void reconnected() override;
    void answer(const Message& message);
    void fetchPending();
    void installPending(const KeyReply& reply);

    const Settings& settings_;
    ControlChannel channel_;
    std::unique_ptr<KeyStream> keys_;
    /// The own keys of the inbound SAs that take quantum keys.
    std::map<Spi, Key> childKeys_;
    /// The announcements for one SA that wait for it or for their key.
    std::deque<Message> pending_;
    /// How many of those, from the first, the key manager has been asked for.
    std::size_t asked_ = 0;
    /// The latest refusals, which a new connection repeats.
    std::deque<Message> refusals_;
    std::optional<Message> lastAccepted_;
    std::optional<Message> lastInstalled_;
};

}  // namespace rekeysim::core::ipseq
