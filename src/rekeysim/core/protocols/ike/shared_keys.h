#pragma once

#include <functional>
#include <optional>

#include "rekeysim/core/base/host.h"

namespace rekeysim::core::ike {

/// A secret that both peers get from outside IKE: a PPK, or one of IPSeQ's quantum keys.
struct SharedKey {
    /// What the initiator sends so that the responder finds the same secret.
    Bytes id;
    Bytes secret;
    /// When this peer first had it, if its source keeps track.
    Time loadedAt{0};
};

/// Where a peer's shared keys come from. Each request is answered exactly once, at once or later, and with
/// nothing if there is no key to be had. Several requests may be open.
class SharedKeySource {
  public:
    using Answer = std::function<void(std::optional<SharedKey>)>;

    virtual ~SharedKeySource() = default;
    virtual void start() {}
    /// For measurement alone.
    virtual bool givesQkdKeys() const { return false; }
    /// For the initiator of an exchange.
    virtual void fetchNew(Answer answer) = 0;
    /// For its responder. `id` comes from the network and may be anything.
    virtual void fetch(const Bytes& id, Answer answer) = 0;
};

}  // namespace rekeysim::core::ike
