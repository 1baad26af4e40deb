#pragma once

namespace rekeysim {

/// Teaches INET's dissector, printer and serializer our ESP and AH packets, for the rest of the run. Those of
/// INET's own IPsec go on to INET's. It is for initialization, when INET has registered all of its own.
void registerPacketTools();
/// The same for the frames between encryptors.
void registerEncryptedFrames();

}  // namespace rekeysim
