#include "rekeysim/core/ipsec/wire/transform.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <string>

#include "rekeysim/core/ipsec/wire/ip_packet.h"

namespace rekeysim::core::wire {
namespace {

constexpr const char* wiresharkGcm = "AES-GCM with 16 octet ICV [RFC4106]";
constexpr const char* wiresharkCbc = "AES-CBC [RFC3602]";
constexpr const char* wiresharkSha256 = "HMAC-SHA-256-128 [RFC4868]";

constexpr std::array<Algorithms, 13> algorithmTable{{
    {"aes128gcm16", "AES-128-GCM", nullptr, wiresharkGcm, "NULL"},
    {"aes256gcm16", "AES-256-GCM", nullptr, wiresharkGcm, "NULL"},
    {"chacha20poly1305", "ChaCha20-Poly1305", nullptr, nullptr, nullptr},
    {"aes128ccm12", "id-aes128-CCM", nullptr, nullptr, nullptr},
    {"aes256ccm12", "id-aes256-CCM", nullptr, nullptr, nullptr},
    {"aes128cbc-sha256", "AES-128-CBC", "SHA256", wiresharkCbc, wiresharkSha256},
    {"aes256cbc-sha256", "AES-256-CBC", "SHA256", wiresharkCbc, wiresharkSha256},
    {"aes256cbc-sha384", "AES-256-CBC", "SHA384", wiresharkCbc, "HMAC-SHA-384-192 [RFC4868]"},
    {"aes256cbc-sha512", "AES-256-CBC", "SHA512", wiresharkCbc, "HMAC-SHA-512-256 [RFC4868]"},
    {"null-sha256", nullptr, "SHA256", "NULL", wiresharkSha256},
    {"ah-sha256", nullptr, "SHA256", nullptr, nullptr},
    {"ah-sha384", nullptr, "SHA384", nullptr, nullptr},
    {"ah-sha512", nullptr, "SHA512", nullptr, nullptr},
}};

const Algorithms& algorithmsOf(const Suite& suite) {
    for (const Algorithms& algorithms : algorithmTable) {
        if (algorithms.suite == suite.name) {
            return algorithms;
        }
    }
    throw std::logic_error("The suite " + std::string(suite.name) + " has no real algorithms");
}

void requireOpenSsl(bool succeeded, const Algorithms& algorithms) {
    if (!succeeded) {
        throw std::runtime_error("This OpenSSL cannot run " + std::string(algorithms.suite) +
                                 ". Choose another suite, or turn realCrypto and capture off.");
    }
}

using CipherContext = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;

CipherContext cipherContext(const Algorithms& algorithms, bool encrypts) {
    CipherContext context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    const EVP_CIPHER* cipher = EVP_get_cipherbyname(algorithms.cipher);
    requireOpenSsl(
        context && cipher != nullptr &&
            EVP_CipherInit_ex(context.get(), cipher, nullptr, nullptr, nullptr, encrypts ? 1 : 0) == 1,
        algorithms);
    return context;
}

int lengthOf(const Bytes& bytes) { return static_cast<int>(bytes.size()); }

}  // namespace

Transform::Transform(const Suite& suite, const Key& key) : suite_(suite), algorithms_(algorithmsOf(suite)) {
    if (key.size != suite.keyBytes) {
        throw std::logic_error("The key does not have the length that " + std::string(suite.name) + " needs");
    }
    // RFC 4868: the integrity key is as long as the hash, and the tag is half of it.
    const int integrityBytes = algorithms_.hash == nullptr ? 0 : 2 * suite.tagBytes;
    const std::uint8_t* end = key.bytes.data() + key.size;
    cipherKey_.assign(key.bytes.data(), end - integrityBytes);
    integrityKey_.assign(end - integrityBytes, end);
}

Bytes Transform::iv(std::uint32_t sequence) const {
    if (suite_.ivBytes == 0) {
        return {};
    }
    const Bytes zeros(suite_.ivBytes);
    Bytes counter(zeros.size() - sizeof sequence);
    append(counter, sequence);
    // A combined mode needs an IV that never repeats. CBC needs one that cannot be foreseen, as the
    // enciphered counter is.
    return algorithms_.hash == nullptr ? counter : blockCipher(Direction::encrypt, zeros, counter);
}

Bytes Transform::encrypt(const Bytes& header, const Bytes& iv, const Bytes& plaintext) const {
    Bytes tag(suite_.tagBytes);
    std::optional<Bytes> sealed;
    if (algorithms_.hash == nullptr) {
        sealed = combinedMode(Direction::encrypt, header, iv, plaintext, tag);
    } else {
        sealed = blockCipher(Direction::encrypt, iv, plaintext);
        tag = macOf(header, iv, *sealed);
    }
    requireOpenSsl(sealed.has_value(), algorithms_);
    Bytes result = sealed.value_or(Bytes());
    append(result, tag);
    return result;
}

std::optional<Bytes> Transform::decrypt(const Bytes& header, const Bytes& iv, Bytes sealed) const {
    const int textBytes = lengthOf(sealed) - suite_.tagBytes;
    if (textBytes <= 0 || textBytes % suite_.alignmentBytes != 0) {
        return std::nullopt;
    }
    Bytes tag(sealed.begin() + textBytes, sealed.end());
    sealed.resize(textBytes);
    if (algorithms_.hash == nullptr) {
        return combinedMode(Direction::decrypt, header, iv, sealed, tag);
    }
    if (tag != macOf(header, iv, sealed)) {
        return std::nullopt;
    }
    return blockCipher(Direction::decrypt, iv, sealed);
}

Bytes Transform::mac(const Bytes& message) const {
    Bytes tag(EVP_MAX_MD_SIZE);
    const EVP_MD* hash = EVP_get_digestbyname(algorithms_.hash);
    requireOpenSsl(hash != nullptr && HMAC(hash, integrityKey_.data(), lengthOf(integrityKey_),
                                           message.data(), message.size(), tag.data(), nullptr) != nullptr,
                   algorithms_);
    tag.resize(suite_.tagBytes);
    return tag;
}

Bytes Transform::macOf(Bytes header, const Bytes& iv, const Bytes& ciphertext) const {
    append(header, iv);
    append(header, ciphertext);
    return mac(header);
}

Bytes Transform::blockCipher(Direction direction, const Bytes& iv, const Bytes& input) const {
    if (algorithms_.cipher == nullptr) {
        return input;
    }
    const CipherContext context = cipherContext(algorithms_, direction == Direction::encrypt);
    Bytes output(input.size() + EVP_MAX_BLOCK_LENGTH);
    int written = 0;
    requireOpenSsl(
        EVP_CipherInit_ex(context.get(), nullptr, nullptr, cipherKey_.data(), iv.data(), -1) == 1 &&
            EVP_CIPHER_CTX_set_padding(context.get(), 0) == 1 &&
            EVP_CipherUpdate(context.get(), output.data(), &written, input.data(), lengthOf(input)) == 1 &&
            written == lengthOf(input),
        algorithms_);
    output.resize(input.size());
    return output;
}

std::optional<Bytes> Transform::combinedMode(Direction direction, const Bytes& header, const Bytes& iv,
                                             const Bytes& input, Bytes& tag) const {
    const bool encrypts = direction == Direction::encrypt;
    const CipherContext owner = cipherContext(algorithms_, encrypts);
    EVP_CIPHER_CTX* context = owner.get();
    const auto require = [this](int status) { requireOpenSsl(status > 0, algorithms_); };
    // The nonce is the salt and then the IV (RFC 4106 section 4, RFC 4309 section 4, RFC 7634 section 2).
    Bytes nonce(cipherKey_.begin() + EVP_CIPHER_CTX_get_key_length(context), cipherKey_.end());
    append(nonce, iv);
    // CCM must know the lengths of the tag and of the text before it starts.
    const bool isCcm = EVP_CIPHER_CTX_get_mode(context) == EVP_CIPH_CCM_MODE;
    int written = 0;

    require(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_IVLEN, lengthOf(nonce), nullptr));
    if (isCcm || !encrypts) {
        require(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, lengthOf(tag),
                                    encrypts ? nullptr : tag.data()));
    }
    require(EVP_CipherInit_ex(context, nullptr, nullptr, cipherKey_.data(), nonce.data(), -1));
    if (isCcm) {
        require(EVP_CipherUpdate(context, nullptr, &written, nullptr, lengthOf(input)));
    }
    require(EVP_CipherUpdate(context, nullptr, &written, header.data(), lengthOf(header)));

    Bytes output(input.size() + EVP_MAX_BLOCK_LENGTH);
    if (EVP_CipherUpdate(context, output.data(), &written, input.data(), lengthOf(input)) != 1 ||
        (!isCcm && EVP_CipherFinal_ex(context, &output[written], &written) != 1)) {
        return std::nullopt;
    }
    if (encrypts) {
        require(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, lengthOf(tag), tag.data()));
    }
    output.resize(input.size());
    return output;
}

}  // namespace rekeysim::core::wire
