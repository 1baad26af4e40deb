#pragma once

#include <cstdint>
#include <functional>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

/// The sizes and sending times of UdpTrafficSource.ned.
class TrafficPattern {
  public:
    /// `random` is uniform on [0, 1). `parameters` must outlive this object.
    TrafficPattern(const Parameters& parameters, std::function<double()> random);

    /// When the first datagram is due, or `never`.
    Time first();
    /// The payload bytes of the datagram that is due now. Call it once for each. While a rate that is read
    /// for each packet is 0, so is this, and nothing is to be sent.
    int takePayloadBytes() {
        if (drawPerPacket_) {
            draw();
        }
        return payloadBytes_;
    }
    /// When the datagram after the one taken at `previous` is due, or `never`.
    Time next(Time previous);

  private:
    enum class Kind : std::uint8_t { constant, poisson, onOff };

    void draw();
    Time nextAtRandom(Time previous);
    Time skipOffPeriods(Time time);
    Time beforeStop(Time time) const { return time < stop_ ? time : never; }

    const Parameters& parameters_;
    std::function<double()> random_;
    std::function<double()> bytes_;
    std::function<double()> bitsPerSecond_;
    std::function<double()> onSeconds_;
    std::function<double()> offSeconds_;
    Kind kind_ = Kind::constant;
    bool drawPerPacket_;
    int payloadBytes_ = 0;
    double gapSeconds_ = 0;
    Time gap_{0};
    Time start_;
    Time stop_;
    Time onUntil_{0};
};

/// The sizes and sending times of PingSource.ned.
class PingPattern {
  public:
    explicit PingPattern(const Parameters& parameters);

    /// When the first request is due, or `never`.
    Time first() const { return start_ < stop_ ? start_ : never; }
    /// The payload bytes of the request that is due now. Call it once for each.
    int takePayloadBytes() const { return static_cast<int>(bytes_()); }
    /// When the request after the one taken at `previous` is due, or `never`.
    Time next(Time previous) const;

  private:
    std::function<double()> bytes_;
    std::function<double()> intervalSeconds_;
    Time start_;
    Time stop_;
};

}  // namespace rekeysim::core
