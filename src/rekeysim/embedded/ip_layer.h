#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <utility>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/ipsec/reassembly.h"
#include "rekeysim/embedded/digest.h"
#include "rekeysim/embedded/interface.h"
#include "rekeysim/embedded/module.h"

namespace rekeysim::embedded {

/// IPv4 for a host or gateway. `take` is for the packets of its own transports.
///
/// It has one outside link, which is its default route and the only one that IPsec guards. A gateway also
/// has an inside link to each of its hosts.
class IpLayer : public PacketSink {
  public:
    /// `ipsec` is null on a plain host. `ppp` has the MTU of the outside `link`. Every packet that arrives
    /// from outside enters `digest`.
    IpLayer(Scheduler& scheduler, core::Ipsec* ipsec, const Module& ppp, PacketSink& link, Digest& digest);
    IpLayer(Scheduler& scheduler, core::Ipsec& ipsec, const Module& ppp, PacketSink& link, Digest& digest)
        : IpLayer(scheduler, &ipsec, ppp, link, digest) {}

    void connect(PacketSink& udp, PacketSink& tcp, PacketSink* icmp = nullptr);
    /// Makes this a gateway with the address `own`, and adds an inside link.
    void addHost(core::Address own, core::Address host, const Module& ppp, PacketSink& link);

    PacketSink& fromLink() { return fromLink_; }
    PacketSink& fromInside() { return fromInside_; }
    void take(Packet&& packet) override;

    /// The measured data packets that wait for the IPsec processor before they leave.
    std::int64_t inFlight(const core::Metrics& metrics) const;

  private:
    template <void (IpLayer::*Step)(Packet&&)>
    struct Entrance final : PacketSink {
        explicit Entrance(IpLayer& ip) : ip(ip) {}
        void take(Packet&& packet) override { (ip.*Step)(std::move(packet)); }
        IpLayer& ip;
    };

    struct InProcess {
        Time readyAt;
        bool leaves;
        Packet packet;
    };

    void route(Packet&& packet);
    void sendOutside(Packet&& packet);
    void receive(Packet&& packet);
    void accept(Packet&& packet);
    bool isWhole(Packet& packet);
    bool isOwn(const Packet& packet) const {
        return inside_.empty() || packet.flow.destination.address == own_;
    }
    void process(Time readyAt, bool leaves, Packet&& packet);
    void processed();

    Scheduler& scheduler_;
    core::Ipsec* ipsec_;
    Interface outside_;
    Digest& digest_;
    core::Address own_ = 0;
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
};

}  // namespace rekeysim::embedded
