#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "rekeysim/core/base/host.h"

namespace rekeysim::core {

/// Any number of deadlines on one timer. SAs come and go, and a host never frees a timer.
class Agenda {
  public:
    /// The time, and a number that keeps actions of the same time in order.
    using Ticket = std::pair<Time, std::uint64_t>;

    explicit Agenda(Host& host) : host_(host), timer_(host, [this] { runFirst(); }) {}

    Ticket add(Time time, std::function<void()> action) {
        const Ticket ticket{time, ++issued_};
        actions_.emplace(ticket, std::move(action));
        timer_.startAt(actions_.begin()->first.first);
        return ticket;
    }

    /// Leaves the timer alone, so that it is safe while the host is being destroyed.
    void cancel(const Ticket& ticket) { actions_.erase(ticket); }

  private:
    void runFirst() {
        const bool due = !actions_.empty() && actions_.begin()->first.first <= host_.now();
        const auto first = due ? actions_.extract(actions_.begin()) : decltype(actions_)::node_type();
        timer_.startAt(actions_.empty() ? never : actions_.begin()->first.first);
        if (due) {
            first.mapped()();
        }
    }

    Host& host_;
    Timer timer_;
    std::map<Ticket, std::function<void()>> actions_;
    std::uint64_t issued_ = 0;
};

/// One entry of an agenda, which goes when its owner does.
class Deadline {
  public:
    explicit Deadline(Agenda& agenda) : agenda_(agenda) {}
    Deadline(const Deadline&) = delete;
    Deadline& operator=(const Deadline&) = delete;
    ~Deadline() { cancel(); }

    void cancel() { agenda_.cancel(ticket_); }

    void set(Time time, std::function<void()> action) {
        cancel();
        if (time != never) {
            ticket_ = agenda_.add(time, std::move(action));
        }
    }

  private:
    Agenda& agenda_;
    Agenda::Ticket ticket_{};
};

}  // namespace rekeysim::core
