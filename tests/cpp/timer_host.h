#pragma once

#include <deque>
#include <functional>
#include <stdexcept>
#include <utility>

#include "rekeysim/embedded/scheduler.h"
#include "support.h"

namespace rekeysim::test {

/// A host with timers and no sockets.
struct TimerHost : core::Host {
    Time now() const override { return scheduler.now(); }
    core::TimerId createTimer(std::function<void()> action) override {
        alarms.emplace_back(scheduler, std::move(action));
        return static_cast<core::TimerId>(alarms.size() - 1);
    }
    void setTimer(core::TimerId timer, Time deadline) override { alarms[timer].startAt(deadline); }
    core::SignalId signal(const char* /*name*/) override { return 0; }
    void record(core::SignalId /*signal*/, double /*value*/) override {}

    [[noreturn]] static void unused() { throw std::logic_error("This host has only timers"); }
    double random() override { unused(); }
    core::SocketId openUdp(core::Port /*port*/, core::Endpoint /*remote*/,
                           core::SocketListener& /*listener*/) override {
        unused();
    }
    void serveUdp(core::Port /*port*/, core::SocketListener& /*listener*/) override { unused(); }
    core::SocketId udpSocketTo(core::Port /*port*/, core::Endpoint /*remote*/) override { unused(); }
    core::Endpoint remoteOf(core::SocketId /*socket*/) override { unused(); }
    void listenTcp(core::Port /*port*/, core::SocketListener& /*listener*/) override { unused(); }
    core::SocketId connectTcp(core::Endpoint /*remote*/, core::SocketListener& /*listener*/) override {
        unused();
    }
    void transmit(core::SocketId /*socket*/, const Bytes& /*bytes*/, const char* /*name*/) override {
        unused();
    }
    void abort(core::SocketId /*socket*/) override { unused(); }
    void forget(core::SocketId /*socket*/) override { unused(); }

    embedded::Scheduler scheduler;
    std::deque<embedded::Alarm> alarms;
};

}  // namespace rekeysim::test
