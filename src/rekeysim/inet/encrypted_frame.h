#pragma once

#include "rekeysim/core/protocols/encryptor/frame.h"
#include "rekeysim/inet/protected_packet.h"

namespace rekeysim {

/// IEEE 802's first for local experiments.
inline constexpr int encryptedEtherType = 0x88b5;

/// The body of a frame between two encryptors. Its `envelope` is only for show.
class EncryptedFrame : public ProtectedPacket {
  public:
    EncryptedFrame* dup() const override { return new EncryptedFrame(*this); }

    std::ostream& printFieldsToStream(std::ostream& stream, int /*level*/, int /*flags*/) const override {
        return stream << ", shim = " << seal.hasShim << ", key = " << seal.keyPosition
                      << ", counter = " << seal.counter;
    }

    core::encryptor::Seal seal;
    int senderId = 0;
};

}  // namespace rekeysim
