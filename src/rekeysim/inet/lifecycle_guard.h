#pragma once

#include <inet/common/INETDefs.h>

namespace rekeysim {

/// Mends three faults of INET 4.6 in nodes that go down and come up:
/// - A PPP interface keeps the timer for the end of the frame that it is sending, which then stops the run.
/// - In a shutdown it first empties its queue, and meanwhile passes frames up to IPv4, which is down and
/// stops the run.
/// - After a crash the node lacks its static routes, as its configurator has not heard the interfaces come
/// up.
class LifecycleGuard : private omnetpp::cListener {
  public:
    /// It guards the nodes that have a `NodeStatus`.
    void watch(omnetpp::cModule& network);

  private:
    void receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal, omnetpp::cObject* value,
                       omnetpp::cObject* details) override;
};

}  // namespace rekeysim
