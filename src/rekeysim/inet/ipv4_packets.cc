#include "rekeysim/inet/ipv4_packets.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/packet/chunk/SliceChunk.h>
#include <inet/networklayer/ipv4/IcmpHeader_m.h>
#include <inet/transportlayer/tcp_common/TcpHeader.h>
#include <inet/transportlayer/udp/UdpHeader_m.h>

#include "rekeysim/inet/checksums.h"

namespace rekeysim {
namespace {

constexpr short outerTimeToLive = 64;

template <typename TransportHeader>
void readPorts(const inet::Packet& packet, inet::b offset, core::Flow& flow) {
    const auto header = packet.peekDataAt<TransportHeader>(offset);
    flow.source.port = static_cast<core::Port>(header->getSourcePort());
    flow.destination.port = static_cast<core::Port>(header->getDestinationPort());
}

// INET's own way, to remove the header and insert another, rebuilds the chunks and two tags twice.
void replace(inet::Packet* packet, const inet::Ptr<const inet::Ipv4Header>& header,
             const inet::Ptr<const inet::Chunk>& payload) {
    packet->eraseAll();
    packet->insertAtBack(header);
    packet->insertAtBack(payload);
    const auto indication = packet->addTagIfAbsent<inet::NetworkProtocolInd>();
    indication->setProtocol(&inet::Protocol::ipv4);
    indication->setNetworkProtocolHeader(header);
}

void rebuild(inet::Packet* packet, const inet::Ptr<inet::Ipv4Header>& header, core::IpProtocol protocol,
             const inet::Ptr<const inet::Chunk>& payload) {
    header->setProtocolId(static_cast<inet::IpProtocolId>(protocol));
    header->setTotalLengthField(header->getChunkLength() + payload->getChunkLength());
    header->setMoreFragments(false);
    header->setFragmentOffset(0);
    replace(packet, header, payload);
}

inet::Ptr<inet::Ipv4Header> copyOf(const inet::Ipv4Header& header) {
    return inet::staticPtrCast<inet::Ipv4Header>(header.dupShared());
}

inet::Ptr<inet::Ipv4Header> withEcn(const inet::Ipv4Header& header, core::Ecn ecn) {
    auto copy = copyOf(header);
    copy->setEcn(static_cast<short>(ecn));
    return copy;
}

// RFC 4301 section 5.1.2.1. The type of service holds the DSCP and the ECN field.
inet::Ptr<inet::Ipv4Header> outerHeader(const inet::Ipv4Header& inner, const core::Envelope& envelope,
                                        std::uint16_t identification, bool copiesDontFragment) {
    auto outer = inet::makeShared<inet::Ipv4Header>();
    outer->setIdentification(identification);
    outer->setSrcAddress(inet::Ipv4Address(envelope.outerSource));
    outer->setDestAddress(inet::Ipv4Address(envelope.outerDestination));
    outer->setTypeOfService(inner.getTypeOfService());
    outer->setDontFragment(copiesDontFragment && inner.getDontFragment());
    outer->setTimeToLive(outerTimeToLive);
    checksums::set(*outer, checksums::modeOf(inner), checksums::valueOf(inner));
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

void wrap(inet::Packet* packet, const inet::Ptr<ProtectedPacket>& wrapper, std::uint16_t identification,
          bool copiesDontFragment) {
    const core::Envelope& envelope = wrapper->envelope;
    wrapper->setChunkLength(inet::B(envelope.bytes));
    const auto inner = packet->peekAtFront<inet::Ipv4Header>();
    const inet::b start = envelope.tunnelled() ? inet::b(0) : inner->getChunkLength();
    wrapper->payload = packet->peekDataAt(start, packet->getDataLength() - start);
    rebuild(packet,
            envelope.tunnelled() ? outerHeader(*inner, envelope, identification, copiesDontFragment)
                                 : copyOf(*inner),
            envelope.protocol, wrapper);
}

std::optional<core::Ecn> ecnOfPayload(const ProtectedPacket& wrapper, core::Ecn outer) {
    if (!wrapper.envelope.tunnelled()) {
        return outer;
    }
    const inet::Packet inner("inner", wrapper.payload);
    return core::ecnAfterTunnel(static_cast<core::Ecn>(inner.peekAtFront<inet::Ipv4Header>()->getEcn()),
                                outer);
}

void unwrap(inet::Packet* packet, const ProtectedPacket& wrapper, core::Ecn ecn) {
    if (wrapper.envelope.tunnelled()) {
        const inet::Packet inner("inner", wrapper.payload);
        auto header = inner.peekAtFront<inet::Ipv4Header>();
        if (static_cast<core::Ecn>(header->getEcn()) != ecn) {
            const auto marked = withEcn(*header, ecn);
            checksums::update(*marked);
            header = marked;
        }
        const inet::b start = header->getChunkLength();
        replace(packet, header, inner.peekDataAt(start, inner.getDataLength() - start));
    } else {
        rebuild(packet, withEcn(*packet->peekAtFront<inet::Ipv4Header>(), ecn), wrapper.flow.protocol,
                wrapper.payload);
    }
}

std::optional<MtuReport> mtuReportIn(const inet::Packet& packet) {
    const auto header = packet.peekAtFront<inet::Ipv4Header>();
    if (header->getProtocolId() != inet::IP_PROT_ICMP || header->isFragment()) {
        return std::nullopt;
    }
    const auto report = inet::dynamicPtrCast<const inet::IcmpPtb>(
        packet.peekDataAt<inet::IcmpHeader>(header->getChunkLength()));
    if (!report) {
        return std::nullopt;
    }
    const auto quoted =
        packet.peekDataAt<inet::Ipv4Header>(header->getChunkLength() + report->getChunkLength());
    return isIpsec(*quoted) ? std::optional(MtuReport{quoted->getDestAddress().getInt(), report->getMtu()})
                            : std::nullopt;
}

}  // namespace rekeysim
