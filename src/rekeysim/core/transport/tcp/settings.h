#pragma once

#include <cstdint>

#include "rekeysim/core/base/parameters.h"

namespace rekeysim::core::tcp {

/// The parameters of LinuxTcp.ned.
struct Settings {
    explicit Settings(const Parameters& parameters)
        : mss(static_cast<int>(parameters.integer("mss"))),
          nagle(parameters.flag("nagleEnabled")),
          delayedAcks(parameters.flag("delayedAcksEnabled")),
          minRto(parameters.duration("minRexmitTimeout")),
          sendBuffer(parameters.integer("maxSendBuffer")),
          receiveBuffer(parameters.integer("maxReceiveBuffer")),
          tick(parameters.duration("timerTick")),
          synLinearTimeouts(static_cast<int>(parameters.integer("synLinearTimeouts"))) {}

    int mss;
    bool nagle;
    bool delayedAcks;
    Time minRto;
    std::int64_t sendBuffer;
    std::int64_t receiveBuffer;
    Time tick;
    int synLinearTimeouts;
};

}  // namespace rekeysim::core::tcp
