#pragma once

#include <memory>
#include <string>

#include "rekeysim/core/protocols/ike/ikev2.h"
#include "rekeysim/core/protocols/ipseq/handshake_keys.h"
#include "rekeysim/core/protocols/ipseq/quantum_init.h"
#include "rekeysim/core/protocols/ipseq/receiver.h"
#include "rekeysim/core/protocols/ipseq/sender.h"

namespace rekeysim::core::ipseq {

/// One peer of IPSeQ: IKEv2 with quantum keys in its handshake, over child SAs whose keys slide.
class Ipseq : public Protocol, private ike::DataPlane {
  public:
    explicit Ipseq(const ProtocolContext& context);

    void start() override;
    std::string status() const override { return ike_.status() + "\n" + sender_.status(); }

  private:
    ike::Extensions extensions();

    void receiveUnder(const ike::ChildSa& child) override { receiver_.receiveUnder(child); }
    void sendUnder(const ike::ChildSa& child) override { sender_.sendUnder(child); }
    void remove(const ike::ChildSa& child) override;
    void starve(bool starved) override { sender_.handshakeStarved(starved); }

    Settings settings_;
    HandshakeKeys handshakeKeys_;
    QuantumInit init_;
    Sender sender_;
    Receiver receiver_;
    ike::Ikev2 ike_;
};

/// Refuses a data suite that has no sequence numbers, and signatures.
std::unique_ptr<Protocol> makeIpseq(const ProtocolContext& context);

}  // namespace rekeysim::core::ipseq
