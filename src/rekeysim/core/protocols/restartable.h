#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "rekeysim/core/protocols/protocol.h"
#include "rekeysim/core/transport/mortal_host.h"

namespace rekeysim::core {

/// Lets any protocol or service crash and restart. See docs/models/restarts.md.
///
/// A crash destroys the program, and with it go its timers, connections, SAs and the keys that it held. A new
/// one is made in its place, and started when the machine is up again. What stays is the policies, the
/// host's storage and the key manager, whose streams go on where they were and so give no key twice.
class Restartable : public Protocol {
  public:
    using Make = std::function<std::unique_ptr<Service>(Host&)>;

    /// `make` must add the program's channels and key stocks, the same ones each time. `ipsec` may be null.
    Restartable(Host& host, Metrics& metrics, Ipsec* ipsec, Make make);
    /// A protocol, with the restart that its parameters ask for.
    Restartable(const ProtocolContext& context,
                const std::function<std::unique_ptr<Protocol>(const ProtocolContext&)>& make);

    /// Takes `restartAt` and `restartDuration`.
    void planRestart(const Parameters& parameters);
    /// Names the other end of the tunnel, for `Service::expectRestarts`.
    void pairWith(Restartable& peer);

    void start() override;
    std::string status() const override { return down() ? "down" : program_->status(); }

    /// Outages may overlap. The program is up again once each `crash` has had its `boot`. Neither may be
    /// called from inside the program.
    void crash();
    void boot();
    bool down() const { return outages_ > 0; }

  private:
    void makeProgram();
    /// Makes the calls to the program that are due.
    void catchUp();

    MortalHost host_;
    Metrics& metrics_;
    Ipsec* ipsec_;
    Make make_;
    Ipsec::Lease lease_{host_};
    /// The numbers of the program's key stocks, with the second one past the end.
    std::size_t firstStock_ = 0;
    std::size_t endOfStocks_ = 0;
    std::unique_ptr<Service> program_;
    Restartable* peer_ = nullptr;

    Time restartAt_ = never;
    Time restartDuration_{0};
    Timer crashTimer_;
    Timer bootTimer_;
    Timer catchUpTimer_;
    int outages_ = 0;
    bool running_ = false;
    bool expectsRestarts_ = false;
    bool programExpectsRestarts_ = false;
};

}  // namespace rekeysim::core
