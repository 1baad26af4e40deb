#pragma once

#include <inet/common/INETDefs.h>

namespace rekeysim {

/// Mends a fault of INET 4.6: a PPP interface that goes down with its node while it sends keeps the timer for
/// the end of that frame, which then stops the run. The frame itself is on the link already, and arrives.
class PppGuard : private omnetpp::cListener {
  public:
    /// It guards the nodes that have a `NodeStatus`.
    void watch(omnetpp::cModule& network);

  private:
    void receiveSignal(omnetpp::cComponent* source, omnetpp::simsignal_t signal, omnetpp::cObject* value,
                       omnetpp::cObject* details) override;
};

}  // namespace rekeysim
