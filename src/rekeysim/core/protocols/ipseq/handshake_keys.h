#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "rekeysim/core/base/agenda.h"
#include "rekeysim/core/protocols/ike/extensions.h"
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

    void fetchNew(Answer answer) override;
    void fetch(const Bytes& id, Answer answer) override;

  private:
    /// Runs `ask` once the QKI has had its time, unless it has no keys at all.
    void delayed(const Answer& answer, std::function<void()> ask);
    void waste(const Answer& answer);
    std::optional<ike::SharedKey> sharedKeyIn(const KeyReply& reply) const;

    const Settings& settings_;
    Host& host_;
    std::function<void(bool)> waits_;
    /// What is left of `quantumKeyWait` after `qkiDelay`.
    Time patience_;
    std::unique_ptr<KeyStream> own_;
    std::unique_ptr<KeyStream> peers_;
    std::unique_ptr<KeyStream> wasted_;
    Tally& drained_;
    Agenda agenda_;
    int ownRequests_ = 0;
};

}  // namespace rekeysim::core::ipseq
