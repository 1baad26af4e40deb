#include "rekeysim/core/keys/key_manager.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace rekeysim::core {

KeyStream::KeyStream(const Opening& opening)
    : host_(opening.host),
      role_(opening.role),
      keyBytes_(opening.keyBytes),
      metrics_(opening.metrics),
      lookUpTime_(opening.lookUpTime),
      position_(opening.position),
      timer_(host_, [this] { serve(); }) {
    if (keyBytes_ == 0 || keyBytes_ > Key::maxBytes) {
        throw std::invalid_argument("A key cannot have " + std::to_string(keyBytes_) + " bytes");
    }
}

void KeyStream::fetchNext(Answer answer, Time patience) {
    const Time now = host_.now();
    const Time deadline = after(now, patience);
    if (KeyReply reply; waiting_.empty() && tryToAnswer(next, deadline, reply) <= now) {
        answer(reply);
        return;
    }
    waiting_.push_back({next, std::move(answer), now, deadline});
    serve();
}

void KeyStream::fetch(std::uint64_t id, Answer answer, Time patience) {
    const Time now = host_.now();
    lookUps_.push_back({id, std::move(answer), after(now, lookUpTime_), after(now, patience)});
    serve();
}

void KeyStream::cancel() {
    lookUps_.clear();
    waiting_.clear();
    timer_.stop();
}

void KeyStream::skipTo(std::uint64_t position) {
    if (position < position_) {
        throw std::logic_error("A key stream cannot go back");
    }
    if (position > position_) {
        noteDiscarded(position - position_);
        position_ = position;
        moved();
    }
}

void KeyStream::noteConsumed() {
    if (role_ == Role::master) {
        metrics_.keyConsumed(host_.now(), keyBits());
        consumed();
    }
}

void KeyStream::noteDiscarded(std::size_t keys) {
    if (role_ == Role::master) {
        metrics_.keyDiscarded(static_cast<std::int64_t>(keys) * keyBits());
    }
}

// A request leaves its list before it is answered, as the answer may ask again.
void KeyStream::serve() {
    const Time now = host_.now();
    const auto nextLookUp = [this] {
        return lookUps_.empty() ? never : std::min(lookUps_.front().readyAt, lookUps_.front().deadline);
    };
    while (nextLookUp() <= now) {
        Request request = std::move(lookUps_.front());
        lookUps_.pop_front();
        admit(std::move(request));
    }
    while (!waiting_.empty()) {
        KeyReply reply;
        if (const Time again = tryToAnswer(waiting_.front().id, waiting_.front().deadline, reply);
            again > now) {
            timer_.startAt(std::min(again, nextLookUp()));
            return;
        }
        const Answer answer = std::move(waiting_.front().answer);
        waiting_.pop_front();
        answer(reply);
    }
    timer_.startAt(nextLookUp());
}

void KeyStream::admit(Request request) {
    if (request.readyAt > host_.now()) {
        request.answer({KeyReply::Status::timedOut, {}});
    } else if (!isIssued(request.id)) {
        request.answer({KeyReply::Status::notIssued, {}});
    } else {
        const auto place = std::partition_point(waiting_.begin(), waiting_.end(),
                                                [&](const Request& each) { return each.id <= request.id; });
        waiting_.insert(place, std::move(request));
    }
}

Time KeyStream::tryToAnswer(std::uint64_t id, Time deadline, KeyReply& reply) {
    const Time now = host_.now();
    if (id < position_) {
        reply = {KeyReply::Status::gone, {id}};
        return now;
    }
    if (id != next) {
        skipTo(id);
    }
    if (const Time again = look(reply, id != next); again > now) {
        reply.status = KeyReply::Status::timedOut;
        return std::min(again, deadline);
    }
    reply.key.position = position_++;
    moved();
    return now;
}

}  // namespace rekeysim::core
