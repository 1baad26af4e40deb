#include "rekeysim/core/ipsec/ipsec.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "rekeysim/core/ipsec/wire/wire.h"

namespace rekeysim::core {
namespace {

PolicyDatabase readPolicies(const Parameters& parameters, const char* name, const HostLookup& hosts) {
    try {
        return {parameters.text(name), hosts};
    } catch (const std::invalid_argument& error) {
        parameters.reject(name, error.what());
        throw;
    }
}

/// RFC 791 section 3.2. `bytes` is without the IP header.
int fragmentsOf(int bytes, int mtu) {
    if (mtu == 0 || ipv4HeaderBytes + bytes <= mtu) {
        return 1;
    }
    const int most = std::max(8, (mtu - ipv4HeaderBytes) / 8 * 8);
    return (bytes + most - 1) / most;
}

/// For the log. A packet that is refused before it leaves has no key yet.
struct KeyOf {
    const Envelope& envelope;
};

std::ostream& operator<<(std::ostream& line, KeyOf shown) {
    const Envelope& envelope = shown.envelope;
    return envelope.sequence == 0
               ? line
               : line << " under key " << envelope.keyPosition << ", " << ShownSpi{envelope.spi};
}

}  // namespace

Ipsec::Ipsec(const Parameters& parameters, const HostLookup& hosts, Recorder& recorder, Metrics& metrics)
    : recorder_(recorder),
      metrics_(metrics),
      hosts_(hosts),
      policies_(readPolicies(parameters, "policies", hosts)),
      outputFilter_(readPolicies(parameters, "outputFilter", hosts)),
      processor_(parameters),
      installCost_(parameters.duration("saInstallCost")),
      replayWindow_(static_cast<std::uint32_t>(parameters.integer("replayWindow"))),
      copiesDontFragment_(parameters.flag("copyDontFragment")),
      latencySignal_(recorder.signal("latency")),
      outOfSyncSignal_(recorder.signal("outOfSync")),
      heldBackSignal_(recorder.signal("heldBack")) {
    if (outputFilter_.hasProtectRule()) {
        parameters.reject("outputFilter",
                          "a filter protects nothing. Use BYPASS or DISCARD here, and PROTECT in policies.");
    }
}

void Ipsec::attachWire(const Parameters& parameters, wire::Capture& capture) {
    const bool captures = parameters.flag("capture");
    if (parameters.flag("realCrypto")) {
        wire_ = std::make_shared<wire::Wire>(captures ? &capture : nullptr, copiesDontFragment_);
    } else if (captures) {
        parameters.reject("realCrypto", "a capture needs real packets. Turn this on, or capture off.");
    }
}

SecureChannel& Ipsec::addChannel(SecureChannel::Kind kind, Address peer, const Suite& suite,
                                 Metrics& metrics) {
    SecureChannel& channel = channels_.emplace_back(kind, peer, suite, replayWindow_, inbound_, metrics);
    channel.keepsKeys_ = wire_ != nullptr;
    if (lease_ != nullptr) {
        lease_->channels_.push_back(&channel);
        if (installCost_ > Time(0)) {
            channel.installCost_ = [this, &clock = lease_->clock_] { occupy(clock.now(), installCost_); };
        }
    }
    forgetRoutes();
    return channel;
}

void Ipsec::addPlainControl(const Selector& selector) {
    if (lease_ == nullptr || !lease_->revoked_) {
        controlChannels_.append(selector, {nullptr, true, lease_});
        forgetRoutes();
    }
}

void Ipsec::exempt(const Selector& selector) {
    controlChannels_.append(selector, {nullptr, true, nullptr, true});
    forgetRoutes();
}

void Ipsec::addUnder(Lease& lease, const std::function<void()>& add) {
    lease.taken_ = 0;
    lease_ = &lease;
    add();
    lease_ = nullptr;
}

SecureChannel* Ipsec::formerChannel() {
    return lease_ != nullptr && lease_->revoked_ ? lease_->channels_.at(lease_->taken_++) : nullptr;
}

void Ipsec::revoke(Lease& lease) {
    for (SecureChannel* channel : lease.channels_) {
        channel->clear(lease.clock_.now());
    }
    lease.revoked_ = true;
    forgetRoutes();
}

void Ipsec::resume(Lease& lease) {
    lease.revoked_ = false;
    forgetRoutes();
}

void Ipsec::powerOff() {
    processor_.clear();
    pathMtus_ = {};
}

void Ipsec::forgetRoutes() { routes_.reset(dataChannels_.size() + controlChannels_.size()); }

SecureChannel& Ipsec::addDataChannel(Address peer, const Suite& suite, DataPath path) {
    if (SecureChannel* former = formerChannel()) {
        return *former;
    }
    SecureChannel& channel = addChannel(SecureChannel::Kind::data, peer, suite, metrics_.of(path.direction));
    channel.tunnelSource_ = path.tunnelSource;
    if (path.tunnelSource == 0) {
        path.traffic.remote.network = peer;
        path.traffic.remote.mask = ~Address{0};
    }
    if (path.routedIn != nullptr) {
        routedChannels_.add(channel, path.tunnelSource, peer, *path.routedIn);
    }
    dataChannels_.append(path.traffic, &channel);
    fragmentChannels_.append(path.traffic.withAnyPorts(), &channel);
    return channel;
}

SecureChannel& Ipsec::addControlChannel(Address peer, const Suite& suite,
                                        const std::vector<Selector>& selectors) {
    if (SecureChannel* former = formerChannel()) {
        return *former;
    }
    addChannel(SecureChannel::Kind::control, peer, suite, metrics_);
    for (const Selector& selector : selectors) {
        controlChannels_.append(selector, {&channels_.back(), false});
    }
    return channels_.back();
}

Ipsec::Route Ipsec::routeFor(const Flow& flow, Endpoint local, Endpoint remote) {
    return routes_.find(flow.protocol, flow.laterFragment, local, remote,
                        [&] { return searchRoute(flow.protocol, flow.laterFragment, local, remote); });
}

Ipsec::Route Ipsec::searchRoute(IpProtocol protocol, bool laterFragment, Endpoint local,
                                Endpoint remote) const {
    if (const ControlRoute control = controlChannels_.match(protocol, local, remote, {});
        control.plain || control.channel != nullptr) {
        // UDP needs no such help to be silent, and its selector may serve other tunnels too.
        if (protocol == IpProtocol::tcp && control.lease != nullptr && control.lease->revoked_) {
            return {PolicyAction::discard, false, nullptr};
        }
        return {control.plain ? PolicyAction::bypass : PolicyAction::protect, control.exempt,
                control.channel};
    }
    SecureChannel* first =
        (laterFragment ? fragmentChannels_ : dataChannels_).match(protocol, local, remote, nullptr);
    return {policies_.match(protocol, local, remote, laterFragment), true,
            routedChannels_.choose(first, remote.address)};
}

Departure Ipsec::send(Time now, const Flow& flow, int payloadBytes, const PacketBytes& packet, int mtu) {
    Envelope envelope;
    const Verdict verdict = depart(now, flow, payloadBytes, mtu, envelope);
    if (verdict.action == Verdict::Action::drop) {
        return {};
    }
    if (wire_) {
        putOnWire(now, flow, verdict, envelope, packet());
    }
    return {verdict, std::move(envelope)};
}

void Ipsec::miss(Time now, const Flow& flow) {
    const Route route = routeFor(flow, flow.source, flow.destination);
    const bool hasSa = route.channel != nullptr && route.channel->canSend();
    if (route.action == PolicyAction::protect && route.isData && !hasSa) {
        Envelope envelope;
        protect(now, route, flow, 0, 0, envelope);
    }
}

std::optional<int> Ipsec::refuseTooBig(Time now, const Flow& flow, int payloadBytes, int mtu) {
    const Route route = routeFor(flow, flow.source, flow.destination);
    if (route.action != PolicyAction::protect || route.channel == nullptr) {
        return std::nullopt;
    }
    const SecureChannel& channel = *route.channel;
    const int pathMtu = pathMtus_.to(now, channel.peer_, mtu);
    if (pathMtu == 0 || (channel.wrapsWholePackets() && !copiesDontFragment_)) {
        return std::nullopt;
    }
    const int longest = channel.suite().longestPayload(pathMtu - ipv4HeaderBytes) +
                        (channel.wrapsWholePackets() ? 0 : ipv4HeaderBytes);
    if (ipv4HeaderBytes + payloadBytes <= longest) {
        return std::nullopt;
    }
    if (route.isData) {
        channel.metrics_.packetSent(now);
        channel.metrics_.packetEnded(now, Fate::tooBig);
    }
    return std::max(0, longest);
}

void Ipsec::putOnWire(Time now, const Flow& flow, Verdict verdict, Envelope& envelope, Bytes packet) {
    if (verdict.action == Verdict::Action::sendPlain) {
        wire_->sendPlain(now, verdict.readyAt, std::move(packet));
        return;
    }
    const SecureChannel& channel = *routeFor(flow, flow.source, flow.destination).channel;
    const wire::Transform transform(channel.suite(), *channel.outbound_.value().key);
    envelope.sealed = wire_->sendProtected({verdict, envelope}, transform, std::move(packet));
}

Verdict Ipsec::depart(Time now, const Flow& flow, int payloadBytes, int mtu, Envelope& envelope) {
    const Route route = routeFor(flow, flow.source, flow.destination);
    if (route.action == PolicyAction::protect) {
        return protect(now, route, flow, payloadBytes, mtu, envelope);
    }
    if (route.action == PolicyAction::bypass) {
        const auto readyAt = processor_.admitPlain(now, fragmentsOf(payloadBytes, mtu));
        if (!readyAt) {
            return {};
        }
        if (!route.isData) {
            metrics_.controlPacketSent(now, ipv4HeaderBytes + payloadBytes);
        }
        return {Verdict::Action::sendPlain, *readyAt};
    }
    noteDiscarded(now, route);
    return {};
}

// It is no policy that discards the control traffic of a program that is down.
void Ipsec::noteDiscarded(Time now, const Route& route) {
    if (route.isData || route.action != PolicyAction::discard) {
        metrics_.count(now, Event::discardedByPolicy);
    }
}

Verdict Ipsec::protect(Time now, const Route& route, const Flow& flow, int payloadBytes, int mtu,
                       Envelope& envelope) {
    SecureChannel* channel = route.channel;
    const bool isData = route.isData;
    envelope.isData = isData;
    envelope.sentAt = now;
    if (isData) {
        Metrics& sender = channel != nullptr ? channel->metrics_ : metrics_;
        envelope.direction = sender.direction();
        sender.packetSent(now);
        sender.carries(flow);
    }
    if (channel != nullptr && channel->offerObserver_) {
        channel->offerObserver_({now}, true);
    }
    if (channel == nullptr || !channel->canSend()) {
        if (isData) {
            recorder_.record(heldBackSignal_, 1);
        }
        refuse(envelope, Fate::heldBack);
        return {};
    }
    payloadBytes = wrap(*channel, flow, payloadBytes, envelope);
    envelope.fragments = static_cast<std::uint16_t>(fragmentsOf(envelope.bytes, mtu));
    const auto readyAt = processor_.admit(now, channel->suite(), envelope.bytes, envelope.fragments);
    if (!readyAt) {
        refuse(envelope, Fate::droppedInQueue);
        return {};
    }

    envelope.protocol = channel->suite().protocol;
    number(channel->outbound_.value(), envelope, 1);
    channel->noteProtected({now}, payloadBytes);
    if (!isData) {
        metrics_.controlPacketSent(now, ipv4HeaderBytes + envelope.bytes);
    }
    return {Verdict::Action::sendProtected, *readyAt};
}

int Ipsec::wrap(const SecureChannel& channel, const Flow& flow, int payloadBytes, Envelope& envelope) {
    if (channel.wrapsWholePackets()) {
        envelope.outerSource = channel.tunnelSource_ != 0 ? channel.tunnelSource_ : flow.source.address;
        envelope.outerDestination = channel.peer_;
        payloadBytes += ipv4HeaderBytes;
    }
    envelope.bytes = channel.suite().protectedBytes(payloadBytes);
    return payloadBytes;
}

void Ipsec::number(OutboundSa& sa, Envelope& envelope, std::int64_t count) {
    envelope.spi = sa.spi;
    envelope.sequence = sa.lastSequence + 1;
    envelope.keyFingerprint = sa.keyFingerprint;
    envelope.keyPosition = sa.keyPosition;
    sa.lastSequence += count;
}

// A cipher without a MAC cannot tell a wrong key, but then it yields noise, which IP drops.
bool Ipsec::isAuthentic(const Envelope& envelope, const Suite& suite, const InboundKey& key) {
    if (!suite.encrypts() && !suite.authenticates()) {
        return true;
    }
    return envelope.sealed && key.bytes ? envelope.sealed->opensWith(suite, *key.bytes)
                                        : envelope.keyFingerprint == key.fingerprint;
}

// The order is that of RFC 4303 section 3.4: find the SA, check for replay, verify, then move the window.
std::optional<Time> Ipsec::receiveProtected(Time now, const Flow& flow, const Envelope& envelope) {
    Metrics& sender = metrics_.of(envelope.direction);
    if (envelope.isData) {
        sender.packetArrived(envelope.sentAt);
    }
    InboundSa* sa = saFor(flow, envelope);
    if (sa != nullptr && !sa->replay.allows(envelope.sequence)) {
        return refuse(envelope, Fate::replayed);
    }
    const InboundKey* key = sa != nullptr ? sa->keyFor(envelope.sequence) : nullptr;
    if (key == nullptr) {
        if (envelope.isData) {
            recorder_.record(outOfSyncSignal_, static_cast<double>(envelope.keyPosition));
        }
        return refuse(envelope, Fate::outOfSync);
    }
    SecureChannel& channel = *sa->channel;
    const auto readyAt = processor_.admit(now, channel.suite(), envelope.bytes, envelope.fragments);
    if (!readyAt) {
        return refuse(envelope, Fate::droppedInQueue);
    }
    if (!isAuthentic(envelope, channel.suite(), *key)) {
        return refuse(envelope, Fate::failedAuthentication);
    }
    const std::uint64_t keyPosition = key->position;
    sa->replay.mark(envelope.sequence);
    if (sa->windows) {
        sa->windows->slide(envelope.sequence, replayWindow_ != 0 ? replayWindow_ : ReplayWindow::maxSize);
    }
    channel.lastArrival_ = now;
    noteAuthentic(channel, envelope, keyPosition, *readyAt, 1);
    if (!accepts(channel, flow)) {
        metrics_.count(now, Event::discardedByPolicy);
        return std::nullopt;
    }
    return readyAt;
}

void Ipsec::noteAuthentic(SecureChannel& channel, const Envelope& envelope, std::uint64_t keyPosition,
                          Time at, std::int64_t count) {
    if (envelope.isData) {
        metrics_.of(envelope.direction).packetDeciphered(envelope.sentAt, at, count);
        if (latencySignal_ != unrecorded) {
            recorder_.record(latencySignal_, toSeconds(at - envelope.sentAt));
        }
    }
    if (channel.inboundObserver_) {
        channel.inboundObserver_(envelope.spi, channel.suite().longestPayload(envelope.bytes), count);
    }
    if (channel.observer_) {
        channel.observer_(envelope.spi, keyPosition);
    }
}

// The way back may lead through another peer, so what is routed may come from any.
bool Ipsec::accepts(const SecureChannel& channel, const Flow& flow) {
    const Route route = routeFor(flow, flow.destination, flow.source);
    return satisfies(channel, route) || (route.action == PolicyAction::protect &&
                                         routedChannels_.has(route.channel) && routedChannels_.has(&channel));
}

// RFC 4301 section 5.2: the payload must be traffic that this SA is meant for.
bool Ipsec::satisfies(const SecureChannel& channel, const Route& route) {
    const SecureChannel* meant = route.action == PolicyAction::protect ? route.channel : nullptr;
    if (meant == &channel) {
        return true;
    }
    const auto standsIn = channel.suite().format.standsIn;
    if (meant == nullptr) {
        return standsIn != nullptr && route.action == PolicyAction::bypass &&
               standsIn(channel.suite(), nullptr);
    }
    return standsIn != nullptr && meant->peer_ == channel.peer_ && standsIn(channel.suite(), &meant->suite());
}

bool Ipsec::mayForward(Time now, const Flow& flow) {
    if (outputFilter_.match(flow.protocol, flow.source, flow.destination, flow.laterFragment) ==
        PolicyAction::bypass) {
        return true;
    }
    metrics_.count(now, Event::discardedByPolicy);
    return false;
}

bool Ipsec::passesUntouched(const Flow& flow) const {
    const auto bypasses = [&](Endpoint local, Endpoint remote) {
        return policies_.match(flow.protocol, local, remote) == PolicyAction::bypass;
    };
    return !wire_ && processor_.plainIsFree() && bypasses(flow.source, flow.destination) &&
           bypasses(flow.destination, flow.source) &&
           outputFilter_.match(flow.protocol, flow.source, flow.destination) == PolicyAction::bypass;
}

bool Ipsec::receivePlain(Time now, const Flow& flow) {
    const Route route = routeFor(flow, flow.destination, flow.source);
    if (route.action == PolicyAction::bypass) {
        return true;
    }
    noteDiscarded(now, route);
    return false;
}

std::nullopt_t Ipsec::refuse(const Envelope& envelope, Fate fate, std::int64_t count) {
    recorder_.log("drops ", count, envelope.isData ? " data " : " control ",
                  count == 1 ? "packet" : "packets", KeyOf{envelope}, ": ", inWords(fate));
    if (envelope.isData) {
        Metrics& sender = metrics_.of(envelope.direction);
        sender.packetEnded(envelope.sentAt, fate, count);
        sender.course().packetLost(fate, envelope.keyPosition);
    }
    return std::nullopt;
}

}  // namespace rekeysim::core
