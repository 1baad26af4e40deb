#pragma once

#include <memory>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/ipsec/wire/capture.h"
#include "rekeysim/core/ipsec/wire/protection.h"

namespace rekeysim::core::wire {

/// A real ESP or AH packet, and what the sender put into it.
struct SealedPacket {
    Bytes packet;
    Plaintext plaintext;

    /// Whether the receiver's key proves it authentic and gives the plaintext back. With CBC, a wrong cipher
    /// key alone would pass the first.
    bool opensWith(const Suite& suite, const Key& key) const {
        return unseal(Transform(suite, key), packet) == plaintext;
    }
};

/// Makes the real packets that one host or gateway sends. `packet` is what `PacketBytes` gives.
class Wire {
  public:
    /// `capture` may be null.
    Wire(Capture* capture, bool copiesDontFragment);

    void sendPlain(Time now, Time leavesAt, Bytes packet);
    std::shared_ptr<const SealedPacket> sendProtected(const Departure& departure, const Transform& transform,
                                                      Bytes packet);

  private:
    Capture* capture_;
    bool copiesDontFragment_;
    std::uint16_t lastIdentification_ = 0;
};

}  // namespace rekeysim::core::wire
