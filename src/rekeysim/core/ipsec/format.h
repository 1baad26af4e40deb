#pragma once

namespace rekeysim::core {

struct Suite;

/// Where a way of protecting packets differs from ESP and AH, whose behaviour is the default.
struct Format {
    /// Whether the headers and trailer are those of RFC 4302 and RFC 4303. Only these have real bytes.
    bool isStandard = true;
    /// Without sequence numbers, an SA never runs out and nothing is refused as a replay.
    bool numbersPackets = true;
    /// Whether transport mode, too, wraps the whole IP packet.
    bool alwaysWraps = false;
    /// Whether a packet under `given` is accepted where its rule asks for another SA of the same peer, with
    /// the suite `required`, or for none (null). RFC 4301 section 5.2 never allows that.
    bool (*standsIn)(const Suite& given, const Suite* required) = nullptr;
};

}  // namespace rekeysim::core
