#include "rekeysim/inet/packet_bytes.h"

#include <inet/common/packet/chunk/SequenceChunk.h>
#include <inet/common/packet/chunk/SliceChunk.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>
#include <inet/transportlayer/tcp_common/TcpHeader.h>
#include <inet/transportlayer/udp/UdpHeader_m.h>

#include <algorithm>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/checksums.h"

namespace rekeysim {
namespace {

using ChunkPointer = inet::Ptr<const inet::Chunk>;

core::Bytes serialized(const ChunkPointer& chunk, inet::b offset, inet::b length) {
    inet::MemoryOutputStream stream;
    try {
        inet::Chunk::serialize(stream, chunk, offset, length);
    } catch (const omnetpp::cRuntimeError&) {
        core::Bytes filler(static_cast<std::size_t>(inBytes(length)), core::wire::filler);
        return filler;
    }
    return stream.getData();
}

// INET serializes a header only if its checksum counts as computed.
template <typename Header>
ChunkPointer withChecksum(const Header& header, std::uint16_t checksum) {
    const auto copy = inet::staticPtrCast<Header>(header.dupShared());
    checksums::set(*copy, checksums::computed, checksum);
    return copy;
}

ChunkPointer serializable(const ChunkPointer& chunk) {
    if (const auto* udp = dynamic_cast<const inet::UdpHeader*>(chunk.get())) {
        return checksums::modeOf(*udp) == checksums::computed ? chunk : withChecksum(*udp, 0);
    }
    if (const auto* tcp = dynamic_cast<const inet::tcp::TcpHeader*>(chunk.get())) {
        return checksums::modeOf(*tcp) == checksums::computed ? chunk : withChecksum(*tcp, 0);
    }
    if (const auto* ip = dynamic_cast<const inet::Ipv4Header*>(chunk.get())) {
        const core::Bytes unsummed = serialized(withChecksum(*ip, 0), inet::b(0), ip->getChunkLength());
        return withChecksum(*ip, core::wire::internetChecksum(unsummed));
    }
    return chunk;
}

// A slice may come from a TCP stream of gigabytes, so only the range is serialized.
void appendRange(core::Bytes& bytes, const ChunkPointer& chunk, inet::b offset, inet::b length) {
    if (const auto* slice = dynamic_cast<const inet::SliceChunk*>(chunk.get())) {
        appendRange(bytes, slice->getChunk(), slice->getOffset() + offset, length);
    } else if (const auto* sequence = dynamic_cast<const inet::SequenceChunk*>(chunk.get())) {
        for (const auto& part : sequence->getChunks()) {
            const inet::b first = std::max(offset, inet::b(0));
            const inet::b end = std::min(offset + length, part->getChunkLength());
            if (first < end) {
                appendRange(bytes, part, first, end - first);
            }
            offset -= part->getChunkLength();
        }
    } else {
        const core::Bytes part = serialized(serializable(chunk), offset, length);
        bytes.insert(bytes.end(), part.begin(), part.end());
    }
}

}  // namespace

core::Bytes bytesOf(const ChunkPointer& chunk) {
    core::Bytes bytes;
    appendRange(bytes, chunk, inet::b(0), chunk->getChunkLength());
    return bytes;
}

core::wire::Capture& captureOfRun() {
    return sharedInRun<core::wire::Capture>("rekeysim.capture", scalarFileOfRun());
}

}  // namespace rekeysim
