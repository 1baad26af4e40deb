#pragma once

namespace rekeysim {

/// Lets INET turn our packets and frames into bytes, for the rest of the run.
void registerPacketSerializers();

}  // namespace rekeysim
