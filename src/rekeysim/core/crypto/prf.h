#pragma once

#include <cstddef>
#include <cstdint>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim::core {

/// The hash under the HMAC that serves as a pseudorandom function.
enum class Prf : std::uint8_t { sha1, sha224, sha256, sha384, sha512 };

std::size_t prfBytes(Prf prf);
Bytes prf(Prf prf, const Bytes& key, const Bytes& data);
/// RFC 7296 section 2.13.
Bytes prfPlus(Prf prf, const Bytes& key, const Bytes& seed, std::size_t length);

}  // namespace rekeysim::core
