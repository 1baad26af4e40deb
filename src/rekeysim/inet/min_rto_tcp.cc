#include <inet/transportlayer/tcp/Tcp.h>
#include <inet/transportlayer/tcp/TcpConnection.h>
#include <inet/transportlayer/tcp/TcpSackRexmitQueue.h>
#include <inet/transportlayer/tcp/flavours/TcpReno.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "rekeysim/inet/adapters.h"

namespace rekeysim {
namespace {

/// INET's SACK scoreboard, except that a sender that goes back after a timeout skips nothing, as in RFC 2018
/// section 8. INET 4.6 skips what is acknowledged, but then sends as many bytes as it had meant to. That
/// overruns the window, and stops the run with an empty segment where the data ends first.
class Scoreboard : public inet::tcp::TcpSackRexmitQueue {
  public:
    static void replaceThatOf(inet::tcp::TcpConnection& connection) {
        // INET has a factory for a connection's other queues, but none for this one.
        struct Access : inet::tcp::TcpConnection {
            using TcpConnection::rexmitQueue;
        };
        TcpSackRexmitQueue*& queue = connection.*(&Access::rexmitQueue);
        const std::unique_ptr<TcpSackRexmitQueue> former(queue);
        queue = new Scoreboard(*former);
    }

    std::uint32_t checkRexmitQueueForSackedOrRexmittedSegments(std::uint32_t /*from*/) const override {
        return 0;
    }

  private:
    explicit Scoreboard(const TcpSackRexmitQueue& former) : TcpSackRexmitQueue(former) {}
};

}  // namespace

/// INET's Reno, with the lower bound of RFC 6298 section 2.4 taken from a parameter.
class MinRtoReno : public inet::tcp::TcpReno {
  protected:
    void rttMeasurementComplete(omnetpp::simtime_t sentAt, omnetpp::simtime_t ackedAt) override {
        TcpReno::rttMeasurementComplete(sentAt, ackedAt);
        const omnetpp::simtime_t least = conn->getTcpMain()->par("minRexmitTimeout");
        state->rexmit_timeout = std::clamp(state->srtt + 4 * state->rttvar, least, omnetpp::simtime_t(240));
    }
};

Register_Class(MinRtoReno);

/// See MinRtoTcp.ned.
class MinRtoTcp : public inet::tcp::Tcp {
  public:
    // Every connection passes here before it sends, whether it was opened or accepted.
    void addSockPair(inet::tcp::TcpConnection* connection, inet::L3Address local, inet::L3Address remote,
                     int localPort, int remotePort) override {
        Tcp::addSockPair(connection, local, remote, localPort, remotePort);
        Scoreboard::replaceThatOf(*connection);
    }

  protected:
    // A node that has restarted must not call from its former ports. INET 4.6 stops the run if a SYN meets
    // what is left of a half-open connection.
    void reset() override {
        const auto port = lastEphemeralPort;
        Tcp::reset();
        lastEphemeralPort = port;
    }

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

Define_Module(MinRtoTcp);

}  // namespace rekeysim
