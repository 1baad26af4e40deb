#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "rekeysim/core/base/host.h"
#include "rekeysim/core/crypto/key.h"
#include "rekeysim/core/ipsec/suite.h"

namespace rekeysim::core::wire {

/// What OpenSSL and Wireshark call a suite's algorithms.
struct Algorithms {
    std::string_view suite;
    /// Null for none.
    const char* cipher;
    /// The hash of the HMAC, or null if the cipher authenticates.
    const char* hash;
    /// Both null where Wireshark 4.0 cannot decrypt the suite.
    const char* wiresharkCipher;
    const char* wiresharkHash;
};

/// A suite with a key. All cryptography is OpenSSL's.
///
/// The key holds the cipher key first, then the salt (RFC 4106 section 8.1) or the integrity key
/// (RFC 4301 section 4.5.2).
class Transform {
  public:
    Transform(const Suite& suite, const Key& key);

    const Suite& suite() const { return suite_; }
    const Algorithms& algorithms() const { return algorithms_; }
    /// With the salt.
    const Bytes& cipherKey() const { return cipherKey_; }
    const Bytes& integrityKey() const { return integrityKey_; }

    /// The IV of the packet with that sequence number. It takes no random draw.
    Bytes iv(std::uint32_t sequence) const;
    /// The ciphertext and then the integrity check value, which covers `header` too.
    Bytes encrypt(const Bytes& header, const Bytes& iv, const Bytes& plaintext) const;
    /// The reverse of `encrypt`, or nothing if the check fails.
    std::optional<Bytes> decrypt(const Bytes& header, const Bytes& iv, Bytes sealed) const;
    /// The truncated HMAC of RFC 4868.
    Bytes mac(const Bytes& message) const;

  private:
    enum class Direction : std::uint8_t { decrypt, encrypt };

    Bytes macOf(Bytes header, const Bytes& iv, const Bytes& ciphertext) const;
    Bytes blockCipher(Direction direction, const Bytes& iv, const Bytes& input) const;
    /// Writes `tag` when it encrypts, and checks it when it decrypts.
    std::optional<Bytes> combinedMode(Direction direction, const Bytes& header, const Bytes& iv,
                                      const Bytes& input, Bytes& tag) const;

    const Suite& suite_;
    const Algorithms& algorithms_;
    Bytes cipherKey_;
    Bytes integrityKey_;
};

}  // namespace rekeysim::core::wire
