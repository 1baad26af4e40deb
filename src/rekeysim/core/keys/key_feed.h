#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "rekeysim/core/keys/key_manager.h"

namespace rekeysim::core {

/// Reads a stream key after key, for a protocol that fills a queue in a loop. It has one request open at
/// most, so that scarce key goes round.
class KeyFeed {
  public:
    /// `came` runs when a key is there that `take` could not give, and must take it.
    KeyFeed(std::unique_ptr<KeyStream> stream, std::function<void()> came)
        : stream_(std::move(stream)), came_(std::move(came)) {}
    KeyFeed(const KeyFeed&) = delete;
    KeyFeed& operator=(const KeyFeed&) = delete;

    KeyStream& stream() const { return *stream_; }

    /// The reply for the next key, good until the next call. Null while the manager has not answered.
    const KeyReply* take() {
        if (state_ == State::idle) {
            state_ = State::asking;
            stream_->fetchNext([this](const KeyReply& reply) {
                reply_ = reply;
                if (std::exchange(state_, State::answered) == State::waiting) {
                    came_();
                }
            });
        }
        state_ = state_ == State::answered ? State::idle : State::waiting;
        return state_ == State::idle ? &reply_ : nullptr;
    }

    void cancel() {
        stream_->cancel();
        state_ = State::idle;
    }

  private:
    enum class State : std::uint8_t { idle, asking, waiting, answered };

    std::unique_ptr<KeyStream> stream_;
    std::function<void()> came_;
    State state_ = State::idle;
    KeyReply reply_;
};

}  // namespace rekeysim::core
