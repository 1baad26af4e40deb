#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/ipsec/flow_cache.h"
#include "rekeysim/core/ipsec/path_mtus.h"
#include "rekeysim/core/ipsec/policy_database.h"
#include "rekeysim/core/ipsec/processor.h"
#include "rekeysim/core/ipsec/routed_channels.h"
#include "rekeysim/core/ipsec/sa_database.h"
#include "rekeysim/core/ipsec/secure_channel.h"
#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim::core {

namespace wire {
class Capture;
class Wire;
struct SealedPacket;
}  // namespace wire

/// What ESP or AH puts around a payload. An engine carries it to the receiver.
struct Envelope {
    /// ESP or AH.
    IpProtocol protocol = IpProtocol::esp;
    /// For measurement alone, like `keyPosition`, `sentAt` and `direction`: no decision of the receiver rests
    /// on it.
    bool isData = false;
    /// How many IP packets it left the sender in.
    std::uint16_t fragments = 1;
    Spi spi = 0;
    /// In a format that sends none, it only tells the fragments of one packet from another's.
    std::uint64_t sequence = 0;
    /// Stands in for the integrity check value.
    std::size_t keyFingerprint = 0;
    std::uint64_t keyPosition = 0;
    Time sentAt{0};
    /// The length with the payload, without the IP header.
    int bytes = 0;
    /// Whose ledger the packet is in.
    DirectionId direction = 0;
    /// In tunnel mode, the addresses of the outer IP header. Otherwise 0.
    Address outerSource = 0;
    Address outerDestination = 0;
    /// With real encryption, the packet's bytes.
    std::shared_ptr<const wire::SealedPacket> sealed;

    /// Whether the payload is a whole IP packet.
    bool tunnelled() const { return outerSource != 0; }
};

/// Which traffic a data channel carries, and how.
struct DataPath {
    /// This end's address in tunnel mode, or 0 for transport mode.
    Address tunnelSource = 0;
    Selector traffic;
    DirectionId direction = 0;
    /// Set for a tunnel that is one of the `RoutedChannels`.
    const Topology* routedIn = nullptr;
};

/// Gives an outbound packet's bytes, from its IP header on. It is called only for real encryption.
using PacketBytes = std::function<Bytes()>;

/// What becomes of an outbound packet.
struct Verdict {
    enum class Action : std::uint8_t { drop, sendPlain, sendProtected };

    Action action = Action::drop;
    Time readyAt{0};
};

struct Departure : Verdict {
    Envelope envelope;
};

/// IPsec for one host or gateway: the processing of RFC 4301 section 5.
class Ipsec {
  public:
    /// What one protocol or service has added. Its channels and selectors are policy, and outlast a crash.
    class Lease {
      public:
        explicit Lease(const Host& clock) : clock_(clock) {}

      private:
        friend class Ipsec;

        const Host& clock_;
        std::vector<SecureChannel*> channels_;
        /// How many of those the program's present life has asked for.
        std::size_t taken_ = 0;
        /// From a crash until the next life starts.
        bool revoked_ = false;
    };

    /// `parameters` are those of Ipsec.ned. `metrics` is the view for the packets that no tunnel covers.
    Ipsec(const Parameters& parameters, const HostLookup& hosts, Recorder& recorder, Metrics& metrics);
    Ipsec(const Ipsec&) = delete;
    Ipsec& operator=(const Ipsec&) = delete;

    /// Turns on `realCrypto` and `capture`, if the parameters ask for them. Call it before adding a channel.
    void attachWire(const Parameters& parameters, wire::Capture& capture);
    bool hasRealCrypto() const { return wire_ != nullptr; }

    /// Adds a channel for traffic under the PROTECT rules. A packet takes the first whose path covers it.
    SecureChannel& addDataChannel(Address peer, const Suite& suite, DataPath path = {});
    const HostLookup& hosts() const { return hosts_; }
    /// A channel for a protocol's own traffic. Its selectors come before all of the user's rules.
    SecureChannel& addControlChannel(Address peer, const Suite& suite,
                                     const std::vector<Selector>& selectors);

    /// Lets a protocol's own traffic pass without ESP, because it protects itself, as IKE does. It counts as
    /// control traffic, and its selector comes before all of the user's rules.
    void addPlainControl(const Selector& selector);
    /// The same for traffic that is no protocol's, such as that of key managers. It counts as nothing.
    void exempt(const Selector& selector);

    /// Runs `add`, which makes a program. Under a revoked lease that gets the channels of its former life.
    void addUnder(Lease& lease, const std::function<void()>& add);
    /// The program has crashed. Its SAs go, so its traffic is held back, and TCP no longer answers for it.
    void revoke(Lease& lease);
    void resume(Lease& lease);
    /// The whole node has gone down, and has lost its processor's work and what it knew of paths.
    void powerOff();
    /// A packet has come to be sent on while the node is down. Data that is to be protected counts as held
    /// back.
    void miss(Time now, const Flow& flow);

    /// Keeps the packet processor busy with other work, such as Diffie-Hellman. Gives when that is done.
    Time occupy(Time now, Time work) { return processor_.occupy(now, work); }

