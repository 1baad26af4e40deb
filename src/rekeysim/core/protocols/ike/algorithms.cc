#include "rekeysim/core/protocols/ike/algorithms.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>

namespace rekeysim::core::ike {
namespace {

constexpr std::array<Algorithm, 3> ikePrfs{{{"sha256", 5, 32}, {"sha384", 6, 48}, {"sha512", 7, 64}}};

// RFC 3526, RFC 5903 (both coordinates) and RFC 8031.
constexpr std::array<Algorithm, 8> dhGroups{{{"ecp256", 19, 64},
                                             {"ecp384", 20, 96},
                                             {"ecp521", 21, 132},
                                             {"modp2048", 14, 256},
                                             {"modp3072", 15, 384},
                                             {"modp4096", 16, 512},
                                             {"curve25519", 31, 32},
                                             {"curve448", 32, 56}}};

// FIPS 203, table 3.
constexpr std::array<Kem, 3> mlKems{
    {{"mlkem512", 35, 800, 768}, {"mlkem768", 36, 1184, 1088}, {"mlkem1024", 37, 1568, 1568}}};

/// RFC 7427 puts a length byte and an AlgorithmIdentifier before a signature, which for ML-DSA has 13 bytes.
constexpr std::size_t mlDsaPrefixBytes = 14;

// RFC 7296 section 3.8, RFC 4754, and table 2 of FIPS 204.
constexpr std::array<Algorithm, 10> authMethods{{{"psk", 2, 0},
                                                 {"rsa2048", 1, 256},
                                                 {"rsa3072", 1, 384},
                                                 {"rsa4096", 1, 512},
                                                 {"ecdsa256", 9, 64},
                                                 {"ecdsa384", 10, 96},
                                                 {"ecdsa521", 11, 132},
                                                 {"mldsa44", 14, mlDsaPrefixBytes + 2420},
                                                 {"mldsa65", 14, mlDsaPrefixBytes + 3309},
                                                 {"mldsa87", 14, mlDsaPrefixBytes + 4627}}};

constexpr std::uint8_t ikeProtocolId = 1;

enum class TransformType : std::uint8_t {
    cipher = 1,
    prf,
    integrity,
    group,
    sequenceNumbers,
    firstAdditional
};

template <std::size_t Count>
Algorithm algorithmParameter(const ProtocolContext& context, const char* name,
                             const std::array<Algorithm, Count>& known) {
    const std::string text = context.parameters.text(name);
    for (const Algorithm& algorithm : known) {
        if (algorithm.name == text) {
            return algorithm;
        }
    }
    context.parameters.reject(name, "there is no \"" + text + "\". Use one that the NED file lists.");
    throw std::logic_error("Parameters::reject returned");
}

std::vector<Kem> kemsParameter(const Parameters& parameters) {
    constexpr const char* parameter = "additionalKeyExchanges";
    std::string text = parameters.text(parameter);
    std::replace(text.begin(), text.end(), ',', ' ');
    std::istringstream names(text);
    std::vector<Kem> kems;
    for (std::string name; names >> name;) {
        const auto named = [&](const Kem& kem) { return kem.name == name; };
        if (std::none_of(mlKems.begin(), mlKems.end(), named)) {
            parameters.reject(
                parameter,
                "there is no \"" + name + "\". List mlkem512, mlkem768 or mlkem1024, with spaces between.");
        }
        if (std::any_of(kems.begin(), kems.end(), named)) {
            parameters.reject(parameter, "RFC 9370 allows no method twice. Name " + name + " once.");
        }
        std::copy_if(mlKems.begin(), mlKems.end(), std::back_inserter(kems), named);
    }
    return kems;
}

std::uint8_t protocolIdOf(const Suite& suite) { return suite.protocol == IpProtocol::ah ? 2 : 3; }

/// RFC 4868: the key is twice as long as the checksum.
std::size_t hmacKeyBytes(const Suite& suite) { return suite.aead == Aead::none ? 2 * suite.tagBytes : 0; }

/// Section 3.3.2, as one that others follow.
Bytes transformOf(TransformType type, std::size_t id, std::size_t keyBits = 0) {
    const Bytes attribute = keyBits > 0 ? joined({{0x80, 14}, twoBytes(keyBits)}) : Bytes();
    return joined({{3, 0},
                   twoBytes(8 + attribute.size()),
                   {static_cast<std::uint8_t>(type), 0},
                   twoBytes(id),
                   attribute});
}

std::vector<Bytes> transformsOf(const Suite& suite) {
    const std::size_t cipherBytes = suite.keyBytes - hmacKeyBytes(suite);
    switch (suite.aead) {
        case Aead::gcm:
            return {transformOf(TransformType::cipher, 20, 8 * (cipherBytes - 4))};
        case Aead::ccm:
            return {transformOf(TransformType::cipher, 15, 8 * (cipherBytes - 3))};
        case Aead::chachaPoly:
            return {transformOf(TransformType::cipher, 28)};
        case Aead::none:
            break;
    }
    // HMAC-SHA-256, -384 and -512 are 12 to 14.
    const Bytes integrity = transformOf(TransformType::integrity, 10 + (suite.tagBytes / 8));
    if (suite.protocol == IpProtocol::ah) {
        return {integrity};
    }
    return {transformOf(TransformType::cipher, cipherBytes > 0 ? 12 : 11, 8 * cipherBytes), integrity};
}

/// RFC 9370 section 2.2.1: each additional key exchange has a transform type of its own.
void addKeyExchanges(std::vector<Bytes>& transforms, const Algorithms& algorithms) {
    transforms.push_back(transformOf(TransformType::group, algorithms.group.id));
    auto type = static_cast<std::uint8_t>(TransformType::firstAdditional);
    for (const Kem& kem : algorithms.kems) {
        transforms.push_back(transformOf(static_cast<TransformType>(type++), kem.id));
    }
}

/// Section 3.3.1.
Payload proposalOf(std::uint8_t protocol, const Bytes& spi, std::vector<Bytes> transforms) {
    transforms.back()[0] = 0;
    Bytes rest{1, protocol, static_cast<std::uint8_t>(spi.size()),
               static_cast<std::uint8_t>(transforms.size())};
    rest = joined({rest, spi});
    for (const Bytes& transform : transforms) {
        rest.insert(rest.end(), transform.begin(), transform.end());
    }
    return {PayloadType::proposal, joined({{0, 0}, twoBytes(4 + rest.size()), rest})};
}

}  // namespace

Algorithms::Algorithms()
    : ikeSuite(findSuite("aes256gcm16")),
      dataSuite(findSuite("aes256ccm12")),
      group(dhGroups[0]),
      authentication(authMethods[0]) {}

Algorithms::Algorithms(const ProtocolContext& context)
    : ikeSuite(&suiteParameter(context.parameters, "ikeSuite")),
      dataSuite(&suiteParameter(context.parameters, "dataSuite")),
      group(algorithmParameter(context, "dhGroup", dhGroups)),
      kems(kemsParameter(context.parameters)),
      authentication(algorithmParameter(context, "authMethod", authMethods)),
      transportMode(context.parameters.text("mode") == "transport") {
    if (ikeSuite->ivBytes == 0) {
        context.parameters.reject("ikeSuite", "IKE needs a cipher. Use a suite that the NED file lists.");
    }
    const std::size_t bytes = algorithmParameter(context, "prf", ikePrfs).bytes;
    prf = bytes == 32 ? Prf::sha256 : (bytes == 48 ? Prf::sha384 : Prf::sha512);
}

std::size_t Algorithms::integrityKeyBytes() const { return hmacKeyBytes(*ikeSuite); }

Payload Algorithms::ikeProposal(const Bytes& spi) const {
    std::vector<Bytes> transforms = transformsOf(*ikeSuite);
    for (const Algorithm& known : ikePrfs) {
        if (known.bytes == prfBytes(prf)) {
            transforms.push_back(transformOf(TransformType::prf, known.id));
        }
    }
    addKeyExchanges(transforms, *this);
    return proposalOf(ikeProtocolId, spi, transforms);
}

Payloads Algorithms::childOffer(Spi spi, bool namesGroup) const {
    std::vector<Bytes> transforms = transformsOf(*dataSuite);
    if (namesGroup) {
        addKeyExchanges(transforms, *this);
    }
    transforms.push_back(transformOf(TransformType::sequenceNumbers, 0));
    // Section 3.13: one IPv4 selector. It covers everything, as the parameter `traffic` does the choosing.
    const Bytes selectors =
        joined({{1, 0, 0, 0, 7, 0, 0, 16, 0, 0, 0xff, 0xff}, Bytes(4, 0), Bytes(4, 0xff)});
    Payloads offer{proposalOf(protocolIdOf(*dataSuite), bytesOf(spi), transforms),
                   {PayloadType::initiatorTraffic, selectors},
                   {PayloadType::responderTraffic, selectors}};
    if (transportMode) {
        offer.push_back(notification(Notify::useTransportMode));
    }
    return offer;
}

Payload Algorithms::keyExchange(std::uint8_t method, const Bytes& data) {
    return {PayloadType::keyExchange, joined({{0, method, 0, 0}, data})};
}

Bytes Algorithms::sharedSecret(const Bytes& exchangeI, const Bytes& exchangeR) const {
    return core::prf(prf, exchangeI, exchangeR);
}

Payload Algorithms::rekeyNotice(Spi spi) const {
    Payload notice = notification(Notify::rekeySa, bytesOf(spi));
    notice.body[0] = protocolIdOf(*dataSuite);
    notice.body[1] = sizeof spi;
    return notice;
}

Payload Algorithms::childDeletion(const std::vector<Spi>& spis) const {
    Bytes body = joined({{protocolIdOf(*dataSuite), sizeof(Spi)}, twoBytes(spis.size())});
    for (const Spi spi : spis) {
        body = joined({body, bytesOf(spi)});
    }
    return {PayloadType::deletion, body};
}

Payload Algorithms::ikeDeletion() { return {PayloadType::deletion, {ikeProtocolId, 0, 0, 0}}; }

bool proposesIkeSa(const Message& message) {
    return numberAt<std::uint8_t>(message.body(PayloadType::proposal), 5) == ikeProtocolId;
}

bool deletesIkeSa(const Message& message) {
    return numberAt<std::uint8_t>(message.body(PayloadType::deletion), 0) == ikeProtocolId;
}

std::vector<Spi> deletedChildren(const Message& message) {
    const Bytes body = message.body(PayloadType::deletion);
    std::vector<Spi> spis;
    for (std::size_t at = 4; at < body.size(); at += sizeof(Spi)) {
        spis.push_back(numberAt<Spi>(body, at));
    }
    return spis;
}

}  // namespace rekeysim::core::ike
