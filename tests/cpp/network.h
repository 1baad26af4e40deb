#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "rekeysim/embedded/packet.h"
#include "rekeysim/embedded/random_stream.h"
#include "rekeysim/embedded/scheduler.h"
#include "support.h"

namespace rekeysim::test {

struct Weather {
    Time delay = 10ms;
    /// Each packet takes up to this much longer, which reorders them.
    Time jitter = 0ms;
    double loss = 0;
    double duplication = 0;
};

/// A seeded network of unlimited rate between alice and bob.
class Network : public embedded::PacketSink {
  public:
    Network(embedded::Scheduler& scheduler, core::Metrics& metrics, std::uint32_t seed)
        : scheduler_(scheduler), metrics_(metrics), random_(seed), alarm_(scheduler, [this] { act(); }) {}

    Weather weather;
    /// Sees every packet that is sent, and returns whether to drop it.
    std::function<bool(const embedded::Packet&)> drops = [](const embedded::Packet&) { return false; };

    void attach(core::Address address, embedded::PacketSink& sink) { sinks_[address] = &sink; }
    std::int64_t dataInFlight() const { return dataInFlight_; }

    void take(embedded::Packet&& packet) override {
        if (drops(packet) || random_.uniform() < weather.loss) {
            if (packet.envelope.isData) {
                metrics_.packetEnded(packet.envelope.sentAt, core::Fate::lostOnLink);
            }
            return;
        }
        if (random_.uniform() < weather.duplication) {
            // No link of the model duplicates, so the ledger has to be told of the copy.
            if (packet.envelope.isData) {
                metrics_.packetSent(packet.envelope.sentAt);
            }
            carry(packet);
        }
        carry(std::move(packet));
    }

    void schedule(Time delay, std::function<void()> action) {
        actions_.emplace(scheduler_.now() + delay, std::move(action));
        alarm_.startAt(actions_.begin()->first);
    }

  private:
    void carry(embedded::Packet packet) {
        const int counted = packet.measuredBy(metrics_) ? 1 : 0;
        dataInFlight_ += counted;
        schedule(weather.delay + core::fromSeconds(core::toSeconds(weather.jitter) * random_.uniform()),
                 [this, counted, packet = std::move(packet)]() mutable {
                     dataInFlight_ -= counted;
                     embedded::PacketSink& sink = *sinks_.at(packet.flow.destination.address);
                     sink.take(std::move(packet));
                 });
    }

    void act() {
        const auto due = actions_.extract(actions_.begin());
        alarm_.startAt(actions_.empty() ? never : actions_.begin()->first);
        due.mapped()();
    }

    embedded::Scheduler& scheduler_;
    core::Metrics& metrics_;
    embedded::RandomStream random_;
    std::map<core::Address, embedded::PacketSink*> sinks_;
    std::multimap<Time, std::function<void()>> actions_;
    std::int64_t dataInFlight_ = 0;
    embedded::Alarm alarm_;
};

}  // namespace rekeysim::test
