#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "rekeysim/core/ike/shared_keys.h"
#include "rekeysim/core/protocol.h"

namespace rekeysim::core::ppk {

/// The PPKs that one peer has loaded, between IKE and their source. It uses the last one again if the source
/// fails and `ppkReuseAge` allows, and it knows how old each is.
class PpkStore : public ike::SharedKeySource {
  public:
    PpkStore(const ProtocolContext& context, std::unique_ptr<ike::SharedKeySource> source);

    void start() override { source_->start(); }
    void fetchNew(Answer answer) override;
    void fetch(const Bytes& id, Answer answer) override;

    /// When this peer first had the PPK that IKE took last.
    std::optional<Time> lastLoadedAt() const {
        return loaded_.empty() ? std::nullopt : std::optional(loaded_.back().loadedAt);
    }

  private:
    struct Loaded {
        ike::SharedKey key;
        Time loadedAt;
    };

    /// Makes a loaded PPK the last. False if there is none with this identifier.
    bool recall(const Bytes& id);
    void load(const ike::SharedKey& key);

    Host& host_;
    std::unique_ptr<ike::SharedKeySource> source_;
    Time reuseAge_;
    std::deque<Loaded> loaded_;
    Tally& agreed_;
    Tally& failures_;
    Tally& reuses_;
    Tally& delay_;
};

}  // namespace rekeysim::core::ppk
