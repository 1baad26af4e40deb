#include "rekeysim/core/ipsec/ipsec.h"

#include <stdexcept>

namespace rekeysim::core {
namespace {

PolicyDatabase readPolicies(const Parameters& parameters, const HostLookup& hosts) {
    try {
        return {parameters.text("policies"), hosts};
    } catch (const std::invalid_argument& error) {
        parameters.reject("policies", error.what());
        throw;
    }
}

}  // namespace

Ipsec::Ipsec(const Parameters& parameters, const HostLookup& hosts, Recorder& recorder, Metrics& metrics)
    : recorder_(recorder),
      metrics_(metrics),
      policies_(readPolicies(parameters, hosts)),
      processor_(parameters),
      replayWindow_(static_cast<std::uint32_t>(parameters.integer("replayWindow"))),
      latencySignal_(recorder.signal("latency")),
      outOfSyncSignal_(recorder.signal("outOfSync")),
      heldBackSignal_(recorder.signal("heldBack")) {}

SecureChannel& Ipsec::addDataChannel(Address peer, const Suite& suite) {
    if (dataChannels_.count(peer) != 0) {
        throw std::invalid_argument("Two rekeying protocols of one host have the same peer");
    }
    channels_.emplace_back(SecureChannel::Kind::data, peer, suite, replayWindow_, inbound_, metrics_);
    dataChannels_[peer] = &channels_.back();
    return channels_.back();
}

SecureChannel& Ipsec::addControlChannel(Address peer, const Suite& suite,
                                        const std::vector<Selector>& selectors) {
    channels_.emplace_back(SecureChannel::Kind::control, peer, suite, replayWindow_, inbound_, metrics_);
    for (const Selector& selector : selectors) {
        policies_.prepend({selector, PolicyAction::protect, &channels_.back()});
    }
    return channels_.back();
}

SecureChannel* Ipsec::channelFor(const Policy& policy, Address remote) {
    if (policy.channel != nullptr) {
        return policy.channel;
    }
    const auto found = dataChannels_.find(remote);
    return found == dataChannels_.end() ? nullptr : found->second;
}

Departure Ipsec::send(Time now, const Flow& flow, int payloadBytes) {
    const Policy& policy = policies_.match(flow.protocol, flow.source, flow.destination);
    if (policy.action == PolicyAction::protect) {
        return protect(now, channelFor(policy, flow.destination.address), policy.channel == nullptr,
                       payloadBytes);
    }
    if (policy.action == PolicyAction::bypass) {
        return {Departure::Action::sendPlain, now, {}};
    }
    metrics_.count(now, Event::discardedByPolicy);
    return {};
}

Departure Ipsec::protect(Time now, SecureChannel* channel, bool isData, int payloadBytes) {
    Envelope envelope;
    envelope.isData = isData;
    envelope.sentAt = now;
    if (isData) {
        metrics_.packetSent(now);
    }
    if (channel == nullptr || !channel->outbound_ || channel->outbound_->exhausted()) {
        if (isData) {
            recorder_.record(heldBackSignal_, 1);
        }
        refuse(envelope, Fate::heldBack);
        return {};
    }
    envelope.bytes = channel->suite().protectedBytes(payloadBytes);
    const auto readyAt = processor_.admit(now, envelope.bytes);
    if (!readyAt) {
        refuse(envelope, Fate::droppedInQueue);
        return {};
    }

    OutboundSa& sa = *channel->outbound_;
    envelope.protocol = channel->suite().protocol;
    envelope.spi = sa.spi;
    envelope.sequence = ++sa.lastSequence;
    envelope.keyFingerprint = sa.keyFingerprint;
    envelope.keyPosition = sa.keyPosition;
    if (isData) {
        metrics_.packetProtected(now, payloadBytes, now - sa.installedAt);
    } else {
        metrics_.controlPacketSent(now, ipv4HeaderBytes + envelope.bytes);
    }
    return {Departure::Action::sendProtected, *readyAt, envelope};
}

// The order is that of RFC 4303 section 3.4: find the SA, check for replay, verify, then move the window.
std::optional<Time> Ipsec::receiveProtected(Time now, const Flow& flow, const Envelope& envelope) {
    if (envelope.isData) {
        metrics_.packetArrived(envelope.sentAt);
    }
    InboundSa* sa = inbound_.find(flow.source.address, envelope.spi);
    if (sa == nullptr) {
        if (envelope.isData) {
            recorder_.record(outOfSyncSignal_, static_cast<double>(envelope.keyPosition));
        }
        return refuse(envelope, Fate::outOfSync);
    }
    if (!sa->replay.allows(envelope.sequence)) {
        return refuse(envelope, Fate::replayed);
    }
    const auto readyAt = processor_.admit(now, envelope.bytes);
    if (!readyAt) {
        return refuse(envelope, Fate::droppedInQueue);
    }
    SecureChannel& channel = *sa->channel;
    if (envelope.keyFingerprint != sa->keyFingerprint) {
        return refuse(envelope, Fate::failedAuthentication);
    }
    sa->replay.mark(envelope.sequence);
    if (envelope.isData) {
        metrics_.packetDeciphered(envelope.sentAt, *readyAt);
        recorder_.record(latencySignal_, toSeconds(*readyAt - envelope.sentAt));
    }
    if (channel.observer_) {
        channel.observer_(sa->keyPosition);
    }

    // RFC 4301 section 5.2: the payload must be traffic that this SA is meant for.
    const Policy& policy = policies_.match(flow.protocol, flow.destination, flow.source);
    if (policy.action != PolicyAction::protect ||
        policy.channel != (channel.carriesData() ? nullptr : &channel)) {
        metrics_.count(now, Event::discardedByPolicy);
        return std::nullopt;
    }
    return readyAt;
}

bool Ipsec::receivePlain(Time now, const Flow& flow) {
    if (policies_.match(flow.protocol, flow.destination, flow.source).action == PolicyAction::bypass) {
        return true;
    }
    metrics_.count(now, Event::discardedByPolicy);
    return false;
}

std::nullopt_t Ipsec::refuse(const Envelope& envelope, Fate fate) {
    if (envelope.isData) {
        metrics_.packetEnded(envelope.sentAt, fate);
    }
    return std::nullopt;
}

}  // namespace rekeysim::core
