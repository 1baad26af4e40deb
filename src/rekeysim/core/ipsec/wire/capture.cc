#include "rekeysim/core/ipsec/wire/capture.h"

#include <chrono>
#include <string_view>

namespace rekeysim::core::wire {
namespace {

std::string hexadecimal(const Bytes& bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text = bytes.empty() ? "" : "0x";
    for (const std::uint8_t byte : bytes) {
        text += {digits[byte / 16], digits[byte % 16]};
    }
    return text;
}

// Readers tell the byte order, and that fractions of a second are nanoseconds, from the first word.
Bytes pcapHeader() {
    constexpr std::uint32_t version = 0x00020004;
    constexpr std::uint32_t longestPacket = 0xffff;
    constexpr std::uint32_t rawIp = 101;
    Bytes header;
    for (const std::uint32_t word : {0xa1b23c4dU, version, 0U, 0U, longestPacket, rawIp}) {
        append(header, word);
    }
    return header;
}

}  // namespace

void Capture::open() {
    if (scalarFile_.empty() || files_) {
        return;
    }
    // Wireshark reads the table only under this name, so each run has a folder for it.
    files_ = {OutputFile::beside(scalarFile_, ".keys/esp_sa"), OutputFile::beside(scalarFile_, ".pcap")};
    files_->table.write(
        "# Simulated keys. An SA that Wireshark 4.0 cannot use is a comment, with its suite.\n");
    files_->packets.write(pcapHeader());
}

void Capture::addSa(const IpHeader& header, Spi spi, const Transform& transform) {
    if (!files_) {
        return;
    }
    const Algorithms& algorithms = transform.algorithms();
    const bool usable = algorithms.wiresharkCipher != nullptr;
    Bytes spiBytes;
    append(spiBytes, spi);
    std::string line = usable ? "\"IPv4\"" : "#\"IPv4\"";
    for (const std::string& field : {dotted(header.source), dotted(header.destination), hexadecimal(spiBytes),
                                     std::string(usable ? algorithms.wiresharkCipher : algorithms.suite),
                                     hexadecimal(transform.cipherKey()),
                                     std::string(usable ? algorithms.wiresharkHash : algorithms.suite),
                                     hexadecimal(transform.integrityKey())}) {
        line += ",\"" + field + "\"";
    }
    files_->table.write(line + "\n");
}

void Capture::addPacket(Time now, Time leavesAt, Bytes packet) {
    if (files_) {
        inProcess_.emplace(leavesAt, std::move(packet));
        writePacketsUntil(now);
    }
}

void Capture::writePacketsUntil(Time now) {
    constexpr std::int64_t perSecond = 1000000000;
    while (!inProcess_.empty() && inProcess_.begin()->first <= now) {
        const auto& [time, packet] = *inProcess_.begin();
        const std::int64_t nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(time).count();
        Bytes record;
        append(record, static_cast<std::uint32_t>(nanoseconds / perSecond));
        append(record, static_cast<std::uint32_t>(nanoseconds % perSecond));
        append(record, static_cast<std::uint32_t>(packet.size()));  // as kept
        append(record, static_cast<std::uint32_t>(packet.size()));  // as sent
        append(record, packet);
        files_.value().packets.write(record);
        inProcess_.erase(inProcess_.begin());
    }
}

void Capture::close(Time now) {
    if (files_) {
        writePacketsUntil(now);
        files_->packets.close();
        files_->table.close();
        files_.reset();
    }
}

}  // namespace rekeysim::core::wire
