#include "rekeysim/core/ipsec/suite.h"

#include <array>
#include <string>

#include "rekeysim/core/ipsec/ipst.h"

namespace rekeysim::core {
namespace {

// GCM: RFC 4106. CCM: RFC 4309. ChaCha20-Poly1305: RFC 7634. CBC: RFC 3602. HMAC-SHA-2: RFC 4868.
// IPST: DES-CBC and keyed MD5. Its paper gives it no protocol number, so it has that of ESP.
constexpr std::array<Suite, 17> suites{{
    {"aes128gcm16", IpProtocol::esp, 8, 4, 16, 16 + 4, Aead::gcm},
    {"aes256gcm16", IpProtocol::esp, 8, 4, 16, 32 + 4, Aead::gcm},
    {"chacha20poly1305", IpProtocol::esp, 8, 4, 16, 32 + 4, Aead::chachaPoly},
    {"aes128ccm12", IpProtocol::esp, 8, 4, 12, 16 + 3, Aead::ccm},
    {"aes256ccm12", IpProtocol::esp, 8, 4, 12, 32 + 3, Aead::ccm},
    {"aes128cbc-sha256", IpProtocol::esp, 16, 16, 16, 16 + 32},
    {"aes256cbc-sha256", IpProtocol::esp, 16, 16, 16, 32 + 32},
    {"aes256cbc-sha384", IpProtocol::esp, 16, 16, 24, 32 + 48},
    {"aes256cbc-sha512", IpProtocol::esp, 16, 16, 32, 32 + 64},
    {"null-sha256", IpProtocol::esp, 0, 4, 16, 32},
    {"ah-sha256", IpProtocol::ah, 0, 4, 16, 32},
    {"ah-sha384", IpProtocol::ah, 0, 4, 24, 48},
    {"ah-sha512", IpProtocol::ah, 0, 4, 32, 64},
    {"ipst-des-md5", IpProtocol::esp, 8, 1, 16, 8 + 16, Aead::none, ipst},
    {"ipst-des", IpProtocol::esp, 8, 1, 0, 8, Aead::none, ipst},
    {"ipst-md5", IpProtocol::esp, 0, 1, 16, 16, Aead::none, ipst},
    // It uses no key, but the protocols need one to change.
    {"ipst-none", IpProtocol::esp, 0, 1, 0, 8, Aead::none, ipst},
}};

}  // namespace

const Suite* findSuite(std::string_view name) {
    for (const Suite& suite : suites) {
        if (suite.name == name) {
            return &suite;
        }
    }
    return nullptr;
}

const Suite& suiteParameter(const Parameters& parameters, const char* name) {
    const std::string text = parameters.text(name);
    const Suite* suite = findSuite(text);
    if (suite == nullptr) {
        parameters.reject(name, "there is no suite \"" + text + "\". Use one that the NED file lists.");
    }
    return *suite;
}

}  // namespace rekeysim::core
