#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

#include <deque>
#include <memory>
#include <utility>

#include "rekeysim/core/protocol.h"
#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/ipsec_module.h"
#include "rekeysim/inet/key_source_module.h"
#include "rekeysim/inet/socket_table.h"

namespace rekeysim {

/// Every IRekeyingProtocol: the host of the core protocol that the NED type names.
class RekeyingModule : public omnetpp::cSimpleModule, private core::Host {
  public:
    ~RekeyingModule() override {
        for (const ModuleTimer& timer : timers_) {
            cancelAndDelete(timer.message);
        }
    }

  private:
    struct ModuleTimer {
        omnetpp::cMessage* message;
        std::function<void()> action;
    };

    int numInitStages() const override { return inet::NUM_INIT_STAGES; }

    void initialize(int stage) override {
        if (stage != inet::INITSTAGE_APPLICATION_LAYER) {
            return;
        }
        parameters_.checkRanges();
        auto* ipsec = inet::getModuleFromPar<IpsecModule>(par("ipsecModule"), this);
        auto* keys = inet::getModuleFromPar<KeySourceModule>(par("keySourceModule"), this);
        const core::Address peer = core::addressParameter(parameters_, "peer", inetHosts());
        sockets_ = std::make_unique<SocketTable>(gate("socketOut"));
        protocol_ =
            core::makeProtocol(coreName(*this), {parameters_, *this, ipsec->ipsec(), keys->supply(),
                                                 ipsec->metrics(), addressTowards(peer, *ipsec), peer});
        setTimer(createTimer([this] { protocol_->start(); }), now());
        WATCH(status_);
    }

    core::Address addressTowards(core::Address peer, IpsecModule& ipsec) {
        const inet::IIpv4RoutingTable* routes =
            inet::L3AddressResolver().getIpv4RoutingTableOf(inet::getContainingNode(this));
        const inet::NetworkInterface* interface = routes->getInterfaceForDestAddr(inet::Ipv4Address(peer));
        if (interface == nullptr || routes->isLocalAddress(inet::Ipv4Address(peer))) {
            parameters_.reject("peer",
                               "this host has no route to it. Name another host, and connect the two.");
        }
        ipsec.requireOutside(*interface);
        return interface->getIpv4Address().getInt();
    }

    void handleMessage(omnetpp::cMessage* message) override {
        if (message->isSelfMessage()) {
            static_cast<ModuleTimer*>(message->getContextPointer())->action();
        } else {
            sockets_->dispatch(message);
        }
    }

    void refreshDisplay() const override {
        status_ = protocol_ ? protocol_->status() : "";
        getDisplayString().setTagArg("t", 0, status_.c_str());
    }

    core::Time now() const override { return toCore(omnetpp::simTime()); }
    double random() override { return dblrand(); }
    core::SignalId signal(const char* name) override { return registerSignal(name); }
    void record(core::SignalId signal, double value) override { emit(signal, value); }

    core::TimerId createTimer(std::function<void()> action) override {
        Enter_Method_Silent();
        timers_.push_back({new omnetpp::cMessage("timer"), std::move(action)});
        omnetpp::cMessage* message = timers_.back().message;
        message->setContextPointer(&timers_.back());
        // Last among events of the same instant. INET's TCP stops the run if it gets data for a
        // connection that it has just closed, so the protocol must hear of that first.
        message->setSchedulingPriority(1);
        return static_cast<core::TimerId>(timers_.size() - 1);
    }

    void setTimer(core::TimerId timer, core::Time deadline) override {
        Enter_Method_Silent();
        omnetpp::cMessage* message = cancelEvent(timers_[timer].message);
        if (deadline != core::never) {
            scheduleAt(toSimTime(deadline), message);
        }
    }

    core::SocketId openUdp(core::Port localPort, core::Endpoint remote,
                           core::SocketListener& listener) override {
        Enter_Method_Silent();
        return sockets_->openUdp(localPort, remote, listener);
    }

    void listenTcp(core::Port localPort, core::SocketListener& listener) override {
        Enter_Method_Silent();
        sockets_->listenTcp(localPort, listener);
    }

    core::SocketId connectTcp(core::Endpoint remote, core::SocketListener& listener) override {
        Enter_Method_Silent();
        return sockets_->connectTcp(remote, listener);
    }

    void send(core::SocketId socket, core::Bytes bytes) override {
        Enter_Method_Silent();
        sockets_->send(socket, bytes);
    }

    void abort(core::SocketId socket) override {
        Enter_Method_Silent();
        sockets_->abort(socket);
    }

    NedParameters parameters_{*this};
    std::deque<ModuleTimer> timers_;
    std::unique_ptr<SocketTable> sockets_;
    std::unique_ptr<core::Protocol> protocol_;
    mutable std::string status_;
};

Define_Module(RekeyingModule);

}  // namespace rekeysim
