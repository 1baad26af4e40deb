#pragma once

#include <cstdint>
#include <functional>

#include "rekeysim/core/parameters.h"
#include "rekeysim/core/time.h"

namespace rekeysim::core {

/// The sending times of UdpTrafficSource.ned.
class TrafficPattern {
  public:
    /// `random` is uniform on [0, 1). `parameters` must outlive this object.
    TrafficPattern(const Parameters& parameters, std::function<double()> random);

    int payloadBytes() const { return payloadBytes_; }

    /// When the first datagram leaves, or `never`.
    Time first();
    /// When the datagram after the one sent at `previous` leaves, or `never`.
    Time next(Time previous);

  private:
    enum class Kind : std::uint8_t { constant, poisson, onOff };

    Time nextAtRandom(Time previous);
    Time skipOffPeriods(Time time);
    Time beforeStop(Time time) const { return time < stop_ ? time : never; }

    const Parameters& parameters_;
    std::function<double()> random_;
    std::function<double()> onSeconds_;
    std::function<double()> offSeconds_;
    Kind kind_ = Kind::constant;
    int payloadBytes_;
    double gapSeconds_;
    Time gap_;
    Time start_;
    Time stop_;
    Time onUntil_{0};
};

}  // namespace rekeysim::core
