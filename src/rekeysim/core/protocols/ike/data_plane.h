#pragma once

#include <functional>

#include "rekeysim/core/ipsec/sa_database.h"
#include "rekeysim/core/crypto/key.h"

namespace rekeysim::core::ike {

/// One peer's view of a pair of child SAs.
struct ChildSa {
    Spi inboundSpi = 0;
    Spi outboundSpi = 0;
    Key inboundKey;
    Key outboundKey;
    /// Whether a shared key went into its KEYMAT. False after a fall-back to plain IKEv2.
    bool mixed = false;
    /// `SharedKey::loadedAt` of the latest such key.
    Time sharedKeyLoadedAt{0};
};

/// Puts the child SAs that IKE agrees on to work. Several may receive, and one sends.
class DataPlane {
  public:
    virtual ~DataPlane() = default;
    virtual void receiveUnder(const ChildSa& child) = 0;
    /// Replaces the child that sends. `receiveUnder` has had this one.
    virtual void sendUnder(const ChildSa& child) = 0;
    /// Ends both directions. If this child was sending, traffic is held back.
    virtual void remove(const ChildSa& child) = 0;
    /// IKE begins or ceases to wait for a shared key that it may not do without.
    virtual void starve(bool /*starved*/) {}

    /// IKE sets these two. The plane calls the first with the payload length of each packet that leaves, and
    /// the second, which may lead to `sendUnder`, with the SPI of each authentic one that arrives.
    std::function<void(int)> onSent = [](int) {};
    std::function<void(Spi)> onReceived = [](Spi) {};
};

}  // namespace rekeysim::core::ike
