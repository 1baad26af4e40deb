#pragma once

#include <deque>
#include <memory>

#include "rekeysim/core/protocols/ike/extensions.h"
#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::ppk {

/// The PPKs that one peer has loaded, between IKE and their source. It uses the last one again if the source
/// fails and `ppkReuseAge` allows, and it notes in each when it came.
class PpkStore : public ike::SharedKeySource {
  public:
    PpkStore(const ProtocolContext& context, std::unique_ptr<ike::SharedKeySource> source);

    void start() override { source_->start(); }
    void fetchNew(Answer answer) override;
    void fetch(const Bytes& id, Answer answer) override;

  private:
    /// Makes a loaded PPK the last. False if there is none with this identifier.
    bool recall(const Bytes& id);
    void load(const ike::SharedKey& key);

    Host& host_;
    std::unique_ptr<ike::SharedKeySource> source_;
    Time reuseAge_;
    std::deque<ike::SharedKey> loaded_;
    Tally& agreed_;
    Tally& failures_;
    Tally& reuses_;
    Tally& delay_;
};

}  // namespace rekeysim::core::ppk
