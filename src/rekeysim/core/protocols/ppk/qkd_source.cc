#include "rekeysim/core/protocols/ppk/qkd_source.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/protocols/ppk/message.h"

namespace rekeysim::core::ppk {
namespace {

/// `ownRole` picks the stream, and `end` the end of it.
KeyReader ppkStream(const ProtocolContext& context, Role ownRole, Role end) {
    return context.keys.open(context.streamName(ownRole, "ppk"), end, "ppk", secretBytes).value();
}

/// The identifier is even for the stream of the lower address, and odd for the other.
ike::SharedKey ppkOf(const Key& key, bool lowerMaster) {
    return {bytesOf((2 * key.position) + (lowerMaster ? 0 : 1)),
            Bytes(key.bytes.data(), key.bytes.data() + key.size)};
}

}  // namespace

QkdSource::QkdSource(const ProtocolContext& context)
    : host_(context.host),
      timeout_(context.parameters.duration("ppkTimeout")),
      lowerEnd_(context.local < context.peer),
      own_(ppkStream(context, Role::master, Role::master)),
      peers_(ppkStream(context, Role::slave, Role::slave)),
      issued_(ppkStream(context, Role::slave, Role::master)),
      ownTimer_(host_, [this] { serveOwn(); }),
      peersTimer_(host_, [this] { servePeers(); }) {}

void QkdSource::fetchNew(Answer answer) {
    ownRequests_.push_back({after(host_.now(), timeout_), std::move(answer)});
    serveOwn();
}

void QkdSource::fetch(const Bytes& id, Answer answer) {
    if (id.size() == sizeof(std::uint64_t)) {
        const auto number = readBigEndian<std::uint64_t>(id.data());
        if ((number % 2 == 1) == lowerEnd_ && number / 2 < issued_.position()) {
            peersRequests_.emplace(number / 2, Request{after(host_.now(), timeout_), std::move(answer)});
            servePeers();
            return;
        }
    }
    answer(std::nullopt);
}

// A key that comes after its request has timed out stays in the stream for the next.
void QkdSource::serveOwn() {
    const Time now = host_.now();
    while (!ownRequests_.empty()) {
        const std::optional<Key> key = own_.take(now);
        if (!key && now < ownRequests_.front().deadline) {
            ownTimer_.startAt(std::min(own_.retryAt(), ownRequests_.front().deadline));
            return;
        }
        const Answer answer = std::move(ownRequests_.front().answer);
        ownRequests_.pop_front();
        if (key) {
            own_.noteConsumed(now);
        }
        answer(key ? std::optional(ppkOf(*key, lowerEnd_)) : std::nullopt);
    }
}

void QkdSource::servePeers() {
    const Time now = host_.now();
    while (!peersRequests_.empty()) {
        const auto& [position, request] = *peersRequests_.begin();
        std::optional<Key> key;
        if (position >= peers_.position()) {
            peers_.skipTo(position);
            key = peers_.take(now);
            if (!key && now < request.deadline) {
                peersTimer_.startAt(std::min(peers_.retryAt(), request.deadline));
                return;
            }
        }
        // The stream gives a key once, so all who wait for it share it.
        const std::uint64_t served = position;
        while (const auto waiting = peersRequests_.extract(served)) {
            waiting.mapped().answer(key ? std::optional(ppkOf(*key, !lowerEnd_)) : std::nullopt);
        }
    }
}

}  // namespace rekeysim::core::ppk
