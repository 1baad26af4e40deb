#pragma once

#include <cstddef>
#include <deque>
#include <functional>

#include "rekeysim/core/keys/key_feed.h"
#include "rekeysim/core/protocols/ipseq/settings.h"

namespace rekeysim::core::ipseq {

/// The QKI's buffer of keys for one outbound SA.
///
/// A fair buffer is refilled as soon as it has room. It asks for one key at a time, and the supply serves
/// requests in turn, so scarce key goes in equal parts to the SAs that are using theirs. With
/// `keyRequestRate` it asks no faster than that, whatever the pool holds.
class KeyBuffer {
  public:
    /// `keyCame` runs in an event of its own, when the buffer has gained a key.
    KeyBuffer(const Settings& settings, std::function<void()> keyCame);

    void start() { refill(); }
    bool empty() const { return keys_.empty(); }
    /// The buffer must not be empty.
    Key take();

    /// What the SA can count on: its equal share of the present key rate, within `keyRequestRate`.
    double keysPerSecond() const;
    /// For the ledger's entries on keys that have left the buffer.
    KeyStream& stream() { return feed_.stream(); }

  private:
    void refill();
    void resume();

    Host& host_;
    std::function<void()> keyCame_;
    KeyFeed feed_;
    std::size_t capacity_;
    /// In bit/s. Infinite for a fair buffer.
    double requestRate_;
    Timer timer_;
    Time nextRequestAt_{0};
    bool requested_ = false;
    std::deque<Key> keys_;
};

}  // namespace rekeysim::core::ipseq
