#include "rekeysim/embedded/scheduler.h"

#include <algorithm>
#include <stdexcept>

namespace rekeysim::embedded {

void Scheduler::runUntil(Time end) {
    while (!pending_.empty() && pending_.back().at <= end) {
        Alarm& alarm = *pending_.back().alarm;
        now_ = pending_.back().at;
        pending_.pop_back();
        alarm.running_ = false;
        ++events_;
        alarm.action_();
    }
    now_ = end;
}

void Scheduler::insert(Alarm& alarm, Time at, bool late) {
    if (at < now_) {
        throw std::logic_error("An alarm was set in the past");
    }
    const Entry entry{at, nextOrder_++ | (late ? std::uint64_t{1} << 63U : 0), &alarm};
    std::size_t place = pending_.size();
    pending_.push_back(entry);
    for (; place > 0 && pending_[place - 1].before(entry); --place) {
        pending_[place] = pending_[place - 1];
    }
    pending_[place] = entry;
    alarm.running_ = true;
}

void Scheduler::remove(Alarm& alarm) {
    pending_.erase(std::find_if(pending_.begin(), pending_.end(),
                                [&](const Entry& entry) { return entry.alarm == &alarm; }));
    alarm.running_ = false;
}

}  // namespace rekeysim::embedded
