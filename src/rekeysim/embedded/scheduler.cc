#include "rekeysim/embedded/scheduler.h"

#include <algorithm>
#include <stdexcept>

namespace rekeysim::embedded {

void Scheduler::runUntil(Time end) {
    while ((!soon_.empty() || refill()) && soon_.back().at <= end) {
        Alarm& alarm = *soon_.back().alarm;
        now_ = soon_.back().at;
        soon_.pop_back();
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
    const Entry entry{{at, nextOrder_++ | (late ? std::uint64_t{1} << 63U : 0)}, &alarm};
    alarm.running_ = true;
    if (!later_.empty() && later_.front().before(entry)) {
        push(entry);
        return;
    }
    std::size_t place = soon_.size();
    soon_.push_back(entry);
    for (; place > 0 && soon_[place - 1].before(entry); --place) {
        soon_[place] = soon_[place - 1];
    }
    soon_[place] = entry;
    if (soon_.size() > mostSoon) {
        push(soon_.front());
        soon_.erase(soon_.begin());
    }
}

void Scheduler::remove(Alarm& alarm) {
    if (alarm.ticket_ != notInHeap) {
        removeAt(tickets_[alarm.ticket_].place);
    } else {
        soon_.erase(std::find_if(soon_.begin(), soon_.end(),
                                 [&](const Entry& entry) { return entry.alarm == &alarm; }));
    }
    alarm.running_ = false;
}

// Taking several at once lets the short alarms of the links, which fall between them, bypass the heap.
bool Scheduler::refill() {
    soon_.resize(std::min(later_.size(), mostSoon / 2));
    for (auto entry = soon_.rbegin(); entry != soon_.rend(); ++entry) {
        *entry = {later_.front(), tickets_[later_.front().ticket].alarm};
        removeAt(0);
    }
    return !soon_.empty();
}

void Scheduler::push(const Entry& entry) {
    if (freeTickets_.empty()) {
        freeTickets_.push_back(tickets_.size());
        tickets_.emplace_back();
    }
    const std::size_t ticket = entry.alarm->ticket_ = freeTickets_.back();
    freeTickets_.pop_back();
    tickets_[ticket].alarm = entry.alarm;
    later_.emplace_back();
    siftUp(later_.size() - 1, {entry, ticket});
}

// The gap sinks to a leaf first, as the last entry, which fills it, most likely belongs down there.
void Scheduler::removeAt(std::size_t place) {
    freeTickets_.push_back(later_[place].ticket);
    tickets_[freeTickets_.back()].alarm->ticket_ = notInHeap;
    const Waiting last = later_.back();
    later_.pop_back();
    const std::size_t size = later_.size();
    if (place == size) {
        return;
    }
    for (std::size_t child = (2 * place) + 1; child < size; child = (2 * place) + 1) {
        if (child + 1 < size) {
            child += static_cast<std::size_t>(later_[child + 1].before(later_[child]));
        }
        put(place, later_[child]);
        place = child;
    }
    siftUp(place, last);
}

void Scheduler::siftUp(std::size_t place, const Waiting& entry) {
    for (; place > 0 && entry.before(later_[(place - 1) / 2]); place = (place - 1) / 2) {
        put(place, later_[(place - 1) / 2]);
    }
    put(place, entry);
}

void Scheduler::put(std::size_t place, const Waiting& entry) {
    later_[place] = entry;
    tickets_[entry.ticket].place = place;
}

}  // namespace rekeysim::embedded
