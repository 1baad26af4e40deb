#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "rekeysim/core/base/time.h"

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

        bool before(const Turn& other) const {
            return at <= other.at && (at < other.at || order < other.order);
        }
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

    void set(Alarm& alarm, Time at);
    void insert(Alarm& alarm);
    void insertSoon(Alarm& alarm);
    void insertWithCare(Alarm& alarm);
    void remove(Alarm& alarm);
    bool refill();
    void push(Alarm& alarm);
    void removeAt(std::size_t place);
    void siftUp(std::size_t place, const Waiting& entry);
    void put(std::size_t place, const Waiting& entry);

    Time now_{0};
    std::uint64_t events_ = 0;
    std::uint64_t lastOrder_ = 0;
    /// The first few alarms, sorted, the next one last. Two hosts have a dozen, and those set most often
    /// are due soonest, so this beats one heap, with which Table III's runs take 13% longer.
    std::array<Alarm*, mostSoon> soon_{};
    std::size_t soonCount_ = 0;
    /// A binary heap of the others, which all ring after those.
    std::vector<Waiting> later_;
    std::vector<Ticket> tickets_;
    std::vector<std::size_t> freeTickets_;
};

/// A one-shot timer. It must not outlive its scheduler.
///
/// Most timers are stopped or put off long before they are due. That leaves the scheduler's queue as it is:
/// the alarm keeps its old place, and when that comes up it is dropped, or moved to its true turn.
class Alarm {
  public:
    enum class Priority : std::uint8_t { normal, late };

    Alarm(Scheduler& scheduler, std::function<void()> action, Priority priority = Priority::normal)
        : scheduler_(scheduler),
          rank_(priority == Priority::late ? std::uint64_t{1} << 63U : 0),
          action_(std::move(action)) {}
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    ~Alarm() {
        if (isQueued()) {
            scheduler_.remove(*this);
        }
    }

    bool running() const { return due_.at != never; }
    void startAfter(Time span) { startAt(core::after(scheduler_.now(), span)); }
    /// Replaces the deadline; `never` stops the alarm.
    void startAt(Time at) { scheduler_.set(*this, at); }
    void stop() { due_ = {never, 0}; }

  private:
    friend class Scheduler;

    bool isQueued() const { return queued_.at != never; }

    Scheduler& scheduler_;
    /// Its priority, as the top bit of its order.
    std::uint64_t rank_;
    Scheduler::Turn due_{never, 0};
    /// Its place in the queue, which is not after `due_`.
    Scheduler::Turn queued_{never, 0};
    std::function<void()> action_;
    std::size_t ticket_ = Scheduler::notInHeap;
};

inline void Scheduler::set(Alarm& alarm, Time at) {
    alarm.due_ = {at, ++lastOrder_ | alarm.rank_};
    if (at < alarm.queued_.at) {
        insert(alarm);
    }
}

}  // namespace rekeysim::embedded
