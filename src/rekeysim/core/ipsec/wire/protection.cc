#include "rekeysim/core/ipsec/wire/protection.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace rekeysim::core::wire {
namespace {

constexpr int espHeaderBytes = 8;
constexpr int espTrailerBytes = 2;
constexpr int ahTagOffset = ipv4HeaderBytes + 12;

Bytes sealEsp(const Transform& transform, const IpHeader& header, Spi spi, std::uint32_t sequence,
              const Plaintext& plaintext) {
    // RFC 4303 section 2.4: the padding counts up from 1.
    Bytes padded = plaintext.bytes;
    std::uint8_t padding = 0;
    while ((padded.size() + espTrailerBytes) % transform.suite().alignmentBytes != 0) {
        padded.push_back(++padding);
    }
    padded.push_back(padding);
    padded.push_back(static_cast<std::uint8_t>(plaintext.nextHeader));

    Bytes esp;
    append(esp, spi);
    append(esp, sequence);
    const Bytes iv = transform.iv(sequence);
    const Bytes sealed = transform.encrypt(esp, iv, padded);
    append(esp, iv);
    append(esp, sealed);
    return ipPacket(header, esp);
}

std::optional<Plaintext> unsealEsp(const Transform& transform, const Bytes& packet) {
    const auto esp = packet.begin() + ipv4HeaderBytes;
    const auto iv = esp + espHeaderBytes;
    const auto sealed = iv + transform.suite().ivBytes;
    auto padded = transform.decrypt({esp, iv}, {iv, sealed}, {sealed, packet.end()});
    if (!padded) {
        return std::nullopt;
    }
    const auto nextHeader = static_cast<IpProtocol>(padded->back());
    const std::size_t padding = (*padded)[padded->size() - espTrailerBytes];
    if (padding + espTrailerBytes > padded->size()) {
        return std::nullopt;
    }
    const std::size_t length = padded->size() - espTrailerBytes - padding;
    for (std::size_t i = 0; i < padding; ++i) {
        if ((*padded)[length + i] != i + 1) {
            return std::nullopt;
        }
    }
    padded->resize(length);
    return Plaintext{nextHeader, std::move(*padded)};
}

// RFC 4302 section 3.3.3.1: the check takes its own field, and those that routers may change, as zero.
Bytes ahTag(const Transform& transform, Bytes packet) {
    for (const int changeable : {1, 6, 7, 8, 10, 11}) {
        packet[changeable] = 0;
    }
    std::fill_n(&packet[ahTagOffset], transform.suite().tagBytes, 0);
    return transform.mac(packet);
}

/// With zeros for the check value.
Bytes ahOf(Spi spi, std::uint32_t sequence, std::size_t headerBytes, const Plaintext& plaintext) {
    // RFC 4302 section 2.2: the length is in words, less two.
    Bytes ah{static_cast<std::uint8_t>(plaintext.nextHeader),
             static_cast<std::uint8_t>((headerBytes / 4) - 2), 0, 0};
    append(ah, spi);
    append(ah, sequence);
    ah.resize(headerBytes);
    append(ah, plaintext.bytes);
    return ah;
}

Bytes sealAh(const Transform& transform, const IpHeader& header, Spi spi, std::uint32_t sequence,
             const Plaintext& plaintext) {
    const Bytes ah = ahOf(spi, sequence, transform.suite().protectedBytes(0), plaintext);
    Bytes packet = ipPacket(header, ah);
    const Bytes tag = ahTag(transform, packet);
    std::copy(tag.begin(), tag.end(), &packet[ahTagOffset]);
    return packet;
}

std::optional<Plaintext> unsealAh(const Transform& transform, const Bytes& packet) {
    const auto tag = packet.begin() + ahTagOffset;
    const auto payload = tag + transform.suite().tagBytes;
    if (Bytes(tag, payload) != ahTag(transform, packet)) {
        return std::nullopt;
    }
    return Plaintext{static_cast<IpProtocol>(packet[ipv4HeaderBytes]), {payload, packet.end()}};
}

}  // namespace

Bytes seal(const Transform& transform, IpHeader header, Spi spi, std::uint32_t sequence,
           const Plaintext& plaintext) {
    header.protocol = transform.suite().protocol;
    return (header.protocol == IpProtocol::ah ? sealAh : sealEsp)(transform, header, spi, sequence,
                                                                  plaintext);
}

Bytes outline(IpProtocol protocol, Spi spi, std::uint32_t sequence, std::size_t length,
              const Plaintext& plaintext) {
    if (protocol == IpProtocol::ah) {
        return ahOf(spi, sequence, length - plaintext.bytes.size(), plaintext);
    }
    Bytes esp;
    append(esp, spi);
    append(esp, sequence);
    esp.resize(length, filler);
    return esp;
}

std::optional<Plaintext> unseal(const Transform& transform, const Bytes& packet) {
    const Suite& suite = transform.suite();
    if (static_cast<int>(packet.size()) < ipv4HeaderBytes + suite.protectedBytes(0)) {
        return std::nullopt;
    }
    return (suite.protocol == IpProtocol::ah ? unsealAh : unsealEsp)(transform, packet);
}

}  // namespace rekeysim::core::wire
