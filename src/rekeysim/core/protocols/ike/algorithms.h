#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "rekeysim/core/ipsec/sa_database.h"
#include "rekeysim/core/protocols/ike/message.h"
#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::ike {

/// A PRF, a Diffie-Hellman group or a way to authenticate.
struct Algorithm {
    std::string_view name;
    /// IANA's number.
    std::uint8_t id;
    /// The length of a public value or a signature.
    std::size_t bytes;
};

/// A key encapsulation mechanism, as an additional key exchange.
struct Kem {
    std::string_view name;
    std::uint8_t id;
    /// What the initiator of the exchange sends, and what the responder does.
    std::size_t keyBytes;
    std::size_t ciphertextBytes;
};

/// What both peers have been set to use, and the payloads that name it. Each offers one proposal.
struct Algorithms {
    static constexpr std::size_t nonceBytes = 32;

    /// The defaults of Ikev2.ned.
    Algorithms();
    explicit Algorithms(const ProtocolContext& context);

    bool signs() const { return authentication.bytes > 0; }
    /// The length of SK_ai and SK_ar. The rest of the suite's key is SK_ei or SK_er.
    std::size_t integrityKeyBytes() const;

    /// `spi` is empty in IKE_SA_INIT.
    Payload ikeProposal(const Bytes& spi) const;
    /// The proposal with the mode and the traffic selectors. A child SA of IKE_AUTH names no group.
    Payloads childOffer(Spi spi, bool namesGroup) const;
    Payload keyExchange(const Bytes& publicValue) const { return keyExchange(group.id, publicValue); }
    static Payload keyExchange(std::uint8_t method, const Bytes& data);
    /// Stands in for g^ir: a hash of the two KE payloads.
    Bytes sharedSecret(const Bytes& exchangeI, const Bytes& exchangeR) const;
    /// The same for ML-KEM, whose secret has 32 bytes.
    Bytes kemSecret(const Bytes& exchangeI, const Bytes& exchangeR) const {
        return slice(sharedSecret(exchangeI, exchangeR), 0, 32);
    }

    Payload rekeyNotice(Spi spi) const;
    Payload childDeletion(const std::vector<Spi>& spis) const;
    static Payload ikeDeletion();

    const Suite* ikeSuite;
    const Suite* dataSuite;
    Prf prf = Prf::sha256;
    Algorithm group;
    std::vector<Kem> kems;
    Algorithm authentication;
    bool transportMode = true;
};

/// Whether a message's proposal, or its Delete payload, is for an IKE SA.
bool proposesIkeSa(const Message& message);
bool deletesIkeSa(const Message& message);
std::vector<Spi> deletedChildren(const Message& message);

template <typename Unsigned>
Unsigned proposedSpi(const Message& message) {
    return numberAt<Unsigned>(message.body(PayloadType::proposal), 8);
}

}  // namespace rekeysim::core::ike
