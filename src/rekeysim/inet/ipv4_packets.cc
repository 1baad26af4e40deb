#include "rekeysim/inet/ipv4_packets.h"

#include <inet/common/packet/chunk/SliceChunk.h>
#include <inet/networklayer/common/L3Tools.h>
#include <inet/transportlayer/tcp_common/TcpHeader.h>
#include <inet/transportlayer/udp/UdpHeader_m.h>

namespace rekeysim {
namespace {

constexpr short outerTimeToLive = 64;

template <typename TransportHeader>
void readPorts(const inet::Packet& packet, inet::b offset, core::Flow& flow) {
    const auto header = packet.peekDataAt<TransportHeader>(offset);
    flow.source.port = static_cast<core::Port>(header->getSourcePort());
    flow.destination.port = static_cast<core::Port>(header->getDestinationPort());
}

inet::Ptr<inet::Ipv4Header> takeHeader(inet::Packet* packet) {
    packet->trim();
    return inet::removeNetworkProtocolHeader<inet::Ipv4Header>(packet);
}

void rebuild(inet::Packet* packet, const inet::Ptr<inet::Ipv4Header>& header, core::IpProtocol protocol,
             const inet::Ptr<const inet::Chunk>& payload) {
    packet->eraseAll();
    packet->insertAtBack(payload);
    header->setProtocolId(static_cast<inet::IpProtocolId>(protocol));
    header->setTotalLengthField(header->getChunkLength() + payload->getChunkLength());
    header->setMoreFragments(false);
    header->setFragmentOffset(0);
    inet::insertNetworkProtocolHeader(packet, inet::Protocol::ipv4, header);
}

// RFC 4301 section 5.1.2.1. The don't-fragment bit stays clear, so the outer packet may be fragmented.
inet::Ptr<inet::Ipv4Header> outerHeader(const inet::Ipv4Header& inner, const core::Envelope& envelope) {
    auto outer = inet::makeShared<inet::Ipv4Header>();
    outer->setSrcAddress(inet::Ipv4Address(envelope.outerSource));
    outer->setDestAddress(inet::Ipv4Address(envelope.outerDestination));
    outer->setTypeOfService(inner.getTypeOfService());
    outer->setTimeToLive(outerTimeToLive);
    outer->setChecksumMode(inner.getChecksumMode());
    outer->setChecksum(inner.getChecksum());
    return outer;
}

}  // namespace

core::Flow flowOf(const inet::Packet& packet) {
    const auto header = packet.peekAtFront<inet::Ipv4Header>();
    core::Flow flow{{header->getSrcAddress().getInt()},
                    {header->getDestAddress().getInt()},
                    static_cast<core::IpProtocol>(header->getProtocolId()),
                    header->getFragmentOffset() != 0};
    if (!flow.laterFragment && flow.protocol == core::IpProtocol::udp) {
        readPorts<inet::UdpHeader>(packet, header->getChunkLength(), flow);
    } else if (!flow.laterFragment && flow.protocol == core::IpProtocol::tcp) {
        readPorts<inet::tcp::TcpHeader>(packet, header->getChunkLength(), flow);
    }
    return flow;
}

inet::Ptr<const ProtectedPacket> protectedContent(const inet::Packet& packet) {
    const inet::b offset = packet.peekAtFront<inet::Ipv4Header>()->getChunkLength();
    inet::Ptr<const inet::Chunk> content = packet.peekDataAt(offset, packet.getDataLength() - offset);
    if (const auto fragment = inet::dynamicPtrCast<const inet::SliceChunk>(content)) {
        content = fragment->getChunk();
    }
    auto wrapper = inet::dynamicPtrCast<const ProtectedPacket>(content);
    if (!wrapper) {
        throw omnetpp::cRuntimeError("An ESP or AH packet came from an IPsec module that is not rekeysim's");
    }
    return wrapper;
}

void wrap(inet::Packet* packet, const inet::Ptr<ProtectedPacket>& wrapper, std::uint16_t identification) {
    const core::Envelope& envelope = wrapper->envelope;
    wrapper->setChunkLength(inet::B(envelope.bytes));
    if (envelope.tunnelled()) {
        wrapper->payload = packet->peekData();
    }
    auto header = takeHeader(packet);
    if (envelope.tunnelled()) {
        header = outerHeader(*header, envelope);
        header->setIdentification(identification);
    } else {
        wrapper->payload = packet->peekData();
    }
    rebuild(packet, header, envelope.protocol, wrapper);
}

void unwrap(inet::Packet* packet, const ProtectedPacket& wrapper) {
    const auto header = takeHeader(packet);
    if (wrapper.envelope.tunnelled()) {
        packet->eraseAll();
        packet->insertAtBack(wrapper.payload);
        inet::insertNetworkProtocolHeader(packet, inet::Protocol::ipv4, takeHeader(packet));
    } else {
        rebuild(packet, header, wrapper.flow.protocol, wrapper.payload);
    }
}

}  // namespace rekeysim
