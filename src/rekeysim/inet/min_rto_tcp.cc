#include <inet/transportlayer/tcp/Tcp.h>
#include <inet/transportlayer/tcp/flavours/TcpReno.h>

#include <algorithm>

#include "rekeysim/inet/adapters.h"

namespace rekeysim {

/// INET's Reno, with the lower bound of RFC 6298 section 2.4 taken from a parameter.
class MinRtoReno : public inet::tcp::TcpReno {
  protected:
    void rttMeasurementComplete(omnetpp::simtime_t sentAt, omnetpp::simtime_t ackedAt) override {
        TcpReno::rttMeasurementComplete(sentAt, ackedAt);
        const omnetpp::simtime_t least = conn->getTcpMain()->par("minRexmitTimeout");
        state->rexmit_timeout = std::clamp(state->srtt + 4 * state->rttvar, least, omnetpp::simtime_t(240));
    }
};

/// See MinRtoTcp.ned.
class MinRtoTcp : public inet::tcp::Tcp {
  protected:
    void initialize(int stage) override {
        Tcp::initialize(stage);
        const NedParameters parameters(*this);
        if (stage == inet::INITSTAGE_LOCAL && parameters.number("minRexmitTimeout") != 1 &&
            parameters.text("tcpAlgorithmClass") != "rekeysim::MinRtoReno") {
            parameters.reject("tcpAlgorithmClass",
                              "this class ignores minRexmitTimeout. Remove one of the two.");
        }
    }
};

Register_Class(MinRtoReno);
Define_Module(MinRtoTcp);

}  // namespace rekeysim