    /// `payloadBytes` is the length of what follows the IP header. `mtu` is that of the way out, or 0 for
    /// none.
    Departure send(Time now, const Flow& flow, int payloadBytes, const PacketBytes& packet = {}, int mtu = 0);
    /// The first half of `send`, for an engine that keeps the envelope in its packet. `envelope` is new.
    Verdict depart(Time now, const Flow& flow, int payloadBytes, int mtu, Envelope& envelope);
    /// The second half, which only real encryption needs, for a packet that was not dropped.
    void putOnWire(Time now, const Flow& flow, Verdict verdict, Envelope& envelope, Bytes packet);
    /// Comes before `send` for a packet that forbids fragments. If it would not fit the path once protected,
    /// it is counted as dropped, and this gives the MTU to report to its source (RFC 4301 section 8.2).
    std::optional<int> refuseTooBig(Time now, const Flow& flow, int payloadBytes, int mtu);
    /// A router has reported that a protected packet for `peer` did not fit `mtu`.
    void notePathMtu(Time now, Address peer, int mtu) { pathMtus_.report(now, peer, mtu); }
    /// Whether a tunnel's outer header forbids fragments if the inner one does (RFC 4301 section 8.1).
    bool copiesDontFragment() const { return copiesDontFragment_; }

    /// When to deliver the payload, or nothing to drop it. `flow` is that of the payload.
    std::optional<Time> receiveProtected(Time now, const Flow& flow, const Envelope& envelope);
    /// For a display: whether such a packet would be in sync if it came now.
    bool hasKeyFor(const Flow& flow, const Envelope& envelope) {
        const InboundSa* sa = saFor(flow, envelope);
        return sa != nullptr && sa->keyFor(envelope.sequence) != nullptr;
    }
    /// When IP is done with a packet or fragment that has come in the clear, or nothing to drop it.
    std::optional<Time> admitPlain(Time now) { return processor_.admitPlain(now, 1); }
    /// Whether the output filter lets this node forward a packet.
    bool mayForward(Time now, const Flow& flow);
    /// Whether another node's ESP or AH passes through in no time and unchanged. That holds for the whole
    /// run.
    bool passesUntouched(const Flow& flow) const;
    /// Whether to deliver a packet that came without ESP or AH.
    bool receivePlain(Time now, const Flow& flow);

    /// How this node sends a flow. Without a channel it goes in the clear.
    struct TrainWay {
        SecureChannel* channel = nullptr;
        Envelope envelope;
        /// What the channel protects of each packet.
        int payloadBytes = 0;
    };

    /// For setting trains up, which needs IPsec that takes no time. The second gives nothing for a flow that
    /// is dropped, and the third the channel that would accept a protected one.
    bool takesTrains() const { return !wire_ && processor_.isFree() && installCost_ == Time(0); }
    std::optional<TrainWay> wayOfTrains(const Flow& flow, int payloadBytes);
    SecureChannel* channelFor(const Flow& flow, const Envelope& envelope);
    bool letsPass(const Flow& flow, bool arrives, bool isForwarded);
    bool wasOccupied() const { return processor_.wasOccupied(); }
    /// `leave` gets each part of the train that has one key.
    void protectTrain(const TrainWay& way, const Flow& flow, Train train,
                      const std::function<void(const Train&, const Envelope&)>& leave);
    bool receiveTrain(const Flow& flow, const Train& train, const Envelope& envelope);

    std::size_t inboundSas() const { return inbound_.size(); }

  private:
    struct Route {
        PolicyAction action;
        bool isData;
        /// For PROTECT. Null if no channel covers the traffic.
        SecureChannel* channel;
    };

    struct ControlRoute {
        SecureChannel* channel = nullptr;
        bool plain = false;
        const Lease* lease = nullptr;
        bool exempt = false;
    };

    SecureChannel& addChannel(SecureChannel::Kind kind, Address peer, const Suite& suite, Metrics& metrics);
    /// The next channel of a program's former life, or null in its first.
    SecureChannel* formerChannel();
    void forgetRoutes();
    void noteDiscarded(Time now, const Route& route);
    Route routeFor(const Flow& flow, Endpoint local, Endpoint remote);
    Route searchRoute(IpProtocol protocol, bool laterFragment, Endpoint local, Endpoint remote) const;
    Verdict protect(Time now, const Route& route, const Flow& flow, int payloadBytes, int mtu,
                    Envelope& envelope);
    /// Gives the envelope its addresses and length, and returns the length of what it protects.
    static int wrap(const SecureChannel& channel, const Flow& flow, int payloadBytes, Envelope& envelope);
    static void number(OutboundSa& sa, Envelope& envelope, std::int64_t count);
    InboundSa* saFor(const Flow& flow, const Envelope& envelope) {
        return inbound_.find(envelope.tunnelled() ? envelope.outerSource : flow.source.address, envelope.spi);
    }
    static bool isAuthentic(const Envelope& envelope, const Suite& suite, const InboundKey& key);
    void noteAuthentic(SecureChannel& channel, const Envelope& envelope, std::uint64_t keyPosition, Time at,
                       std::int64_t count);
    bool accepts(const SecureChannel& channel, const Flow& flow);
    static bool satisfies(const SecureChannel& channel, const Route& route);
    std::nullopt_t refuse(const Envelope& envelope, Fate fate, std::int64_t count = 1);

    Recorder& recorder_;
    Metrics& metrics_;
    HostLookup hosts_;
    PolicyDatabase policies_;
    PolicyDatabase outputFilter_;
    SaDatabase inbound_;
    Processor processor_;
    Time installCost_;
    /// Set during `addUnder`.
    Lease* lease_ = nullptr;
    std::uint32_t replayWindow_;
    bool copiesDontFragment_;
    PathMtus pathMtus_;
    std::deque<SecureChannel> channels_;
    SelectorTable<ControlRoute> controlChannels_;
    SelectorTable<SecureChannel*> dataChannels_;
    /// The same without ports, for later fragments.
    SelectorTable<SecureChannel*> fragmentChannels_;
    RoutedChannels routedChannels_;
    FlowCache<Route> routes_;
    /// Null without real encryption.
    std::shared_ptr<wire::Wire> wire_;
    SignalId latencySignal_;
    SignalId outOfSyncSignal_;
    SignalId heldBackSignal_;
};

}  // namespace rekeysim::core
