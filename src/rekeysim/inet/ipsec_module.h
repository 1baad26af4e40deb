#pragma once

#include <inet/networklayer/contract/INetfilter.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

#include <map>
#include <memory>
#include <optional>
#include <unordered_set>

#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/core/ipsec/reassembly.h"
#include "rekeysim/inet/missed_packets.h"
#include "rekeysim/inet/module_log.h"
#include "rekeysim/inet/node_display.h"
#include "rekeysim/inet/node_module.h"
#include "rekeysim/inet/protected_packet.h"

namespace rekeysim {

/// See Ipsec.ned. It protects packets before IPv4 fragments them, and checks them after reassembly.
class IpsecModule : public NodeModule, public inet::NetfilterBase::HookBase, private core::Recorder {
  public:
    /// Both exist from the transport layer's stage of initialization on.
    core::Ipsec& ipsec() { return *ipsec_; }
    core::Metrics& metrics() { return ledger_->metrics; }
    /// A tunnel from `local` reaches `peer` by `interface`. Stops the run unless IPsec applies there.
    void addPeer(const inet::NetworkInterface& interface, core::Address peer, core::Address local);

  private:
    void initialize(int stage) override;
    void handleMessage(omnetpp::cMessage* message) override;
    void goDown() override;
    void comeUp() override { settleMissed(); }
    int stopStage() const override { return inet::ModuleStopOperation::STAGE_NETWORK_LAYER; }
    void finish() override;
    void refreshDisplay() const override;

    Result datagramLocalOutHook(inet::Packet* packet) override;
    Result datagramPostRoutingHook(inet::Packet* packet) override;
    Result datagramPreRoutingHook(inet::Packet* packet) override;
    Result datagramForwardHook(inet::Packet* packet) override;
    Result datagramLocalInHook(inet::Packet* packet) override { return checkPlain(packet); }

    void findOutsideInterfaces();
    void watchForMissed();
    void settleMissed();
    bool cameFromOutside(const inet::Packet& packet) const;
    void routeTo(inet::Packet* packet, const inet::Ipv4Address& peer);
    bool refuseTooBig(inet::Packet* packet, const core::Flow& flow, int mtu);
    Result admitPlain(inet::Packet* packet);
    Result checkPlain(inet::Packet* packet);
    Result releaseAt(core::Time time, inet::Packet* packet);

    core::SignalId signal(const char* name) override { return registerSignal(name); }
    void record(core::SignalId signal, double value) override { emit(signal, value); }

    inet::INetfilter* ip_ = nullptr;
    inet::IIpv4RoutingTable* routes_ = nullptr;
    /// By interface ID.
    std::map<int, const inet::NetworkInterface*> outside_;
    /// By peer, the address to send from, where it is not that of the way out.
    std::map<core::Address, core::Address> sources_;
    core::Reassembly reassembly_;
    /// A timer for each packet that IPv4 holds while the processor works on it.
    std::unordered_set<omnetpp::cMessage*> inProcess_;
    std::shared_ptr<Ledger> ledger_;
    std::unique_ptr<core::Ipsec> ipsec_;
    /// Only a gateway with a `NodeStatus` has it.
    std::unique_ptr<MissedPackets> missed_;
    ModuleLog log_{*this};
    /// Only under a graphical interface.
    std::optional<NodeDisplay> display_;
    long packetsProtected_ = 0;
    long packetsAccepted_ = 0;
    long packetsRefused_ = 0;
};

}  // namespace rekeysim
