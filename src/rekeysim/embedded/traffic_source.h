#pragma once

#include "rekeysim/core/traffic.h"
#include "rekeysim/embedded/module.h"
#include "rekeysim/embedded/udp.h"

namespace rekeysim::embedded {

/// See UdpTrafficSource.ned.
class TrafficSource {
  public:
    TrafficSource(Scheduler& scheduler, const Module& module, const core::HostLookup& hosts, Udp& udp)
        : scheduler_(scheduler),
          module_(module),
          udp_(udp),
          localPort_(udp.ephemeralPort()),
          destination_{core::addressParameter(module, "destAddress", hosts),
                       static_cast<core::Port>(module.integer("destPort"))},
          pattern_(module, [&random = module.random()] { return random.uniform(); }),
          alarm_(scheduler, [this] { send(); }) {
        alarm_.startAt(pattern_.first());
    }

    const Module& module() const { return module_; }
    core::Endpoint destination() const { return destination_; }
    int datagramBytes() const { return udpHeaderBytes + pattern_.payloadBytes(); }

  private:
    void send() {
        udp_.send(localPort_, destination_, pattern_.payloadBytes(), {});
        alarm_.startAt(pattern_.next(scheduler_.now()));
    }

    Scheduler& scheduler_;
    const Module& module_;
    Udp& udp_;
    core::Port localPort_;
    core::Endpoint destination_;
    core::TrafficPattern pattern_;
    Alarm alarm_;
};

}  // namespace rekeysim::embedded
