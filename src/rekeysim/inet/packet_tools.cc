#include "rekeysim/inet/packet_tools.h"

#include <inet/common/ProtocolGroup.h>
#include <inet/common/packet/dissector/ProtocolDissectorRegistry.h>
#include <inet/common/packet/printer/ProtocolPrinterRegistry.h>

#include <memory>
#include <utility>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/encrypted_frame.h"
#include "rekeysim/inet/packet_serializer.h"

namespace rekeysim {
namespace {

constexpr int esp = static_cast<int>(core::IpProtocol::esp);
constexpr int ah = static_cast<int>(core::IpProtocol::ah);

/// INET 4.5's groups delete the protocols that are added to them, and later ones do not.
const inet::Protocol* encryptedProtocol() {
#if INET_VERSION < 0x0406
    return new inet::Protocol("encryptedframe", "Encrypted frame");
#else
    static const inet::Protocol protocol("encryptedframe", "Encrypted frame");
    return &protocol;
#endif
}

const inet::Protocol* protocolInside(const ProtectedPacket& packet) {
    if (packet.envelope.tunnelled()) {
        return &inet::Protocol::ipv4;
    }
    return packet.flow.laterFragment ? nullptr
                                     : inet::ProtocolGroup::getIpProtocolGroup()->findProtocol(
                                           static_cast<int>(packet.flow.protocol));
}

/// Shows all that ESP or AH adds as one header, and then the payload in the clear.
class Dissector : public inet::ProtocolDissector {
  public:
    explicit Dissector(const inet::ProtocolDissector* inets) : inets_(inets) {}

    void dissect(inet::Packet* packet, const inet::Protocol* protocol, ICallback& callback) const override {
        const auto whole = inet::dynamicPtrCast<const ProtectedPacket>(packet->peekData());
        if (!whole) {
            // ICMP's errors quote only the start of a packet.
            const bool isPart = packet->peekData()->getChunkType() == inet::Chunk::CT_SLICE;
            inets_ && !isPart ? inets_->dissect(packet, protocol, callback)
                              : callback.dissectPacket(packet, nullptr);
            return;
        }
        packet->popAtFront(whole->getChunkLength());
        const auto header = inet::makeShared<ProtectedPacket>();
        header->envelope = whole->envelope;
        header->flow = whole->flow;
        header->setChunkLength(whole->getChunkLength() - whole->payload->getChunkLength());
        header->markImmutable();
        callback.startProtocolDataUnit(protocol);
        callback.visitChunk(header, protocol);
        inet::Packet payload(packet->getName(), whole->payload);
        callback.dissectPacket(&payload, protocolInside(*whole));
        callback.endProtocolDataUnit(protocol);
    }

  private:
    std::unique_ptr<const inet::ProtocolDissector> inets_;
};

class Printer : public inet::DefaultProtocolPrinter {
  public:
    explicit Printer(const inet::ProtocolPrinter* inets) : inets_(inets) {}

    void print(const inet::Ptr<const inet::Chunk>& chunk, const inet::Protocol* protocol,
               const omnetpp::cMessagePrinter::Options* options, Context& context) const override {
        if (const auto frame = inet::dynamicPtrCast<const EncryptedFrame>(chunk)) {
            context.infoColumn << "key " << frame->seal.keyPosition << ", frame " << frame->seal.counter
                               << (frame->seal.hasShim ? ", with a shim" : "");
        } else if (const auto ours = inet::dynamicPtrCast<const ProtectedPacket>(chunk)) {
            const core::Envelope& envelope = ours->envelope;
            context.typeColumn << (envelope.protocol == core::IpProtocol::ah ? "AH " : "ESP ")
                               << (envelope.isData ? "data" : "control");
            context.infoColumn << "key " << envelope.keyPosition << ", " << core::ShownSpi{envelope.spi}
                               << ", packet " << envelope.sequence;
        } else if (inets_) {
            inets_->print(chunk, protocol, options, context);
        } else {
            DefaultProtocolPrinter::print(chunk, protocol, options, context);
        }
    }

  private:
    std::unique_ptr<const inet::ProtocolPrinter> inets_;
};

}  // namespace

void registerPacketTools() {
    if (std::exchange(sharedInRun<bool>("rekeysim.packetTools"), true)) {
        return;
    }
    registerPacketSerializers();
    inet::ProtocolGroup* ip = inet::ProtocolGroup::getIpProtocolGroup();
#if INET_VERSION < 0x0406
    ip->addProtocol(esp, new inet::Protocol("ipsecEsp", "IPsec ESP", inet::Protocol::NetworkLayer));
    ip->addProtocol(ah, new inet::Protocol("ipsecAh", "IPsec AH", inet::Protocol::NetworkLayer));
#endif
    auto& dissectors = inet::ProtocolDissectorRegistry::getInstance();
    auto& printers = inet::ProtocolPrinterRegistry::getInstance();
    // A registry forgets what it replaces, so ours own that from here on.
    for (const inet::Protocol* protocol : {ip->getProtocol(esp), ip->getProtocol(ah)}) {
        dissectors.registerProtocolDissector(protocol,
                                             new Dissector(dissectors.findProtocolDissector(protocol)));
        printers.registerProtocolPrinter(protocol, new Printer(printers.findProtocolPrinter(protocol)));
    }
}

void registerEncryptedFrames() {
    inet::ProtocolGroup* etherTypes = inet::ProtocolGroup::getEthertypeProtocolGroup();
    if (etherTypes->findProtocol(encryptedEtherType) == nullptr) {
        const inet::Protocol* protocol = encryptedProtocol();
        etherTypes->addProtocol(encryptedEtherType, protocol);
        inet::ProtocolPrinterRegistry::getInstance().registerProtocolPrinter(protocol, new Printer(nullptr));
    }
}

}  // namespace rekeysim
