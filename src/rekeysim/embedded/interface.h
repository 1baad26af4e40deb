#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/embedded/packet.h"

namespace rekeysim::embedded {

/// The way out to one link. It cuts what exceeds the MTU into fragments (RFC 791 section 3.2).
class Interface final : public PacketSink {
  public:
    Interface(const core::Parameters& ppp, PacketSink& link)
        : mtu_(static_cast<int>(ppp.integer("mtu"))), link_(link) {}

    int mtu() const { return mtu_; }

    void take(Packet&& packet) override {
        if (packet.bytes() <= mtu_) {
            link_.take(std::move(packet));
        } else {
            sendInFragments(packet);
        }
    }

  private:
    void sendInFragments(Packet& packet) {
        const int total = packet.bytes() - core::ipv4HeaderBytes;
        const int most = (mtu_ - core::ipv4HeaderBytes) / 8 * 8;
        if (packet.isProtected) {
            packet.outer.identification = ++lastIdentification_;
        }
        for (int done = 0; done < total; done += most) {
            Packet copy = packet;
            Fragment& fragment = copy.isProtected ? copy.outer : copy.inner;
            fragment.offset = static_cast<std::uint16_t>(fragment.offset + done);
            fragment.bytes = static_cast<std::uint16_t>(std::min(most, total - done));
            link_.take(std::move(copy));
        }
    }

    int mtu_;
    PacketSink& link_;
    std::uint32_t lastIdentification_ = 0;
};

}  // namespace rekeysim::embedded
