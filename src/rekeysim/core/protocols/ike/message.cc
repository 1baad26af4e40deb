#include "rekeysim/core/protocols/ike/message.h"

#include <algorithm>

namespace rekeysim::core::ike {
namespace {

constexpr std::size_t ikeHeaderBytes = 28;
constexpr std::size_t payloadHeaderBytes = 4;
constexpr std::uint8_t ikeVersion = 0x20;
constexpr std::uint8_t initiatorFlag = 0x08;
constexpr std::uint8_t responseFlag = 0x20;

std::uint8_t typeAt(const Payloads& payloads, std::size_t index) {
    return index < payloads.size() ? static_cast<std::uint8_t>(payloads[index].type) : 0;
}

Bytes chained(const Payloads& payloads) {
    Bytes chain;
    for (std::size_t i = 0; i < payloads.size(); ++i) {
        const Bytes& body = payloads[i].body;
        const Bytes one =
            joined({{typeAt(payloads, i + 1), 0}, twoBytes(payloadHeaderBytes + body.size()), body});
        chain.insert(chain.end(), one.begin(), one.end());
    }
    return chain;
}

std::optional<Payloads> unchained(std::uint8_t type, const Bytes& chain) {
    Payloads payloads;
    std::size_t at = 0;
    while (type != 0) {
        const std::size_t length = numberAt<std::uint16_t>(chain, at + 2);
        if (length < payloadHeaderBytes || at + length > chain.size()) {
            return std::nullopt;
        }
        payloads.push_back({static_cast<PayloadType>(type),
                            slice(chain, at + payloadHeaderBytes, length - payloadHeaderBytes)});
        type = chain[at];
        at += length;
    }
    return at == chain.size() ? std::optional(payloads) : std::nullopt;
}

Bytes ikeChecksum(const Protection& protection, const Bytes& covered) {
    return slice(prf(protection.prf, protection.key, covered), 0, protection.suite.tagBytes);
}

}  // namespace

Payload notification(Notify type, const Bytes& data) {
    return {PayloadType::notify, joined({{0, 0}, bytesOf(static_cast<std::uint16_t>(type)), data})};
}

Bytes Message::body(PayloadType type) const {
    for (const Payload& payload : payloads) {
        if (payload.type == type) {
            return payload.body;
        }
    }
    return {};
}

std::optional<Bytes> Message::notice(Notify type) const {
    for (const Payload& payload : payloads) {
        if (payload.type == PayloadType::notify &&
            numberAt<std::uint16_t>(payload.body, 2) == static_cast<std::uint16_t>(type)) {
            return slice(payload.body, 4);
        }
    }
    return std::nullopt;
}

Bytes Message::encode(const Protection* protection) const {
    Bytes content = chained(payloads);
    std::uint8_t first = typeAt(payloads, 0);
    std::size_t tagBytes = 0;
    if (protection != nullptr) {
        // Section 3.14. A combined mode needs no padding (RFC 5282 section 3).
        const Suite& suite = protection->suite;
        const std::size_t block = suite.aead == Aead::none ? suite.alignmentBytes : 1;
        const std::size_t padding = block - 1 - (content.size() % block);
        tagBytes = suite.tagBytes;
        content =
            joined({Bytes(suite.ivBytes), content, Bytes(padding), {static_cast<std::uint8_t>(padding)}});
        content = joined({{first, 0}, twoBytes(payloadHeaderBytes + content.size() + tagBytes), content});
        first = static_cast<std::uint8_t>(PayloadType::encrypted);
    }
    const auto flags =
        static_cast<std::uint8_t>((fromInitiator ? initiatorFlag : 0) | (isResponse ? responseFlag : 0));
    Bytes wire = joined({bytesOf(spiI),
                         bytesOf(spiR),
                         {first, ikeVersion, static_cast<std::uint8_t>(exchange), flags},
                         bytesOf(id),
                         bytesOf(static_cast<std::uint32_t>(ikeHeaderBytes + content.size() + tagBytes)),
                         content});
    return protection != nullptr ? joined({wire, ikeChecksum(*protection, wire)}) : wire;
}

std::optional<Message> Message::decodeHeader(const Bytes& wire) {
    if (wire.size() < ikeHeaderBytes || wire[17] != ikeVersion ||
        numberAt<std::uint32_t>(wire, 24) != wire.size()) {
        return std::nullopt;
    }
    return Message{numberAt<IkeSpi>(wire, 0),
                   numberAt<IkeSpi>(wire, 8),
                   static_cast<Exchange>(wire[18]),
                   (wire[19] & initiatorFlag) != 0,
                   (wire[19] & responseFlag) != 0,
                   numberAt<std::uint32_t>(wire, 20),
                   {}};
}

std::optional<Message> Message::decode(const Bytes& wire, const Protection* protection) {
    auto message = decodeHeader(wire);
    if (!message) {
        return std::nullopt;
    }
    std::uint8_t first = wire[16];
    std::size_t from = ikeHeaderBytes;
    std::size_t end = wire.size();
    if (protection != nullptr) {
        from += payloadHeaderBytes + protection->suite.ivBytes;
        if (end <= from + protection->suite.tagBytes) {
            return std::nullopt;
        }
        end -= protection->suite.tagBytes;
        const std::size_t trailer = wire[end - 1] + 1U;
        if (slice(wire, end) != ikeChecksum(*protection, slice(wire, 0, end)) || trailer > end - from) {
            return std::nullopt;
        }
        end -= trailer;
        first = wire[ikeHeaderBytes];
    }
    auto payloads = unchained(first, slice(wire, from, end - from));
    if (!payloads) {
        return std::nullopt;
    }
    message->payloads = std::move(*payloads);
    return message;
}

}  // namespace rekeysim::core::ike
