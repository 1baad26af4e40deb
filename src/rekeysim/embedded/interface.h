#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "rekeysim/embedded/transit.h"

namespace rekeysim::embedded {

/// The way out to one link. It cuts what exceeds the MTU into fragments (RFC 791 section 3.2).
class Interface {
  public:
    Interface(core::Address address, int mtu, PacketSink& link, Transit& transit)
        : address(address), mtu(mtu), link_(link), transit_(transit) {}

    void send(Packet&& packet) {
        if (packet.bytes() <= mtu) {
            link_.take(std::move(packet));
        } else {
            sendInFragments(packet);
        }
    }

    const core::Address address;
    const int mtu;
    /// Whether IPsec guards it.
    bool isOutside = false;

  private:
    void sendInFragments(Packet& packet) {
        const int total = packet.bytes() - core::ipv4HeaderBytes;
        const int most = (mtu - core::ipv4HeaderBytes) / 8 * 8;
        if (packet.isProtected && !packet.outer.isCut()) {
            transit_.cut(packet);
        }
        for (int done = 0; done < total; done += most) {
            Packet copy = packet;
            Fragment& fragment = copy.isProtected ? copy.outer : copy.inner;
            fragment.offset = static_cast<std::uint16_t>(fragment.offset + done);
            fragment.bytes = static_cast<std::uint16_t>(std::min(most, total - done));
            link_.take(std::move(copy));
        }
    }

    PacketSink& link_;
    Transit& transit_;
};

}  // namespace rekeysim::embedded
