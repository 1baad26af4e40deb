#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/ipsec/suite.h"
#include "rekeysim/core/protocols/ike/derivation.h"

namespace rekeysim::core::ike {

using IkeSpi = std::uint64_t;

enum class Exchange : std::uint8_t {
    init = 34,
    auth = 35,
    createChild = 36,
    informational = 37,
    intermediate = 43,
    followUp = 44,
};

/// Such as "IKE_AUTH request".
const char* messageName(Exchange exchange, bool isResponse);

enum class PayloadType : std::uint8_t {
    none = 0,
    proposal = 33,
    keyExchange = 34,
    initiatorId = 35,
    responderId = 36,
    certificate = 37,
    certificateRequest = 38,
    auth = 39,
    nonce = 40,
    notify = 41,
    deletion = 42,
    initiatorTraffic = 44,
    responderTraffic = 45,
    encrypted = 46,
    encryptedFragment = 53,
};

enum class Notify : std::uint16_t {
    noProposalChosen = 14,
    authenticationFailed = 24,
    temporaryFailure = 43,
    childSaNotFound = 44,
    stateNotFound = 47,
    initialContact = 16384,
    natDetectionSource = 16388,
    natDetectionDestination = 16389,
    useTransportMode = 16391,
    rekeySa = 16393,
    multipleAuthSupported = 16404,
    redirectSupported = 16406,
    eapOnlyAuthentication = 16417,
    childlessSupported = 16418,
    messageIdSyncSupported = 16420,
    fragmentationSupported = 16430,
    signatureHashAlgorithms = 16431,
    usePpk = 16435,
    ppkIdentity = 16436,
    noPpkAuth = 16437,
    intermediateSupported = 16438,
    additionalKeyExchange = 16441,
    ppkIdentityKey = 16446,
};

struct Payload {
    PayloadType type;
    /// What follows the generic payload header.
    Bytes body;
};

using Payloads = std::vector<Payload>;

/// What protects the messages of one direction. The Encrypted payload has its true layout and length, but
/// its content stays readable, and the PRF under `key` stands in for the suite's checksum.
struct Protection {
    const Suite& suite;
    Prf prf;
    Bytes key;
};

/// A message in the format of RFC 7296 section 3.
struct Message {
    IkeSpi spiI = 0;
    IkeSpi spiR = 0;
    Exchange exchange = Exchange::init;
    bool fromInitiator = false;
    bool isResponse = false;
    std::uint32_t id = 0;
    Payloads payloads;

    /// The body of the first payload of a type, or no bytes.
    Bytes body(PayloadType type) const;
    /// What follows the type in a notification: its SPI, if it has one, and its data.
    std::optional<Bytes> notice(Notify type) const;

    /// IKE_SA_INIT has no protection, and every other exchange has.
    Bytes encode(const Protection* protection = nullptr) const;
    /// As one message if that has at most `mostBytes`, or else as fragments that have (RFC 7383 section 2.5).
    std::vector<Bytes> encodeWithin(std::size_t mostBytes, const Protection& protection) const;
    /// The message with an Encrypted payload that has only its header and the inner payloads, whether or not
    /// it travels in fragments (RFC 9242 section 3.3.2).
    Bytes intAuthOctets() const;
    /// Reads all but the payloads. Gives nothing for what is no IKEv2 message.
    static std::optional<Message> decodeHeader(const Bytes& wire);
    /// Gives nothing for a message that is malformed, is a fragment or fails its checksum.
    static std::optional<Message> decode(const Bytes& wire, const Protection* protection = nullptr);
};

/// What one datagram holds: a message, or a fragment of one.
struct Piece {
    /// Gives nothing for what is malformed or fails its checksum.
    static std::optional<Piece> decode(const Bytes& wire, const Protection* protection);
    /// Reads `content` as the whole chain of payloads.
    std::optional<Message> message() const;

    Message header;
    /// From 1 to `total`.
    std::size_t number = 1;
    std::size_t total = 1;
    /// The type of the first payload, which only the first fragment has.
    std::uint8_t first = 0;
    Bytes content{};
};

/// RFC 3948 section 2.2: on a port that ESP shares, four zeros precede each IKE message.
constexpr std::size_t nonEspMarkerBytes = 4;
inline Bytes withMarker(const Bytes& wire) { return joined({Bytes(nonEspMarkerBytes), wire}); }
inline Bytes withoutMarker(const Bytes& datagram) {
    return slice(datagram, numberAt<std::uint32_t>(datagram, 0) == 0 ? nonEspMarkerBytes : 0);
}

Payload notification(Notify type, const Bytes& data = {});

/// A PPK_ID of the type PPK_ID_OPAQUE (RFC 8784 section 5.1), and the identifier in one.
inline Bytes ppkId(const Bytes& keyId) { return joined({{1}, keyId}); }
inline Bytes keyIdIn(const Bytes& ppkId) { return slice(ppkId, 1); }

}  // namespace rekeysim::core::ike
