#include "rekeysim/inet/ipsec_module.h"

#include <inet/common/ModuleAccess.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/common/L3Tools.h>
#include <inet/networklayer/contract/IInterfaceTable.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>
#include <inet/transportlayer/tcp_common/TcpHeader.h>
#include <inet/transportlayer/udp/UdpHeader_m.h>

#include <string>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/metrics_module.h"

namespace rekeysim {
namespace {

// After the hooks that fill in TCP and UDP checksums.
constexpr int hookPriority = 1000;

template <typename TransportHeader>
void readPorts(const inet::Packet& packet, inet::b offset, core::Flow& flow) {
    const auto header = packet.peekDataAt<TransportHeader>(offset);
    flow.source.port = static_cast<core::Port>(header->getSourcePort());
    flow.destination.port = static_cast<core::Port>(header->getDestinationPort());
}

core::Flow flowOf(const inet::Packet& packet, const inet::Ipv4Header& header) {
    core::Flow flow{{header.getSrcAddress().getInt()},
                    {header.getDestAddress().getInt()},
                    static_cast<core::IpProtocol>(header.getProtocolId())};
    if (flow.protocol == core::IpProtocol::udp) {
        readPorts<inet::UdpHeader>(packet, header.getChunkLength(), flow);
    } else if (flow.protocol == core::IpProtocol::tcp) {
        readPorts<inet::tcp::TcpHeader>(packet, header.getChunkLength(), flow);
    }
    return flow;
}

void replacePayload(inet::Packet* packet, core::IpProtocol protocol,
                    const inet::Ptr<const inet::Chunk>& payload) {
    packet->trim();
    const auto header = inet::removeNetworkProtocolHeader<inet::Ipv4Header>(packet);
    packet->eraseAll();
    packet->insertAtBack(payload);
    header->setProtocolId(static_cast<inet::IpProtocolId>(protocol));
    header->setTotalLengthField(header->getChunkLength() + payload->getChunkLength());
    inet::insertNetworkProtocolHeader(packet, inet::Protocol::ipv4, header);
}

}  // namespace

Define_Module(IpsecModule);

void IpsecModule::initialize(int stage) {
    if (stage != inet::INITSTAGE_TRANSPORT_LAYER) {
        return;
    }
    ledger_ = MetricsModule::of(*this).ledger();
    core::Recorder& recorder = *this;
    ipsec_ = std::make_unique<core::Ipsec>(NedParameters(*this), inetHosts(), recorder, ledger_->metrics);
    const inet::IInterfaceTable* interfaces =
        inet::L3AddressResolver().interfaceTableOf(inet::getContainingNode(this));
    if (const inet::NetworkInterface* loopback = interfaces->findFirstLoopbackInterface()) {
        loopbackId_ = loopback->getInterfaceId();
    }
    ip_ = inet::getModuleFromPar<inet::INetfilter>(par("networkProtocolModule"), this);
    ip_->registerHook(hookPriority, this);
    WATCH(packetsProtected_);
    WATCH(packetsAccepted_);
    WATCH(packetsRefused_);
}

IpsecModule::Result IpsecModule::datagramForwardHook(inet::Packet* /*packet*/) {
    throw omnetpp::cRuntimeError(this,
                                 "Transport mode protects a host's own packets only. Turn forwarding off");
}

IpsecModule::Result IpsecModule::datagramPostRoutingHook(inet::Packet* packet) {
    if (packet->getTag<inet::InterfaceReq>()->getInterfaceId() == loopbackId_) {
        return ACCEPT;
    }
    const core::Time now = toCore(omnetpp::simTime());
    core::Flow flow;
    inet::b headerLength;
    {
        const auto header = packet->peekAtFront<inet::Ipv4Header>();
        flow = flowOf(*packet, *header);
        headerLength = header->getChunkLength();
    }
    const inet::b payloadLength = packet->getDataLength() - headerLength;
    const core::Departure departure = ipsec_->send(now, flow, static_cast<int>(payloadLength.get<inet::B>()));
    if (departure.action != core::Departure::Action::sendProtected) {
        return departure.action == core::Departure::Action::sendPlain ? ACCEPT : DROP;
    }

    const auto wrapped = inet::makeShared<ProtectedPacket>();
    wrapped->setChunkLength(inet::B(departure.envelope.bytes));
    wrapped->envelope = departure.envelope;
    wrapped->flow = flow;
    wrapped->payload = packet->peekDataAt(headerLength, payloadLength);
    if (departure.envelope.isData && ledger_->metrics.measures(now)) {
        wrapped->journey = std::make_shared<Journey>(ledger_);
    }
    replacePayload(packet, departure.envelope.protocol, wrapped);
    ++packetsProtected_;
    return releaseAt(departure.readyAt, packet);
}

IpsecModule::Result IpsecModule::datagramLocalInHook(inet::Packet* packet) {
    if (packet->getTag<inet::InterfaceInd>()->getInterfaceId() == loopbackId_) {
        return ACCEPT;
    }
    const core::Time now = toCore(omnetpp::simTime());
    const auto header = packet->peekAtFront<inet::Ipv4Header>();
    if (header->getProtocolId() != inet::IP_PROT_ESP && header->getProtocolId() != inet::IP_PROT_AH) {
        return ipsec_->receivePlain(now, flowOf(*packet, *header)) ? ACCEPT : DROP;
    }

    const auto wrapped = packet->peekDataAt<ProtectedPacket>(header->getChunkLength());
    core::Envelope envelope = wrapped->envelope;
    if (wrapped->journey && !wrapped->journey->arrive()) {
        envelope.isData = false;  // the ledger has counted an earlier copy
    }
    const auto readyAt = ipsec_->receiveProtected(now, wrapped->flow, envelope);
    if (!readyAt) {
        ++packetsRefused_;
        return DROP;
    }
    ++packetsAccepted_;
    replacePayload(packet, wrapped->flow.protocol, wrapped->payload);
    return releaseAt(*readyAt, packet);
}

IpsecModule::Result IpsecModule::releaseAt(core::Time time, inet::Packet* packet) {
    if (time == toCore(omnetpp::simTime())) {
        return ACCEPT;
    }
    Enter_Method_Silent();
    auto* done = new omnetpp::cMessage("processed");
    done->setContextPointer(packet);
    scheduleAt(toSimTime(time), done);
    return QUEUE;
}

void IpsecModule::handleMessage(omnetpp::cMessage* message) {
    const std::unique_ptr<omnetpp::cMessage> done(message);
    ip_->reinjectQueuedDatagram(static_cast<inet::Packet*>(done->getContextPointer()));
}

void IpsecModule::refreshDisplay() const {
    if (ipsec_) {
        const std::string text = std::to_string(ipsec_->inboundSas()) + " inbound SAs\n" +
                                 std::to_string(packetsRefused_) + " refused";
        getDisplayString().setTagArg("t", 0, text.c_str());
    }
}

}  // namespace rekeysim
