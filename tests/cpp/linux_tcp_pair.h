#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "rekeysim/core/transport/tcp/connection.h"
#include "rekeysim/embedded/random_stream.h"
#include "support.h"

namespace rekeysim::test {

/// Timers of a microsecond, so that times can be compared with the RFCs' formulas.
inline Values linuxTcpDefaults(std::map<std::string, double> numbers = {}) {
    numbers.insert({{"timerTick", 1e-6}, {"maxSendBuffer", 4 << 20}, {"maxReceiveBuffer", 32 << 20}});
    return nedDefaults("LinuxTcp", std::move(numbers));
}

/// Two connections of LinuxTcp in virtual time. Alice calls at time 0.
class TcpPair {
  public:
    struct Sent {
        Time at;
        core::tcp::Header header;
        int length;
    };

    struct End {
        End(TcpPair& pair, core::Address address)
            : connection(pair.settings_, address,
                         [this, &pair](const core::tcp::Header& header, std::int64_t /*offset*/, int length) {
                             sent.push_back({pair.now, header, length});
                             pair.carry(*this, sent.back());
                         }) {}

        /// Those with data.
        std::vector<Sent> data() const {
            std::vector<Sent> some;
            std::copy_if(sent.begin(), sent.end(), std::back_inserter(some),
                         [](const Sent& each) { return each.length > 0; });
            return some;
        }

        core::tcp::Connection connection;
        std::vector<Sent> sent;
        std::int64_t read = 0;
        bool reads = true;
        /// The delays after which a segment of this end arrives: none loses it.
        std::function<std::vector<Time>(const Sent&)> fate = [](const Sent&) {
            return std::vector<Time>{10ms};
        };
    };

    explicit TcpPair(const Values& values = linuxTcpDefaults()) : settings_(values) {}

    void connect() {
        alice.connection.connect(now);
        runFor(100ms);
    }

    void write(std::int64_t count) { alice.connection.write(now, count); }

    /// Loses these of the segments with data that alice sends from now on, counting from 1.
    void lose(std::vector<int> numbers) {
        alice.fate = [numbers = std::move(numbers), count = 0](const Sent& segment) mutable {
            const bool isLost =
                segment.length > 0 && std::find(numbers.begin(), numbers.end(), ++count) != numbers.end();
            return isLost ? std::vector<Time>{} : std::vector<Time>{10ms};
        };
    }

    void runFor(Time span) {
        const Time end = now + span;
        for (;;) {
            const Time arrival = flying_.empty() ? never : flying_.begin()->first;
            const Time next = std::min({arrival, alice.connection.deadline(), bob.connection.deadline()});
            now = std::min(next, end);
            if (next > end) {
                return;
            }
            if (next == arrival) {
                const auto [to, segment] = flying_.extract(flying_.begin()).mapped();
                arrive(*to, segment);
            } else {
                (next == alice.connection.deadline() ? alice : bob).connection.wake(now);
            }
        }
    }

    void drain(End& end) const {
        if (const std::int64_t count = end.connection.unread(); count > 0) {
            end.read += count;
            end.connection.read(now, count);
        }
    }

  private:
    void carry(const End& from, const Sent& segment) {
        for (const Time delay : from.fate(segment)) {
            flying_.emplace(now + delay, std::pair{&from == &alice ? &bob : &alice, segment});
        }
    }

    void arrive(End& to, const Sent& segment) {
        if (&to == &bob && bob.sent.empty()) {
            bob.connection.accept(now, segment.header);
        } else if (!to.connection.isGone()) {
            to.connection.receive(now, segment.header, segment.length);
        } else if (!segment.header.rst) {
            carry(to, {now, core::tcp::refusal(segment.header, segment.length), 0});
        }
        if (to.reads) {
            drain(to);
        }
    }

    core::tcp::Settings settings_;
    std::multimap<Time, std::pair<End*, Sent>> flying_;

  public:
    Time now{0};
    End alice{*this, aliceAddress};
    End bob{*this, bobAddress};
};

}  // namespace rekeysim::test
