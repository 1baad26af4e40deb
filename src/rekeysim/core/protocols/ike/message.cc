#include "rekeysim/core/protocols/ike/message.h"

#include <algorithm>

namespace rekeysim::core::ike {
namespace {

constexpr std::size_t ikeHeaderBytes = 28;
constexpr std::size_t payloadHeaderBytes = 4;
/// The number of a fragment, and how many there are.
constexpr std::size_t numberingBytes = 4;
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

Bytes headerOf(const Message& message, std::uint8_t first, std::size_t restBytes) {
    const auto flags = static_cast<std::uint8_t>((message.fromInitiator ? initiatorFlag : 0) |
                                                 (message.isResponse ? responseFlag : 0));
    return joined({bytesOf(message.spiI),
                   bytesOf(message.spiR),
                   {first, ikeVersion, static_cast<std::uint8_t>(message.exchange), flags},
                   bytesOf(message.id),
                   bytesOf(static_cast<std::uint32_t>(ikeHeaderBytes + restBytes))});
}

/// A combined mode needs no padding (RFC 5282 section 3).
std::size_t cipherBlockBytes(const Suite& suite) {
    return suite.aead == Aead::none ? suite.alignmentBytes : 1;
}

/// A message with an Encrypted payload (section 3.14), or with `numbering` an Encrypted Fragment payload.
Bytes enveloped(const Message& message, const Protection& protection, std::uint8_t first,
                const Bytes& content, const Bytes& numbering = {}) {
    const Suite& suite = protection.suite;
    const std::size_t padding = cipherBlockBytes(suite) - 1 - (content.size() % cipherBlockBytes(suite));
    const Bytes body = joined(
        {numbering, Bytes(suite.ivBytes), content, Bytes(padding), {static_cast<std::uint8_t>(padding)}});
    const std::size_t length = payloadHeaderBytes + body.size() + suite.tagBytes;
    const PayloadType type = numbering.empty() ? PayloadType::encrypted : PayloadType::encryptedFragment;
    const Bytes wire = joined(
        {headerOf(message, static_cast<std::uint8_t>(type), length), {first, 0}, twoBytes(length), body});
    return joined({wire, ikeChecksum(protection, wire)});
}

}  // namespace

const char* messageName(Exchange exchange, bool isResponse) {
    switch (exchange) {
        case Exchange::init:
            return isResponse ? "IKE_SA_INIT response" : "IKE_SA_INIT request";
        case Exchange::auth:
            return isResponse ? "IKE_AUTH response" : "IKE_AUTH request";
        case Exchange::createChild:
            return isResponse ? "CREATE_CHILD_SA response" : "CREATE_CHILD_SA request";
        case Exchange::informational:
            return isResponse ? "INFORMATIONAL response" : "INFORMATIONAL request";
        case Exchange::intermediate:
            return isResponse ? "IKE_INTERMEDIATE response" : "IKE_INTERMEDIATE request";
        case Exchange::followUp:
            return isResponse ? "IKE_FOLLOWUP_KE response" : "IKE_FOLLOWUP_KE request";
    }
    return "IKE message";
}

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
    const Bytes content = chained(payloads);
    return protection != nullptr ? enveloped(*this, *protection, typeAt(payloads, 0), content)
                                 : joined({headerOf(*this, typeAt(payloads, 0), content.size()), content});
}

std::vector<Bytes> Message::encodeWithin(std::size_t mostBytes, const Protection& protection) const {
    if (Bytes whole = encode(&protection); whole.size() <= mostBytes) {
        return {std::move(whole)};
    }
    const Suite& suite = protection.suite;
    const std::size_t room =
        mostBytes - ikeHeaderBytes - payloadHeaderBytes - numberingBytes - suite.ivBytes - suite.tagBytes;
    // Each but the last is full: whole blocks, less the byte that gives the length of the padding.
    const std::size_t each = room - (room % cipherBlockBytes(suite)) - 1;
    const Bytes content = chained(payloads);
    const std::size_t total = (content.size() + each - 1) / each;
    std::vector<Bytes> fragments;
    fragments.reserve(total);
    for (std::size_t i = 0; i < total; ++i) {
        fragments.push_back(enveloped(*this, protection, i == 0 ? typeAt(payloads, 0) : 0,
                                      slice(content, i * each, each),
                                      joined({twoBytes(i + 1), twoBytes(total)})));
    }
    return fragments;
}

Bytes Message::intAuthOctets() const {
    const Bytes content = chained(payloads);
    const std::size_t length = payloadHeaderBytes + content.size();
    return joined({headerOf(*this, static_cast<std::uint8_t>(PayloadType::encrypted), length),
                   {typeAt(payloads, 0), 0},
                   twoBytes(length),
                   content});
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
    const auto piece = Piece::decode(wire, protection);
    return piece && piece->total == 1 ? piece->message() : std::nullopt;
}

std::optional<Piece> Piece::decode(const Bytes& wire, const Protection* protection) {
    const auto header = Message::decodeHeader(wire);
    if (!header) {
        return std::nullopt;
    }
    Piece piece{*header};
    piece.first = wire[16];
    std::size_t from = ikeHeaderBytes;
    std::size_t end = wire.size();
    if (protection != nullptr) {
        from += payloadHeaderBytes;
        if (piece.first == static_cast<std::uint8_t>(PayloadType::encryptedFragment)) {
            piece.number = numberAt<std::uint16_t>(wire, from);
            piece.total = numberAt<std::uint16_t>(wire, from + 2);
            from += numberingBytes;
        }
        from += protection->suite.ivBytes;
        if (end <= from + protection->suite.tagBytes || piece.number == 0 || piece.number > piece.total) {
            return std::nullopt;
        }
        end -= protection->suite.tagBytes;
        const std::size_t trailer = wire[end - 1] + 1U;
        if (slice(wire, end) != ikeChecksum(*protection, slice(wire, 0, end)) || trailer > end - from) {
            return std::nullopt;
        }
        end -= trailer;
        piece.first = wire[ikeHeaderBytes];
    }
    piece.content = slice(wire, from, end - from);
    return piece;
}

std::optional<Message> Piece::message() const {
    auto payloads = unchained(first, content);
    if (!payloads) {
        return std::nullopt;
    }
    Message whole = header;
    whole.payloads = std::move(*payloads);
    return whole;
}

}  // namespace rekeysim::core::ike
