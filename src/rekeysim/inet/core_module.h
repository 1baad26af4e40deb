#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <string>

#include "rekeysim/core/base/warmup_levels.h"
#include "rekeysim/core/protocols/restartable.h"
#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/module_log.h"
#include "rekeysim/inet/node_module.h"
#include "rekeysim/inet/socket_table.h"

namespace rekeysim {

/// The host of a protocol or service of the core.
class CoreModule : public NodeModule, protected core::Host {
  public:
    ~CoreModule() override;

    std::string status() const { return service_ ? service_->status() : ""; }
    virtual bool isTunnelEnd() const { return peer_ != 0; }

  protected:
    /// The first step of set-up, which all modules take before any takes the next. A tunnel's end gives the
    /// address of the other end.
    virtual core::Address announce(const core::Parameters& /*parameters*/) { return 0; }
    core::Address peer() const { return peer_; }
    /// The address that its sockets send from.
    virtual core::Address localAddress(const core::Parameters& parameters) = 0;
    virtual std::unique_ptr<core::Restartable> make(const core::Parameters& parameters,
                                                    core::Address local) = 0;
    void handleMessage(omnetpp::cMessage* message) override;
    void goDown() override;
    void refreshDisplay() const override;
    bool programIsDown() const { return service_->down(); }

  private:
    struct ModuleTimer {
        omnetpp::cMessage* message;
        std::function<void()> action;
    };

    void initialize(int stage) override;
    void finish() override { releaseLevels(); }
    void comeUp() override;

    core::Time now() const override { return toCore(omnetpp::simTime()); }
    double random() override { return dblrand(); }
    core::SignalId signal(const char* name) override;
    void record(core::SignalId signal, double value) override;
    void releaseLevels();

    core::TimerId createTimer(std::function<void()> action) override;
    void setTimer(core::TimerId timer, core::Time deadline) override;

    core::SocketId openUdp(core::Port localPort, core::Endpoint remote,
                           core::SocketListener& listener) override;
    void serveUdp(core::Port localPort, core::SocketListener& listener) override;
    core::SocketId udpSocketTo(core::Port localPort, core::Endpoint remote) override {
        return sockets_->udpSocketTo(localPort, remote);
    }
    core::Endpoint remoteOf(core::SocketId socket) override { return sockets_->remoteOf(socket); }
    void listenTcp(core::Port localPort, core::SocketListener& listener) override;
    core::SocketId connectTcp(core::Endpoint remote, core::SocketListener& listener) override;
    void transmit(core::SocketId socket, const core::Bytes& bytes, const char* name) override;
    void abort(core::SocketId socket) override;
    void forget(core::SocketId socket) override;

    NedParameters parameters_{*this};
    ModuleLog log_{*this};
    std::set<core::SignalId> levelSignals_;
    core::WarmupLevels levels_;
    core::Address peer_ = 0;
    std::deque<ModuleTimer> timers_;
    std::unique_ptr<SocketTable> sockets_;
    std::unique_ptr<core::Restartable> service_;
    mutable std::string status_;
};

}  // namespace rekeysim
