#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "two_peers.h"

namespace rekeysim::test {

/// The defaults of Ipseq.ned, but with a key for every 10 packets.
inline Scenario ipseqScenario() {
    const Values both = nedDefaults("Ipseq", {{"fixedKeyReuse", 10}, {"initialKeyReuse", 100}});
    return {"ipseq", both, both};
}

/// Fails the test if data leaves in the clear, or a nonce comes twice under one key.
struct NonceWatch {
    void operator()(const embedded::Packet& packet) {
        if (packet.flow.destination.port != 5000) {
            return;
        }
        ASSERT_TRUE(packet.isProtected);
        std::uint32_t& last = lastSequence[packet.envelope.keyFingerprint];
        EXPECT_GT(packet.envelope.sequence, std::exchange(last, packet.envelope.sequence));
    }

    std::map<std::size_t, std::uint32_t> lastSequence;
};

}  // namespace rekeysim::test
