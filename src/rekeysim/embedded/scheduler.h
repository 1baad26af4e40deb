#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "rekeysim/core/time.h"

namespace rekeysim::embedded {

using core::never;
using core::Time;

class Alarm;

/// The event loop. Alarms of one instant ring in the order they were set, the late ones last.
class Scheduler {
  public:
    Time now() const { return now_; }
    std::uint64_t events() const { return events_; }

    /// Rings every alarm up to and including `end`, and moves the clock there.
    void runUntil(Time end);

  private:
    friend class Alarm;

    struct Turn {
        Time at;
        std::uint64_t order;

        bool before(const Turn& other) const { return at != other.at ? at < other.at : order < other.order; }
    };

    struct Entry : Turn {
        Alarm* alarm;
    };

    /// The heap moves these about. Their places are kept in `tickets_`, as the alarms lie all over memory.
    struct Waiting : Turn {
        std::size_t ticket;
    };

    struct Ticket {
        Alarm* alarm;
        std::size_t place;
    };

    static constexpr std::size_t mostSoon = 32;
    static constexpr std::size_t notInHeap = ~std::size_t{0};

    void insert(Alarm& alarm, Time at, bool late);
    void remove(Alarm& alarm);
    bool refill();
    void push(const Entry& entry);
    void removeAt(std::size_t place);
    void siftUp(std::size_t place, const Waiting& entry);
    void put(std::size_t place, const Waiting& entry);

    Time now_{0};
    std::uint64_t events_ = 0;
    std::uint64_t nextOrder_ = 0;
    /// The first few alarms, sorted, the next one last. Two hosts have a dozen, and those set most often
    /// are due soonest, so this beats a heap.
    std::vector<Entry> soon_;
    /// A binary heap of the others, which all ring after those.
    std::vector<Waiting> later_;
    std::vector<Ticket> tickets_;
    std::vector<std::size_t> freeTickets_;
};

/// A one-shot timer. It must not outlive its scheduler.
class Alarm {
  public:
    enum class Priority : std::uint8_t { normal, late };

    Alarm(Scheduler& scheduler, std::function<void()> action, Priority priority = Priority::normal)
        : scheduler_(scheduler), action_(std::move(action)), priority_(priority) {}
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    ~Alarm() { stop(); }

    bool running() const { return running_; }
    void startAfter(Time span) { startAt(core::after(scheduler_.now(), span)); }

    /// Replaces the deadline; `never` stops the alarm.
    void startAt(Time at) {
        stop();
        if (at != never) {
            scheduler_.insert(*this, at, priority_ == Priority::late);
        }
    }

    void stop() {
        if (running_) {
            scheduler_.remove(*this);
        }
    }

  private:
    friend class Scheduler;

    Scheduler& scheduler_;
    std::function<void()> action_;
    std::size_t ticket_ = Scheduler::notInHeap;
    Priority priority_;
    bool running_ = false;
};

}  // namespace rekeysim::embedded
