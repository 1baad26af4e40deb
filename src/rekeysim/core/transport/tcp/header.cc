#include "rekeysim/core/transport/tcp/header.h"

namespace rekeysim::core::tcp {

Bytes bytesAfterPorts(const Header& header) {
    Bytes bytes;
    const auto word = [&bytes](std::int64_t value) {
        bytes = joined({bytes, bytesOf(static_cast<std::uint32_t>(value))});
    };
    const int flags = (header.ack ? 0x10 : 0) | (header.psh ? 0x08 : 0) | (header.rst ? 0x04 : 0) |
                      (header.syn ? 0x02 : 0) | (header.fin ? 0x01 : 0);
    word(header.sequence);
    word(header.acknowledged);
    word((std::int64_t{header.bytes() / 4} << 28U) | (flags << 16U) | header.window);
    word(0);  // checksum and urgent pointer
    // Each option has a kind and a length, and bytes of 1 pad it to whole words.
    if (header.mss > 0) {
        word(0x02040000 | header.mss);
    }
    if (header.hasTimestamps) {
        word(header.sackPermitted ? 0x0402080a : 0x0101080a);
        word(header.timestamp);
        word(header.echo);
    } else if (header.sackPermitted) {
        word(0x01010402);
    }
    if (header.windowScale >= 0) {
        word(0x01030300 | header.windowScale);
    }
    if (header.blockCount > 0) {
        word(0x01010500 | (Header::bytesOfBlocks(header.blockCount) - 2));
    }
    for (int i = 0; i < header.blockCount; ++i) {
        word(header.blocks[i].start);
        word(header.blocks[i].end);
    }
    return bytes;
}

Header refusal(const Header& stranger, int length) {
    Header reset;
    reset.rst = true;
    if (stranger.ack) {
        reset.sequence = stranger.acknowledged;
    } else {
        reset.ack = true;
        reset.acknowledged = stranger.sequence + length + (stranger.syn ? 1 : 0) + (stranger.fin ? 1 : 0);
    }
    return reset;
}

}  // namespace rekeysim::core::tcp
