#pragma once

#include <functional>
#include <optional>

#include "rekeysim/core/protocols/mkmp/master_key.h"
#include "rekeysim/core/protocols/mkmp/settings.h"

namespace rekeysim::core::mkmp {

/// Provides the master keys. With QKD the leading peer draws each when it is due, and the other fetches it
/// by the ID in an S message.
class MasterKeyEngine {
  public:
    using Install = std::function<void(const MasterKey&)>;

    /// `install` gets each manual or drawn key. `fetched` runs when a key that `fetch` had to wait for is
    /// there.
    MasterKeyEngine(const ProtocolContext& context, const Settings& settings, Install install,
                    std::function<void()> fetched);

    void start();

    /// Whether the leading peer has drawn that key, and this one has not moved past it.
    bool offers(MasterKeyId id) const;
    /// A key on offer, or null while it is under way.
    const MasterKey* fetch(MasterKeyId id);

  private:
    void draw();
    void noteOverdue();
    void setStarved(bool starved);

    Host& host_;
    Metrics& metrics_;
    const Settings& settings_;
    Install install_;
    /// The manual key, or the last that was fetched.
    std::optional<MasterKey> key_;
    /// The two ends of the stream. The other peer reads only the position of the leader's.
    std::optional<KeyReader> leader_;
    std::optional<KeyReader> follower_;
    Timer drawTimer_;
    Timer overdueTimer_;
    Timer fetchTimer_;
    Tally& changes_ = metrics_.tally("masterKeyChanges");
    bool starved_ = false;
};

}  // namespace rekeysim::core::mkmp
