#include "rekeysim/embedded/scheduler.h"

#include <algorithm>
#include <stdexcept>

namespace rekeysim::embedded {

void Scheduler::runUntil(Time end) {
    while ((soonCount_ != 0 || refill()) && soon_[soonCount_ - 1]->queued_.at <= end) {
        Alarm& alarm = *soon_[--soonCount_];
        alarm.queued_.at = never;
        if (alarm.queued_.order == alarm.due_.order) {
            now_ = std::exchange(alarm.due_.at, never);
            ++events_;
            alarm.action_();
        } else if (alarm.running()) {
            insert(alarm);
        }
    }
    now_ = end;
}

void Scheduler::insert(Alarm& alarm) {
    if (alarm.due_.at < now_ || alarm.isQueued() || soonCount_ == mostSoon || !later_.empty()) {
        insertWithCare(alarm);
    } else {
        insertSoon(alarm);
    }
}

void Scheduler::insertSoon(Alarm& alarm) {
    const Turn turn{alarm.due_.at, alarm.due_.order};
    std::size_t place = soonCount_++;
    for (; place > 0 && soon_[place - 1]->queued_.before(turn); --place) {
        soon_[place] = soon_[place - 1];
    }
    soon_[place] = &alarm;
    alarm.queued_ = turn;
}

void Scheduler::insertWithCare(Alarm& alarm) {
    if (alarm.due_.at < now_) {
        alarm.stop();
        throw std::logic_error("An alarm was set in the past");
    }
    if (alarm.isQueued()) {
        remove(alarm);
    }
    if (soonCount_ == mostSoon) {
        push(*soon_.front());
        std::copy(soon_.begin() + 1, soon_.end(), soon_.begin());
        --soonCount_;
    }
    if (!later_.empty() && later_.front().before(alarm.due_)) {
        alarm.queued_ = alarm.due_;
        push(alarm);
    } else {
        insertSoon(alarm);
    }
}

void Scheduler::remove(Alarm& alarm) {
    if (alarm.ticket_ != notInHeap) {
        removeAt(tickets_[alarm.ticket_].place);
    } else {
        soonCount_ = std::remove(soon_.begin(), soon_.begin() + soonCount_, &alarm) - soon_.begin();
    }
    alarm.queued_.at = never;
}

// Taking several at once lets the short alarms of the links, which fall between them, bypass the heap.
bool Scheduler::refill() {
    soonCount_ = std::min(later_.size(), mostSoon / 2);
    for (std::size_t place = soonCount_; place-- > 0;) {
        soon_[place] = tickets_[later_.front().ticket].alarm;
        removeAt(0);
    }
    return soonCount_ != 0;
}

void Scheduler::push(Alarm& alarm) {
    if (freeTickets_.empty()) {
        freeTickets_.push_back(tickets_.size());
        tickets_.emplace_back();
    }
    const std::size_t ticket = alarm.ticket_ = freeTickets_.back();
    freeTickets_.pop_back();
    tickets_[ticket].alarm = &alarm;
    later_.emplace_back();
    siftUp(later_.size() - 1, {alarm.queued_, ticket});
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
