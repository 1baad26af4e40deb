#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "network.h"
#include "rekeysim/core/catalogue.h"
#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/core/setup.h"
#include "rekeysim/embedded/ip_layer.h"
#include "rekeysim/embedded/protocol_host.h"

namespace rekeysim::test {

struct Scenario {
    /// The `@core` name of the protocol, and its parameters at each peer.
    std::string protocol;
    Values alice;
    Values bob;
    Values ipsec = ipsecDefaults();
    Values tcp = tcpDefaults();
    std::string keySource = "unlimited";
    Values keys = keySourceDefaults();
    std::uint32_t seed = 1;
    /// A test may make the peers' protocols itself.
    std::function<std::unique_ptr<core::Protocol>(const std::string&, const core::ProtocolContext&)> make{};
};

class TwoPeers;

/// One host: a protocol over real IPsec, UDP and TCP.
class Peer {
    friend class TwoPeers;

  public:
    Peer(TwoPeers& world, Values& parameters, core::Address address, core::Address other);

    /// Sends one datagram under the PROTECT rule.
    void sendData();
    /// Ends the TCP connection that this peer opened last, as a fault of its own TCP would.
    void killConnection();
    /// Crashes the protocol now, and starts it again after `downtime`.
    void restart(Time downtime);
    std::string status() const { return protocol_->status(); }
    /// The latest value of a signal.
    double last(const std::string& signal) const { return signals.at(signal).back(); }

    Values& parameters;
    const core::Address address;
    std::map<std::string, std::vector<double>> signals;
    /// What the protocol's next random draws give.
    std::deque<double> forcedDraws;
    int dataReceived = 0;
    int connectionsOpened = 0;

    std::size_t inboundSas() const { return ipsec_.inboundSas(); }

  private:
    struct Host : embedded::ProtocolHost {
        explicit Host(Peer& peer);
        core::SignalId signal(const char* name) override;
        void record(core::SignalId signal, double value) override { series[signal]->push_back(value); }
        double random() override;
        core::SocketId connectTcp(core::Endpoint remote, core::SocketListener& listener) override;
        void transmit(core::SocketId socket, const Bytes& bytes, const char* name) override;

        Peer& peer;
        std::vector<std::vector<double>*> series;
        core::SocketId caller = 0;
        core::SocketListener* callerListener = nullptr;
    };

    TwoPeers& world_;
    core::Address other_;
    embedded::Module module_;
    NullRecorder ipsecRecorder_;
    core::Ipsec ipsec_;
    embedded::IpLayer ip_;
    embedded::Udp udp_;
    embedded::Tcp tcp_;
    Host host_;
    std::unique_ptr<core::Restartable> protocol_;
};

using ServiceMaker = std::function<std::unique_ptr<core::Service>(const core::ServiceContext&)>;

/// A service on one node of the harness.
struct RunningService {
    RunningService(embedded::Scheduler& scheduler, embedded::Recordings& recordings,
                   const embedded::Module& module, embedded::Udp& udp, embedded::Tcp& tcp,
                   core::Address address, Values parameters)
        : parameters(std::move(parameters)), host(scheduler, recordings, module, udp, tcp, address, 0) {}

    Values parameters;
    embedded::ProtocolHost host;
    std::unique_ptr<core::Service> service;
};

/// The plain host `server`, which `TwoPeers::network` joins to both peers.
class Server {
    friend class TwoPeers;

  public:
    explicit Server(TwoPeers& world);

  private:
    embedded::RandomStream random_;
    embedded::Module module_;
    embedded::IpLayer ip_;
    embedded::Udp udp_;
    embedded::Tcp tcp_;
};

/// Two peers of any protocol in virtual time. Both start at time 0.
class TwoPeers {
    friend class Peer;
    friend class Server;

    Scenario scenario_;
    embedded::Scheduler scheduler_;
    embedded::RandomStream random_;
    core::Metrics metrics_{0s};
    core::KeyLink keys_;
    core::Setup setup_;
    embedded::Plan plan_{{}, scheduler_};
    embedded::Recordings recordings_{plan_, scheduler_};
    embedded::Digest digest_;
    embedded::Transit transit_{metrics_};

  public:
    /// When to send each copy of a control message: none loses it, and two duplicate it.
    using Copies = std::vector<Time>;

    explicit TwoPeers(Scenario scenario);

    /// Starts a service now, by its `@core` name. It runs on the server, or on the peer `node`.
    RunningService& addService(const std::string& name, Values parameters, Peer* node = nullptr);
    RunningService& addService(const ServiceMaker& make, Values parameters = {}, Peer* node = nullptr);

    Time now() const { return scheduler_.now(); }
    void runUntil(Time end) { scheduler_.runUntil(end); }
    /// Runs on while both peers send a datagram every `gap`. Returns how many each sent.
    int sendDataUntil(Time end, Time gap = 5ms);
    /// Sends data for `span` and waits for it. Returns how many datagrams did not reach the application.
    int dataLostOver(Time span);
    /// A scalar of the run so far. Throws `LedgerError` unless both ledgers balance.
    double metric(const std::string& name) { return scalar(metrics_, name, now(), network.dataInFlight()); }

    Network network;
    /// Acts above the transport and IPsec, so that neither a retransmission nor the replay window
    /// hides the fault from the protocol.
    std::function<Copies(const Peer& sender, const Bytes& message)> intercept;
    Peer alice;
    Peer bob;

  private:
    core::HostLookup hosts_ = findHost;
    Server server_{*this};
    std::list<RunningService> services_;
};

}  // namespace rekeysim::test
