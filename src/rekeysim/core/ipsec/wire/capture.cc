#include "rekeysim/core/ipsec/wire/capture.h"

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <string_view>
#include <system_error>

namespace rekeysim::core::wire {
namespace {

bool removeSuffix(std::string& text, std::string_view suffix) {
    const bool found = text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
    text.resize(text.size() - (found ? suffix.size() : 0));
    return found;
}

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
    if (scalarFile_.empty() || packets_.stream.is_open()) {
        return;
    }
    std::string stem = scalarFile_;
    const std::string partial = removeSuffix(stem, ".part") ? ".part" : "";
    removeSuffix(stem, ".sca");
    // Wireshark reads the table only under this name, so each run has a folder for it.
    table_.open(stem + ".keys/esp_sa" + partial);
    table_.write("# Simulated keys. An SA that Wireshark 4.0 cannot use is a comment, with its suite.\n");
    packets_.open(stem + ".pcap" + partial);
    packets_.write(pcapHeader());
}

void Capture::addSa(const IpHeader& header, Spi spi, const Transform& transform) {
    if (!table_.stream.is_open()) {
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
    table_.write(line + "\n");
}

void Capture::addPacket(Time now, Time leavesAt, Bytes packet) {
    if (packets_.stream.is_open()) {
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
        packets_.write(record);
        inProcess_.erase(inProcess_.begin());
    }
}

void Capture::close(Time now) {
    if (packets_.stream.is_open()) {
        writePacketsUntil(now);
        packets_.close();
        table_.close();
    }
}

void Capture::File::open(const std::string& name) {
    path = name;
    std::error_code showsWhenOpening;
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), showsWhenOpening);
    stream.open(path, std::ios::binary);
    check();
}

void Capture::File::write(const Bytes& bytes) {
    stream.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    check();
}

void Capture::File::write(const std::string& text) {
    stream << text;
    check();
}

void Capture::File::close() {
    stream.close();
    check();
}

void Capture::File::check() const {
    if (!stream) {
        throw std::system_error(errno, std::generic_category(), "Cannot write " + path);
    }
}

}  // namespace rekeysim::core::wire
