#pragma once

#include <cstddef>
#include <string_view>

#include "rekeysim/core/address.h"
#include "rekeysim/core/parameters.h"

namespace rekeysim::core {

/// The sizes that an ESP or AH algorithm gives a packet, and the key that it needs.
struct Suite {
    std::string_view name;
    IpProtocol protocol;
    int ivBytes;
    int alignmentBytes;
    int tagBytes;
    /// Cipher key, salt and integrity key together.
    std::size_t keyBytes;

    /// The length of the ESP or AH packet around a payload, without the IP header.
    int protectedBytes(int payloadBytes) const {
        if (protocol == IpProtocol::ah) {
            return 12 + tagBytes + payloadBytes;  // RFC 4302 section 2
        }
        // RFC 4303 section 2: SPI and sequence number; pad length and next header end the padded part.
        const int padded = (payloadBytes + 2 + alignmentBytes - 1) & -alignmentBytes;
        return 8 + ivBytes + padded + tagBytes;
    }
};

/// The suite of that name, or null.
const Suite* findSuite(std::string_view name);

/// The suite that a string parameter names. Rejects the parameter if it names none.
const Suite& suiteParameter(const Parameters& parameters, const char* name);

}  // namespace rekeysim::core
