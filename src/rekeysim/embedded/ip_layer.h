#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/ipsec/reassembly.h"
#include "rekeysim/embedded/digest.h"
#include "rekeysim/embedded/interface.h"
#include "rekeysim/embedded/module.h"

namespace rekeysim::embedded {

/// IPv4 for a host or gateway. `take` is for the packets of its own transports.
///
/// Its first outside link is its default route. It may have a second, for some destinations, and IPsec guards
/// both. A gateway also has an inside link to each of its hosts.
class IpLayer : public PacketSink {
  public:
    /// `ipsec` is null on a plain host. `ppp` has the MTU of the outside `link`. Every packet that arrives
    /// from outside enters `digest`.
    IpLayer(Scheduler& scheduler, core::Address address, core::Ipsec* ipsec, const Module& ppp,
            PacketSink& link, Digest& digest);

    void connect(PacketSink& udp, PacketSink& tcp, PacketSink* icmp = nullptr);
    /// Makes this a gateway, and adds an inside link.
    void addHost(core::Address host, const Module& ppp, PacketSink& link);
    /// Adds the second outside link, on which this node has the address `own`.
    void addSideLink(core::Address own, std::unordered_set<core::Address> destinations, const Module& ppp,
                     PacketSink& link);

    PacketSink& fromLink() { return fromLink_; }
    PacketSink& fromInside() { return fromInside_; }
    void take(Packet&& packet) override;

    /// The measured data packets that wait for the IPsec processor before they leave.
    core::InFlight inFlight(const core::Metrics& metrics) const;

  private:
    template <void (IpLayer::*Step)(Packet&&)>
    struct Entrance final : PacketSink {
        explicit Entrance(IpLayer& ip) : ip(ip) {}
        void take(Packet&& packet) override { (ip.*Step)(std::move(packet)); }
        IpLayer& ip;
    };

    /// What is next for a packet once the processor is done with it.
    enum class Next : std::uint8_t { leave, check, accept };

    struct InProcess {
        Time readyAt;
        Next next;
        Packet packet;
    };

    struct SideLink {
        core::Address own;
        std::unordered_set<core::Address> destinations;
        Interface interface;
    };

    Interface* insideLinkFor(const Packet& packet);
    /// Only for a node that has a side link.
    Interface* sideLinkFor(const Packet& packet);
    Interface& wayOut(const Packet& packet);
    void loop(Packet&& packet);
    void loopBack();
    void route(Packet&& packet);
    void sendOutside(Packet&& packet);
    void putOnWire(core::Verdict verdict, Packet& packet);
    void receive(Packet&& packet);
    void check(Packet&& packet);
    void accept(Packet&& packet);
    void forward(Packet&& packet);
    bool isWhole(Packet& packet) { return !packet.inner.isCut() || completes(packet); }
    bool completes(Packet& packet);
    bool isOwn(const Packet& packet) const {
        const core::Address address = packet.flow.destination.address;
        return address == own_ || (side_ && address == side_->own);
    }
    void process(Time readyAt, Next next, Packet&& packet);
    void processed();

    Scheduler& scheduler_;
    core::Ipsec* ipsec_;
    Interface outside_;
    Digest& digest_;
    core::Address own_;
    std::optional<SideLink> side_;
    std::unordered_map<core::Address, Interface> inside_;
    PacketSink* udp_ = nullptr;
    PacketSink* tcp_ = nullptr;
    PacketSink* icmp_ = nullptr;
    Entrance<&IpLayer::receive> fromLink_{*this};
    Entrance<&IpLayer::accept> fromInside_{*this};
    std::uint32_t lastIdentification_ = 0;
    core::Reassembly reassembly_;
    std::deque<InProcess> inProcess_;
    Alarm processedAlarm_;
    /// What this node has sent to itself.
    std::deque<Packet> looped_;
    Alarm loopAlarm_;
};

}  // namespace rekeysim::embedded
