#include "rekeysim/inet/packet_serializer.h"

#include <inet/common/packet/serializer/ChunkSerializerRegistry.h>
#include <inet/common/packet/serializer/FieldsChunkSerializer.h>

#include "rekeysim/core/ipsec/wire/wire.h"
#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/encrypted_frame.h"
#include "rekeysim/inet/packet_bytes.h"

namespace rekeysim {
namespace {

/// Real with `realCrypto`. Otherwise the headers are true, the ciphertext and check value are filler, and
/// what AH leaves readable is readable.
core::Bytes wireBytes(const ProtectedPacket& packet) {
    const core::Envelope& envelope = packet.envelope;
    if (envelope.sealed) {
        return core::slice(envelope.sealed->packet, core::ipv4HeaderBytes);
    }
    const bool isReadable = envelope.protocol == core::IpProtocol::ah && packet.payload;
    return core::wire::outline(envelope.protocol, envelope.spi, static_cast<std::uint32_t>(envelope.sequence),
                               static_cast<std::size_t>(envelope.bytes),
                               {envelope.tunnelled() ? core::wire::ipInIp : packet.flow.protocol,
                                isReadable ? bytesOf(packet.payload) : core::Bytes()});
}

/// For INET's `PcapRecorder`, and for computed frame check sequences.
class ProtectedPacketSerializer : public inet::FieldsChunkSerializer {
  protected:
    void serialize(inet::MemoryOutputStream& stream,
                   const inet::Ptr<const inet::Chunk>& chunk) const override {
        const bool isFrame = dynamic_cast<const EncryptedFrame*>(chunk.get()) != nullptr;
        core::Bytes bytes = isFrame ? core::Bytes() : wireBytes(dynamic_cast<const ProtectedPacket&>(*chunk));
        bytes.resize(static_cast<std::size_t>(inBytes(chunk->getChunkLength())), core::wire::filler);
        stream.writeBytes(bytes);
    }

    // NOLINTNEXTLINE(readability-const-return-type): INET declares it so.
    const inet::Ptr<inet::Chunk> deserialize(inet::MemoryInputStream& /*stream*/) const override {
        throw omnetpp::cRuntimeError(
            "A protected packet cannot be made from bytes, as they lack its key and its ledger");
    }
};

}  // namespace

void registerPacketSerializers() {
    auto& serializers = inet::ChunkSerializerRegistry::getInstance();
    serializers.registerSerializer(typeid(ProtectedPacket), new ProtectedPacketSerializer());
    serializers.registerSerializer(typeid(EncryptedFrame), new ProtectedPacketSerializer());
}

}  // namespace rekeysim
