#include "rekeysim/inet/ipsec_module.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/PatternMatcher.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/common/L3Tools.h>
#include <inet/networklayer/common/NextHopAddressTag_m.h>
#include <inet/networklayer/contract/IInterfaceTable.h>
#include <inet/networklayer/ipv4/Icmp.h>

#include <string>
#include <utility>

#include "rekeysim/core/setup.h"
#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/drops.h"
#include "rekeysim/inet/ipv4_packets.h"
#include "rekeysim/inet/message_name.h"
#include "rekeysim/inet/metrics_module.h"
#include "rekeysim/inet/packet_bytes.h"

namespace rekeysim {
namespace {

// After the hooks that fill in TCP and UDP checksums.
constexpr int hookPriority = 1000;

/// Marks a packet that came out of an SA, so that it is not checked again as one that came in the clear.
class VerifiedTag : public inet::TagBase {
  public:
    VerifiedTag* dup() const override { return new VerifiedTag(*this); }
};

int payloadBytesOf(const inet::Packet& packet) {
    return static_cast<int>(packet.getByteLength()) - core::ipv4HeaderBytes;
}

/// For a packet that may be another node's protected one. IPv4 reports no drop by a hook.
inet::INetfilter::IHook::Result dropAs(core::Fate fate, const inet::Packet* packet) {
    noteDrop(packet, fate);
    return inet::INetfilter::IHook::DROP;
}

}  // namespace

Define_Module(IpsecModule);

void IpsecModule::initialize(int stage) {
    if (stage == inet::INITSTAGE_LAST) {
        watchForMissed();
    }
    if (stage != inet::INITSTAGE_TRANSPORT_LAYER) {
        return;
    }
    ledger_ = MetricsModule::of(*this).ledger();
    logTo(&log_);
    if (hasGUI()) {
        display_.emplace(*inet::getContainingNode(this));
    }
    core::Recorder& recorder = *this;
    ipsec_ = std::make_unique<core::Ipsec>(
        NedParameters(*this), inetHosts(), recorder,
        ledger_->metrics.addDirection({pathInNetwork(*this), pathInNetwork(*inet::getContainingNode(this))}));
    ipsec_->attachWire(NedParameters(*this), captureOfRun());
    routes_ = inet::L3AddressResolver().getIpv4RoutingTableOf(inet::getContainingNode(this));
    findOutsideInterfaces();
    ip_ = inet::getModuleFromPar<inet::INetfilter>(par("networkProtocolModule"), this);
    ip_->registerHook(hookPriority, this);
    powerOn();
    WATCH(packetsProtected_);
    WATCH(packetsAccepted_);
    WATCH(packetsRefused_);
}

void IpsecModule::findOutsideInterfaces() {
    if (par("outsideInterfaces").stdstringValue() == "auto") {
        return;
    }
    const inet::IInterfaceTable* table =
        inet::L3AddressResolver().interfaceTableOf(inet::getContainingNode(this));
    for (const std::string& pattern : omnetpp::cStringTokenizer(par("outsideInterfaces")).asVector()) {
        inet::PatternMatcher matcher(pattern.c_str(), false, true, true);
        bool found = false;
        for (int i = 0; i < table->getNumInterfaces(); ++i) {
            const inet::NetworkInterface* interface = table->getInterface(i);
            if (!interface->isLoopback() && matcher.matches(interface->getInterfaceName())) {
                outside_.emplace(interface->getInterfaceId(), interface);
                found = true;
            }
        }
        if (!found) {
            NedParameters(*this).reject("outsideInterfaces", "this host has no interface " + pattern +
                                                                 ". Name one such as ppp0 or eth1.");
        }
    }
    if (outside_.empty()) {
        NedParameters(*this).reject("outsideInterfaces", "it is empty. Name an interface such as ppp0.");
    }
}

void IpsecModule::watchForMissed() {
    omnetpp::cModule* node = inet::getContainingNode(this);
    if (node->getSubmodule("status") != nullptr && routes_->isForwardingEnabled()) {
        missed_ = std::make_unique<MissedPackets>(*inet::L3AddressResolver().interfaceTableOf(node), *routes_,
                                                  outside_, [this](const core::Flow& flow) {
                                                      Enter_Method_Silent();
                                                      ipsec_->miss(toCore(omnetpp::simTime()), flow);
                                                  });
    }
}

void IpsecModule::settleMissed() {
    if (missed_) {
        missed_->settle(!up());
    }
}

void IpsecModule::addPeer(const inet::NetworkInterface& interface, core::Address peer, core::Address local) {
    if (outside_.emplace(interface.getInterfaceId(), &interface).second) {
        core::requireOutside(NedParameters(*this), interface.getInterfaceName());
    }
    if (local != interface.getIpv4Address().getInt()) {
        sources_.emplace(peer, local);
    }
}

// In transport mode, the peer finds the SA by the packet's own source.
IpsecModule::Result IpsecModule::datagramLocalOutHook(inet::Packet* packet) {
    if (sources_.empty() || !packet->peekAtFront<inet::Ipv4Header>()->getSrcAddress().isUnspecified()) {
        return ACCEPT;
    }
    const auto source = sources_.find(packet->peekAtFront<inet::Ipv4Header>()->getDestAddress().getInt());
    if (source != sources_.end()) {
        const auto header = inet::removeNetworkProtocolHeader<inet::Ipv4Header>(packet);
        header->setSrcAddress(inet::Ipv4Address(source->second));
        inet::insertNetworkProtocolHeader(packet, inet::Protocol::ipv4, header);
    }
    return ACCEPT;
}

bool IpsecModule::cameFromOutside(const inet::Packet& packet) const {
    const auto& arrival = packet.findTag<inet::InterfaceInd>();
    return arrival && outside_.count(arrival->getInterfaceId()) != 0;
}

IpsecModule::Result IpsecModule::datagramPostRoutingHook(inet::Packet* packet) {
    const auto way = outside_.find(packet->getTag<inet::InterfaceReq>()->getInterfaceId());
    // IPv4 drops a packet whose time to live is spent after this hook, where a tunnel would have hidden it.
    if (way == outside_.end() || packet->peekAtFront<inet::Ipv4Header>()->getTimeToLive() <= 0) {
        return ACCEPT;
    }
    const core::Time now = toCore(omnetpp::simTime());
    const core::Flow flow = flowOf(*packet);
    const int mtu = way->second->getMtu();
    if (refuseTooBig(packet, flow, mtu)) {
        return dropAs(core::Fate::tooBig, packet);
    }
    const core::Departure departure = ipsec_->send(
        now, flow, payloadBytesOf(*packet), [packet] { return bytesOf(packet->peekData()); }, mtu);
    if (flow.protocol == core::IpProtocol::tcp && !departure.envelope.isData) {
        nameAfterContent(*packet);
    }
    if (departure.action != core::Departure::Action::sendProtected) {
        if (display_) {
            NodeDisplay::colourPlain(*packet);
        }
        return departure.action == core::Departure::Action::sendPlain
                   ? releaseAt(departure.readyAt, packet)
                   : dropAs(core::Fate::notForwarded, packet);
    }
    if (isIpsec(*packet->peekAtFront<inet::Ipv4Header>())) {
        throw omnetpp::cRuntimeError(
            this, "IPsec within IPsec is not modelled. Add a BYPASS rule for the inner tunnel's addresses");
    }

    const auto wrapper = inet::makeShared<ProtectedPacket>();
    wrapper->envelope = departure.envelope;
    wrapper->flow = flow;
    if (departure.envelope.isData && ledger_->metrics.measures(now)) {
        wrapper->journey = std::make_shared<Journey>(ledger_, departure.envelope.direction);
    }
    wrap(packet, wrapper, static_cast<std::uint16_t>(++packetsProtected_), ipsec_->copiesDontFragment());
    if (display_) {
        display_->colour(*packet, flow, departure.envelope);
    }
    if (departure.envelope.tunnelled()) {
        routeTo(packet, inet::Ipv4Address(departure.envelope.outerDestination));
    }
    return releaseAt(departure.readyAt, packet);
}

bool IpsecModule::refuseTooBig(inet::Packet* packet, const core::Flow& flow, int mtu) {
    if (!packet->peekAtFront<inet::Ipv4Header>()->getDontFragment()) {
        return false;
    }
    const auto longest = ipsec_->refuseTooBig(toCore(omnetpp::simTime()), flow, payloadBytesOf(*packet), mtu);
    if (longest) {
        auto* ip = omnetpp::check_and_cast<omnetpp::cModule*>(ip_);
        inet::getModuleFromPar<inet::Icmp>(ip->par("icmpModule"), ip)->sendPtbMessage(packet, *longest);
    }
    return longest.has_value();
}

void IpsecModule::routeTo(inet::Packet* packet, const inet::Ipv4Address& peer) {
    if (const inet::Ipv4Route* route = routes_->findBestMatchingRoute(peer)) {
        packet->addTagIfAbsent<inet::InterfaceReq>()->setInterfaceId(route->getInterface()->getInterfaceId());
        packet->addTagIfAbsent<inet::NextHopAddressReq>()->setNextHopAddress(route->getGateway());
    }
}

// Before routing, because what comes out of a tunnel has to be routed.
IpsecModule::Result IpsecModule::datagramPreRoutingHook(inet::Packet* packet) {
    const auto header = packet->peekAtFront<inet::Ipv4Header>();
    const core::Time now = toCore(omnetpp::simTime());
    if (!isIpsec(*header) || !routes_->isLocalAddress(header->getDestAddress())) {
        return cameFromOutside(*packet) ? admitPlain(packet) : ACCEPT;
    }
    const auto wrapper = protectedContent(*packet);
    core::Envelope envelope = wrapper->envelope;
    const inet::B part = packet->getDataLength() - header->getChunkLength();
    const auto outerEcn = static_cast<core::Ecn>(header->getEcn());
    bool congested = outerEcn == core::Ecn::congestion;
    if (!reassembly_.completes(
            now, header->getSrcAddress().getInt(),
            (std::uint64_t{envelope.spi} << 32U) | static_cast<std::uint32_t>(envelope.sequence),
            static_cast<int>(inBytes(part)), envelope.bytes, congested)) {
        return DROP;
    }
    const auto ecn = ecnOfPayload(*wrapper, congested ? core::Ecn::congestion : outerEcn);
    if (!ecn) {
        return dropAs(core::Fate::droppedInQueue, packet);  // the queue that marked it meant no less
    }
    if (wrapper->journey && !wrapper->journey->arrive()) {
        envelope.isData = false;  // the ledger has counted an earlier copy
    }
    if (display_ && envelope.isData) {
        display_->noteDataArrival(!ipsec_->hasKeyFor(wrapper->flow, envelope));
    }
    const auto readyAt = ipsec_->receiveProtected(now, wrapper->flow, envelope);
    if (!readyAt) {
        ++packetsRefused_;
        return DROP;
    }
    ++packetsAccepted_;
    unwrap(packet, *wrapper, *ecn);
    packet->addTagIfAbsent<VerifiedTag>();
    return releaseAt(*readyAt, packet);
}

IpsecModule::Result IpsecModule::admitPlain(inet::Packet* packet) {
    const core::Time now = toCore(omnetpp::simTime());
    const auto report = mtuReportIn(*packet);
    if (report && routes_->isLocalAddress(packet->peekAtFront<inet::Ipv4Header>()->getDestAddress())) {
        ipsec_->notePathMtu(now, report->peer, report->mtu);
        return DROP;
    }
    const auto readyAt = ipsec_->admitPlain(now);
    return readyAt ? releaseAt(*readyAt, packet) : dropAs(core::Fate::droppedInQueue, packet);
}

IpsecModule::Result IpsecModule::datagramForwardHook(inet::Packet* packet) {
    return checkPlain(packet) == ACCEPT && ipsec_->mayForward(toCore(omnetpp::simTime()), flowOf(*packet))
               ? ACCEPT
               : dropAs(core::Fate::notForwarded, packet);
}

IpsecModule::Result IpsecModule::checkPlain(inet::Packet* packet) {
    const bool verified = packet->removeTagIfPresent<VerifiedTag>() != nullptr;
    return verified || !cameFromOutside(*packet) ||
                   ipsec_->receivePlain(toCore(omnetpp::simTime()), flowOf(*packet))
               ? ACCEPT
               : DROP;
}

IpsecModule::Result IpsecModule::releaseAt(core::Time time, inet::Packet* packet) {
    if (time == toCore(omnetpp::simTime())) {
        return ACCEPT;
    }
    Enter_Method_Silent();
    auto* done = new omnetpp::cMessage("processed");
    done->setContextPointer(packet);
    scheduleAt(toSimTime(time), done);
    inProcess_.insert(done);
    return QUEUE;
}

void IpsecModule::handleMessage(omnetpp::cMessage* message) {
    const std::unique_ptr<omnetpp::cMessage> done(message);
    inProcess_.erase(message);
    ip_->reinjectQueuedDatagram(static_cast<inet::Packet*>(done->getContextPointer()));
}

// IPv4 deletes the packets that it held, and each protocol takes its own SAs away. The policies stay.
void IpsecModule::goDown() {
    for (omnetpp::cMessage* done : std::exchange(inProcess_, {})) {
        cancelAndDelete(done);
    }
    reassembly_ = {};
    ipsec_->powerOff();
    settleMissed();
}

void IpsecModule::finish() { captureOfRun().close(toCore(omnetpp::simTime())); }

void IpsecModule::refreshDisplay() const {
    if (display_) {
        display_->refresh();
        const std::string text = std::to_string(ipsec_->inboundSas()) + " inbound SAs\n" +
                                 std::to_string(packetsRefused_) + " refused";
        getDisplayString().setTagArg("t", 0, text.c_str());
    }
}

}  // namespace rekeysim
