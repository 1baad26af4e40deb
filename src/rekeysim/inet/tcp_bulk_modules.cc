#include <inet/common/Simsignals.h>
#include <inet/common/packet/chunk/ByteCountChunk.h>
#include <inet/transportlayer/contract/tcp/TcpSocket.h>

#include <algorithm>
#include <memory>
#include <string>

#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/node_module.h"

namespace rekeysim {

/// See TcpBulkSource.ned.
class TcpBulkSourceModule : public NodeModule {
  public:
    ~TcpBulkSourceModule() override { cancelEvent(&timer_); }

  private:
    void initialize(int stage) override {
        if (stage == inet::INITSTAGE_APPLICATION_LAYER) {
            parameters_.checkRanges();
            destination_ = inet::Ipv4Address(core::addressParameter(parameters_, "destAddress", inetHosts()));
            powerOn();
            WATCH(connected_);
        }
    }

    // After a restart the transfer begins anew.
    void comeUp() override {
        socket_ = std::make_unique<inet::TcpSocket>();
        socket_->setOutputGate(gate("socketOut"));
        scheduleAt(std::max(omnetpp::simTime(), toSimTime(parameters_.duration("startTime"))), &timer_);
    }

    void goDown() override {
        cancelEvent(&timer_);
        connected_ = false;
    }

    void handleMessage(omnetpp::cMessage* message) override {
        if (message->isSelfMessage()) {
            socket_->connect(destination_, static_cast<int>(parameters_.integer("destPort")));
            return;
        }
        if (!up() || !socket_->belongsToSocket(message)) {
            delete message;
            return;
        }
        const bool established = message->getKind() == inet::TCP_I_ESTABLISHED;
        socket_->processMessage(message);
        connected_ = socket_->getState() == inet::TcpSocket::CONNECTED;
        if (established) {
            const inet::B length(parameters_.integer("sendBytes"));
            socket_->send(new inet::Packet("bulk", inet::makeShared<inet::ByteCountChunk>(length)));
        }
    }

    void refreshDisplay() const override {
        getDisplayString().setTagArg("t", 0, connected_ ? "connected" : "not connected");
    }

    NedParameters parameters_{*this};
    omnetpp::cMessage timer_{"connect"};
    std::unique_ptr<inet::TcpSocket> socket_;
    inet::Ipv4Address destination_;
    bool connected_ = false;
};

/// See TcpBulkSink.ned.
class TcpBulkSinkModule : public NodeModule {
  private:
    void initialize(int stage) override {
        if (stage == inet::INITSTAGE_APPLICATION_LAYER) {
            powerOn();
            WATCH(receivedBytes_);
        }
    }

    void comeUp() override {
        socket_ = std::make_unique<inet::TcpSocket>();
        socket_->setOutputGate(gate("socketOut"));
        socket_->bind(static_cast<int>(NedParameters(*this).integer("localPort")));
        socket_->listen();
    }

    void handleMessage(omnetpp::cMessage* message) override {
        if (message->getKind() == inet::TCP_I_AVAILABLE && up() && socket_->belongsToSocket(message)) {
            socket_->processMessage(message);  // without a callback, the socket accepts the connection
            return;
        }
        const std::unique_ptr<omnetpp::cMessage> owned(message);
        if (auto* packet = dynamic_cast<inet::Packet*>(message)) {
            receivedBytes_ += packet->getByteLength();
            emit(inet::packetReceivedSignal, packet);
        }
    }

    void refreshDisplay() const override {
        getDisplayString().setTagArg("t", 0, (std::to_string(receivedBytes_) + " B received").c_str());
    }

    std::unique_ptr<inet::TcpSocket> socket_;
    std::int64_t receivedBytes_ = 0;
};

Define_Module(TcpBulkSourceModule);
Define_Module(TcpBulkSinkModule);

}  // namespace rekeysim
