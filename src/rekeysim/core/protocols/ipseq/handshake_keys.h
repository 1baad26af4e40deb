#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "rekeysim/core/protocols/ike/shared_keys.h"
#include "rekeysim/core/protocols/ipseq/settings.h"

namespace rekeysim::core::ipseq {

/// The QKI's service for phases 1 and 2: qkey1 and qkey2, each named by its position in a key stream.
///
/// As in the paper, the QKI allots key to any handshake that asks, since none is authenticated yet. An
/// identifier that the peer never issued therefore costs a key, which nobody can use.
class HandshakeKeys : public ike::SharedKeySource {
  public:
    /// `waits` hears when a handshake of this peer's own begins or ceases to wait for the supply.
    HandshakeKeys(const Settings& settings, std::function<void(bool)> waits);

    bool givesQkdKeys() const override { return true; }
    void fetchNew(Answer answer) override;
    void fetch(const Bytes& id, Answer answer) override;

  private:
    struct Request {
        Answer answer;
        /// Nothing for the next key of the stream.
        std::optional<std::uint64_t> position;
        Time madeAt;
    };

    /// The requests on one end of one stream, which are answered in order.
    class Line {
      public:
        enum class Use : std::uint8_t { handshake, waste };

        Line(
            const Settings& settings, const KeyReader& reader, Use use,
            std::function<void(bool)> waits = [](bool /*waits*/) {});
        void add(Answer answer, std::optional<std::uint64_t> position);

      private:
        void serve();
        ike::SharedKey handOut(const Key& key);

        const Settings& settings_;
        Host& host_;
        KeyReader reader_;
        Use use_;
        std::function<void(bool)> waits_;
        Time patience_;
        Tally& drained_;
        Timer timer_;
        std::deque<Request> requests_;
    };

    Line own_;
    Line peers_;
    Line wasted_;
    /// These two stand for what the key managers tell each other: how far the peer has issued keys, and
    /// which keys the peer is to drop.
    KeyReader issuedByPeer_;
    KeyReader wastedAtPeer_;
    KeyReader wastedHere_;
};

}  // namespace rekeysim::core::ipseq
