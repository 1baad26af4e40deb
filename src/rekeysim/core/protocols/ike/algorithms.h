#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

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
    Payload keyExchange(const Bytes& publicValue) const;
    /// Stands in for g^ir: a hash of the two KE payloads.
    Bytes sharedSecret(const Bytes& exchangeI, const Bytes& exchangeR) const;

    Payload rekeyNotice(Spi spi) const;
    Payload childDeletion(const std::vector<Spi>& spis) const;
    static Payload ikeDeletion();

    const Suite* ikeSuite;
    const Suite* dataSuite;
    Prf prf = Prf::sha256;
    Algorithm group;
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
