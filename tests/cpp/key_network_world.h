#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "key_fixture.h"
#include "network.h"
#include "rekeysim/core/key_supply.h"
#include "rekeysim/core/transport/udp_sockets.h"

namespace rekeysim::test {

/// Key managers on a seeded network that joins any two of them. Site n has the address n + 1.
class KeyWorld {
  public:
    /// A protocol's stream, whose master takes keys as fast as they come, or one each `period`. Its slave
    /// reads by index.
    struct Stream {
        std::array<std::unique_ptr<core::MortalHost>, 2> hosts;
        std::array<std::unique_ptr<core::KeyStream>, 2> ends;
        std::array<std::vector<core::KeyReply>, 2> keys;
        std::array<std::vector<Time>, 2> times;
        std::deque<core::Timer> timers;

        /// The master's, in bit/s.
        double rate(Time from, Time to) const {
            const auto count = std::count_if(times[0].begin(), times[0].end(),
                                             [&](Time time) { return from <= time && time < to; });
            return 256.0 * static_cast<double>(count) / core::toSeconds(to - from);
        }
    };

    explicit KeyWorld(std::uint32_t seed = 1) : network_(clock_.scheduler, metrics, seed), random_(seed) {
        metrics.configure(nedDefaults("Metrics", {{"perTunnel", 1}}));
    }

    Values& addLink(int a, int b, double bitsPerSecond, const std::string& outages = "") {
        Values& values = links_.emplace_back(constantRate(bitsPerSecond, 0, 8192));
        values.texts["between"] = std::to_string(a) + " " + std::to_string(b);
        values.texts["outages"] = outages;
        sites_ = std::max({sites_, a + 1, b + 1});
        return values;
    }

    /// Comes after the links and before the streams.
    void build() {
        for (const Values& link : links_) {
            supply_.addSource(
                link.texts.at("between"), "constantRate", link, [this] { return random_.uniform(); }, clock_,
                metrics);
        }
        for (int n = 0; n < sites_; ++n) {
            Site& site = hosts_.emplace_back(*this, n + 1);
            network_.attach(site.address, site);
            supply_.addManager(std::to_string(n), manager, site, metrics, site.address);
        }
        for (Site& site : hosts_) {
            site.program = supply_.makeProgram(std::to_string(site.address - 1),
                                               {manager, site, metrics, lookup_, site.address, nullptr});
            site.program->start();
        }
    }

    Stream& addStream(int master, int slave, core::KeyQos qos = {}, Time period = 0s) {
        Stream& stream = streams_.emplace_back();
        const core::StreamName name{hosts_[master].address, hosts_[slave].address,
                                    static_cast<std::int64_t>(streams_.size()), "data"};
        for (const int end : {0, 1}) {
            const int site = end == 0 ? master : slave;
            stream.hosts[end] = std::make_unique<core::MortalHost>(hosts_[site]);
            stream.ends[end] = supply_.named(manager, std::to_string(site), lookup_)
                                   .manager.open(*stream.hosts[end], metrics.addDirection({}), name,
                                                 static_cast<core::Role>(end), 32, qos);
            const auto ask = [this, &stream, end, period] {
                stream.ends[end]->fetchNext([this, &stream, end, period](const core::KeyReply& reply) {
                    stream.ends[end]->noteConsumed();
                    stream.keys[end].push_back(reply);
                    stream.times[end].push_back(clock_.now());
                    stream.timers[end].startAfter(end == 0 ? period : 0s);
                });
            };
            stream.timers.emplace_back(*stream.hosts[end], ask).startAfter(0s);
        }
        return stream;
    }

    void runUntil(Time time) { clock_.scheduler.runUntil(end_ = time); }
    core::Restartable& program(int site) { return *hosts_[site].program; }
    Network& network() { return network_; }

    /// Both throw `LedgerError` unless the ledgers of the run and of each link balance.
    double total(const std::string& name) {
        metrics.finishParts(end_, {});
        return scalar(metrics, name, end_);
    }
    double ofLink(std::size_t link, const std::string& name) {
        const core::Scalars scalars = metrics.finishParts(end_, {}).at(link).scalars;
        return std::find_if(scalars.begin(), scalars.end(),
                            [&](const auto& each) { return each.name == name; })
            ->value;
    }

    core::Metrics metrics{0s};
    Values manager = nedDefaults("KeyManager");

  private:
    struct Site : TimerHost, embedded::PacketSink {
        Site(KeyWorld& world, core::Address address) : world(world), address(address) {}

        Time now() const override { return world.clock_.now(); }
        double random() override { return world.random_.uniform(); }
        core::TimerId createTimer(std::function<void()> action) override {
            return world.clock_.createTimer(std::move(action));
        }
        void setTimer(core::TimerId timer, Time deadline) override { world.clock_.setTimer(timer, deadline); }
        void serveUdp(core::Port /*port*/, core::SocketListener& on) override { listener = &on; }
        core::SocketId udpSocketTo(core::Port port, core::Endpoint remote) override {
            return sockets.between(port, remote);
        }
        void transmit(core::SocketId socket, const Bytes& bytes, const char* /*name*/) override {
            embedded::Packet packet;
            packet.flow = {{address, sockets.ends(socket).localPort}, sockets.ends(socket).remote};
            packet.payload = bytes;
            world.network_.take(std::move(packet));
        }
        void take(embedded::Packet&& packet) override {
            listener->received(sockets.between(packet.flow.destination.port, packet.flow.source),
                               packet.payload);
        }

        KeyWorld& world;
        core::Address address;
        core::UdpSockets sockets;
        core::SocketListener* listener = nullptr;
        std::unique_ptr<core::Restartable> program;
    };

    TimerHost clock_;
    Network network_;
    embedded::RandomStream random_;
    core::HostLookup lookup_ = [](const std::string& name) { return std::stoi(name) + 1; };
    std::deque<Values> links_;
    int sites_ = 0;
    core::KeySupply supply_;
    std::deque<Site> hosts_;
    std::deque<Stream> streams_;
    Time end_{0};
};

}  // namespace rekeysim::test
