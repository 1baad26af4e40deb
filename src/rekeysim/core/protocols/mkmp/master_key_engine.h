#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "rekeysim/core/protocols/mkmp/master_key.h"
#include "rekeysim/core/protocols/mkmp/settings.h"

namespace rekeysim::core::mkmp {

/// Provides the master keys. With QKD the leading peer draws each when it is due, and the other fetches it
/// by the ID in an S message.
class MasterKeyEngine {
  public:
    using Install = std::function<void(const MasterKey&)>;

    /// `install` gets each manual or drawn key.
    MasterKeyEngine(const ProtocolContext& context, const Settings& settings, Install install);

    void start();
    /// Whether this peer gets its master keys by the IDs in the other's messages.
    bool follows() const { return keys_ && !settings_.leads; }
    /// For such a peer. `answer` runs at once or later, and gets null if the key manager has no such key.
    void fetch(MasterKeyId id, const std::function<void(const MasterKey*)>& answer);

  private:
    void draw();
    void drawn(const Key& key);
    void noteOverdue();
    void setStarved(bool starved);

    Host& host_;
    Metrics& metrics_;
    const Settings& settings_;
    Install install_;
    /// The manual key, or the last that was fetched.
    std::optional<MasterKey> key_;
    std::unique_ptr<KeyStream> keys_;
    Timer drawTimer_;
    Timer overdueTimer_;
    Tally& changes_ = metrics_.tally("masterKeyChanges");
    bool starved_ = false;
};

}  // namespace rekeysim::core::mkmp
