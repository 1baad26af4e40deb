#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/ipsec/format.h"

namespace rekeysim::core {

/// The combined mode of a suite, if it has one.
enum class Aead : std::uint8_t { none, gcm, ccm, chachaPoly };

/// The sizes that an ESP, AH or IPST algorithm gives a packet, and the key that it needs.
struct Suite {
    std::string_view name;
    IpProtocol protocol;
    int ivBytes;
    int alignmentBytes;
    int tagBytes;
    /// Cipher key, salt and integrity key together.
    std::size_t keyBytes;
    Aead aead = Aead::none;
    Format format{};

    bool isEsp() const { return protocol == IpProtocol::esp && format.isStandard; }
    /// ESP has the SPI and the sequence number. AH: RFC 4302 section 2. IPST: docs/models/mkmp.md.
    int headerBytes() const { return isEsp() ? 8 : 12; }
    bool encrypts() const { return ivBytes > 0; }
    bool authenticates() const { return tagBytes > 0; }

    /// The end of `keyBytes` that is no key, but the fixed part of the nonce.
    std::size_t saltBytes() const {
        if (aead == Aead::none) {
            return 0;
        }
        return aead == Aead::ccm ? 3 : 4;
    }

    /// What ESP encrypts: the payload, padding, pad length and next header (RFC 4303 section 2).
    int paddedBytes(int payloadBytes) const {
        return (payloadBytes + 2 + alignmentBytes - 1) & -alignmentBytes;
    }

    /// The length of the ESP, AH or IPST packet around a payload, without the IP header.
    int protectedBytes(int payloadBytes) const {
        return headerBytes() + ivBytes + (isEsp() ? paddedBytes(payloadBytes) : payloadBytes) + tagBytes;
    }

    /// The longest payload for which `protectedBytes` is at most `bytes`. Negative if there is none.
    int longestPayload(int bytes) const {
        const int room = bytes - headerBytes() - ivBytes - tagBytes;
        return isEsp() ? (room & -alignmentBytes) - 2 : room;
    }
};

/// The suite of that name, or null.
const Suite* findSuite(std::string_view name);

/// The suite that a string parameter names. Rejects the parameter if it names none.
const Suite& suiteParameter(const Parameters& parameters, const char* name);

}  // namespace rekeysim::core
