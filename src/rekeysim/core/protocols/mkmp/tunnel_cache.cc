#include "rekeysim/core/protocols/mkmp/tunnel_cache.h"

namespace rekeysim::core::mkmp {

TunnelCache::TunnelCache(const ProtocolContext& context, const Settings& settings)
    : host_(context.host),
      metrics_(context.metrics),
      settings_(settings),
      channel_(context.addDataChannel()),
      sendingTimer_(host_,
                    [this] {
                        channel_.removeOutbound(host_.now());
                        expiries_.add(host_.now());
                    }),
      saids_(context.spis()) {}

// In turn, so that an SAID returns as late as it can. An SA that still has it by then gives way.
Spi TunnelCache::newSaid() {
    const Spi said = saids_.inTurn(saidsGiven_++);
    remove(said);
    return said;
}

void TunnelCache::receiveUnder(Association& association) {
    association.inboundKey.position = association.outboundKey.position = associations_++;
    channel_.installInbound(association.inboundSaid, association.inboundKey);
    inbound_.try_emplace(association.inboundSaid, agenda_);
}

void TunnelCache::sendUnder(const Association& association, Time end) {
    if (end <= host_.now()) {
        return;
    }
    if (hasSent_) {
        metrics_.count(host_.now(), Event::keyChange);
    }
    hasSent_ = true;
    channel_.installOutbound(host_.now(), association.outboundSaid, association.outboundKey);
    host_.record(keySignal_, static_cast<double>(association.outboundKey.position));
    sendingTimer_.startAt(end);
}

void TunnelCache::expire(const Association& association, Time end) {
    const Spi said = association.inboundSaid;
    inbound_.at(said).set(after(end, settings_.gracePeriod), [this, said] { remove(said); });
}

void TunnelCache::remove(Spi said) {
    if (inbound_.erase(said) > 0) {
        channel_.removeInbound(said);
    }
}

}  // namespace rekeysim::core::mkmp
