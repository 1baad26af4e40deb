#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <utility>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/embedded/digest.h"
#include "rekeysim/embedded/module.h"
#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// IPv4 with IPsec for a host on one link. `take` is for packets that go out.
class IpLayer : public PacketSink {
  public:
    /// `ppp` has the link's MTU. Every packet that arrives enters `digest`.
    IpLayer(Scheduler& scheduler, core::Ipsec& ipsec, const Module& ppp, PacketSink& link, Digest& digest);

    void connect(PacketSink& udp, PacketSink& tcp);
    PacketSink& fromLink() { return fromLink_; }
    void take(Packet&& packet) override;

    bool fits(int packetBytes) const { return packetBytes <= mtu_; }
    /// The cause and the mend for a packet that does not fit.
    std::string tooLong(int packetBytes) const;
    /// The measured data packets that wait for the IPsec processor before they leave.
    std::int64_t inFlight(const core::Metrics& metrics) const;

  private:
    struct FromLink : PacketSink {
        explicit FromLink(IpLayer& ip) : ip(ip) {}
        void take(Packet&& packet) override { ip.receive(std::move(packet)); }
        IpLayer& ip;
    };

    struct InProcess {
        Time readyAt;
        PacketSink* next;
        Packet packet;
    };

    void receive(Packet&& packet);
    void release(Time readyAt, PacketSink& next, Packet&& packet);
    void processed();

    Scheduler& scheduler_;
    core::Ipsec& ipsec_;
    const Module& ppp_;
    int mtu_;
    PacketSink& link_;
    Digest& digest_;
    PacketSink* udp_ = nullptr;
    PacketSink* tcp_ = nullptr;
    FromLink fromLink_{*this};
    std::deque<InProcess> inProcess_;
    Alarm processedAlarm_;
};

}  // namespace rekeysim::embedded
