#pragma once

#include "rekeysim/core/protocols/ike/extensions.h"
#include "rekeysim/core/protocols/protocol.h"
#include "rekeysim/core/protocols/starvation.h"

namespace rekeysim::core::ike {

/// Installs each child SA as it is: one key a direction. It counts a key change for each child that sends
/// after the first.
class StandardDataPlane : public DataPlane {
  public:
    /// Sets both observers of `channel`. A plane that wraps this one sets its own afterwards.
    StandardDataPlane(const ProtocolContext& context, SecureChannel& channel)
        : host_(context.host), metrics_(context.metrics), channel_(channel), starvation_(context, channel) {
        channel.observeProtected([this](int bytes) { onSent(bytes); });
        channel.observeAuthentic([this](Spi spi, std::uint64_t) { onReceived(spi); });
    }

    void receiveUnder(const ChildSa& child) override {
        channel_.installInbound(child.inboundSpi, child.inboundKey);
    }

    void sendUnder(const ChildSa& child) override {
        if (sending_ != 0) {
            metrics_.count(host_.now(), Event::keyChange);
        }
        sending_ = child.inboundSpi;
        channel_.installOutbound(host_.now(), child.outboundSpi, child.outboundKey);
    }

    void remove(const ChildSa& child) override {
        channel_.removeInbound(child.inboundSpi);
        if (child.inboundSpi == sending_) {
            channel_.removeOutbound(host_.now());
        }
    }

    void starve(bool starved) override { starved ? starvation_.begin() : starvation_.end(); }

  private:
    Host& host_;
    Metrics& metrics_;
    SecureChannel& channel_;
    Starvation starvation_;
    /// The inbound SPI of the child that sent last. It is stored so that a restart counts as a key change.
    Spi& sending_ = host_.stored<Spi>("sendingChild");
};

}  // namespace rekeysim::core::ike
