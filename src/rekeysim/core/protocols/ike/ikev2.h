#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "rekeysim/core/protocols/ike/extensions.h"
#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::ike {

class Tunnel;

/// One peer of IKEv2 (RFC 7296), with the parameters of Ikev2.ned.
class Ikev2 : public Protocol {
  public:
    explicit Ikev2(const ProtocolContext& context, Extensions extensions = {});
    ~Ikev2() override;

    void start() override;
    std::string status() const override;

  private:
    std::unique_ptr<Tunnel> tunnel_;
};

/// Whether this peer sets up the IKE SAs, by the parameter `role`.
bool initiates(const ProtocolContext& context);

/// An IKE_SA_INIT request with the offer of an `InitExtension`, as anyone can make it without a secret. Each
/// `seed` gives another SPI and nonce. It goes to the responder's `ikePort`.
Bytes anonymousInitRequest(std::uint64_t seed, std::uint16_t notifyType, const Bytes& offer);

}  // namespace rekeysim::core::ike
