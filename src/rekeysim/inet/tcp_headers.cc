#include "rekeysim/inet/tcp_headers.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace rekeysim {
namespace {

template <typename Option>
Option& addOption(inet::tcp::TcpHeader& header, int padding = 0) {
    for (int i = 0; i < padding; ++i) {
        header.appendHeaderOption(new inet::tcp::TcpOptionNop());
    }
    auto* option = new Option();
    header.appendHeaderOption(option);
    return *option;
}

// In the order and with the padding of `core::tcp::bytesAfterPorts`.
void addOptions(inet::tcp::TcpHeader& to, const core::tcp::Header& from) {
    using namespace inet::tcp;
    if (from.mss > 0) {
        addOption<TcpOptionMaxSegmentSize>(to).setMaxSegmentSize(static_cast<std::uint16_t>(from.mss));
    }
    if (from.sackPermitted) {
        addOption<TcpOptionSackPermitted>(to, from.hasTimestamps ? 0 : 2);
    }
    if (from.hasTimestamps) {
        auto& stamps = addOption<TcpOptionTimestamp>(to, from.sackPermitted ? 0 : 2);
        stamps.setSenderTimestamp(from.timestamp);
        stamps.setEchoedTimestamp(from.echo);
    }
    if (from.windowScale >= 0) {
        addOption<TcpOptionWindowScale>(to, 1).setWindowScale(static_cast<std::uint8_t>(from.windowScale));
    }
    if (from.blockCount > 0) {
        auto& sack = addOption<TcpOptionSack>(to, 2);
        sack.setLength(2 + (8 * from.blockCount));
        for (int i = 0; i < from.blockCount; ++i) {
            sack.appendSackItem(Sack(from.blocks[i].start, from.blocks[i].end));
        }
    }
}

void readOption(core::tcp::Header& to, const inet::tcp::TcpOption* option) {
    using namespace inet::tcp;
    if (const auto* size = dynamic_cast<const TcpOptionMaxSegmentSize*>(option)) {
        to.mss = size->getMaxSegmentSize();
    } else if (const auto* scale = dynamic_cast<const TcpOptionWindowScale*>(option)) {
        to.windowScale = static_cast<std::int8_t>(scale->getWindowScale());
    } else if (const auto* stamps = dynamic_cast<const TcpOptionTimestamp*>(option)) {
        to.hasTimestamps = true;
        to.timestamp = stamps->getSenderTimestamp();
        to.echo = stamps->getEchoedTimestamp();
    } else if (const auto* sack = dynamic_cast<const TcpOptionSack*>(option)) {
        for (std::size_t i = 0; i < std::min(sack->getSackItemArraySize(), to.blocks.size()); ++i) {
            to.blocks[i] = {sack->getSackItem(i).getStart(), sack->getSackItem(i).getEnd()};
            to.blockCount = static_cast<std::uint8_t>(i + 1);
        }
    }
    to.sackPermitted |= option->getKind() == TCPOPTION_SACK_PERMITTED;
}

}  // namespace

inet::Ptr<inet::tcp::TcpHeader> toInet(const core::tcp::Header& header) {
    auto made = inet::makeShared<inet::tcp::TcpHeader>();
    made->setSequenceNo(static_cast<std::uint32_t>(header.sequence));
    made->setAckNo(static_cast<std::uint32_t>(header.acknowledged));
    made->setWindow(static_cast<std::uint16_t>(header.window));
    made->setSynBit(header.syn);
    made->setAckBit(header.ack);
    made->setRstBit(header.rst);
    made->setPshBit(header.psh);
    made->setFinBit(header.fin);
    addOptions(*made, header);
    made->setHeaderLength(inet::B(header.bytes()));
    made->setChunkLength(inet::B(header.bytes()));
    return made;
}

core::tcp::Header toCore(const inet::tcp::TcpHeader& header) {
    core::tcp::Header made;
    made.sequence = header.getSequenceNo();
    made.acknowledged = header.getAckNo();
    made.window = header.getWindow();
    made.syn = header.getSynBit();
    made.ack = header.getAckBit();
    made.rst = header.getRstBit();
    made.psh = header.getPshBit();
    made.fin = header.getFinBit();
    for (std::size_t i = 0; i < header.getHeaderOptionArraySize(); ++i) {
        readOption(made, header.getHeaderOption(i));
    }
    return made;
}

}  // namespace rekeysim
