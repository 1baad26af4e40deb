#include "rekeysim/core/protocols/ipseq/handshake_keys.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim::core::ipseq {
namespace {

constexpr std::size_t handshakeKeyBytes = 32;

/// `side` is this peer's role in the stream, and `end` the end that is opened.
KeyReader openHandshakeKeys(const Settings& settings, const char* purpose, Role side, Role end) {
    const ProtocolContext& context = settings.context;
    return context.keys.open(context.streamName(side, purpose), end, "qkey", handshakeKeyBytes).value();
}

}  // namespace

HandshakeKeys::HandshakeKeys(const Settings& settings, std::function<void(bool)> waits)
    : own_(settings, openHandshakeKeys(settings, "qkeys", Role::master, Role::master), Line::Use::handshake,
           std::move(waits)),
      peers_(settings, openHandshakeKeys(settings, "qkeys", Role::slave, Role::slave), Line::Use::handshake),
      wasted_(settings, openHandshakeKeys(settings, "wasted", Role::master, Role::master), Line::Use::waste),
      issuedByPeer_(openHandshakeKeys(settings, "qkeys", Role::slave, Role::master)),
      wastedAtPeer_(openHandshakeKeys(settings, "wasted", Role::master, Role::slave)),
      wastedHere_(openHandshakeKeys(settings, "wasted", Role::master, Role::master)) {}

void HandshakeKeys::fetchNew(Answer answer) { own_.add(std::move(answer), std::nullopt); }

void HandshakeKeys::fetch(const Bytes& id, Answer answer) {
    if (id.size() != sizeof(std::uint64_t)) {
        answer(std::nullopt);
        return;
    }
    const auto position = readBigEndian<std::uint64_t>(id.data());
    if (position < issuedByPeer_.position()) {
        peers_.add(std::move(answer), position);
    } else {
        wastedAtPeer_.skipTo(wastedHere_.position());
        wasted_.add(std::move(answer), std::nullopt);
    }
}

HandshakeKeys::Line::Line(const Settings& settings, const KeyReader& reader, Use use,
                          std::function<void(bool)> waits)
    : settings_(settings),
      host_(settings.context.host),
      reader_(reader),
      use_(use),
      waits_(std::move(waits)),
      patience_(std::max(settings.qkiDelay, settings.context.parameters.duration("quantumKeyWait"))),
      drained_(settings.context.metrics.tally("keyBitsDrained", Tally::Kind::total)),
      timer_(host_, [this] { serve(); }) {}

void HandshakeKeys::Line::add(Answer answer, std::optional<std::uint64_t> position) {
    if (settings_.fault == Fault::missing) {
        answer(std::nullopt);
        return;
    }
    requests_.push_back({std::move(answer), position, host_.now()});
    if (requests_.size() == 1) {
        timer_.startAfter(settings_.qkiDelay);
    }
}

void HandshakeKeys::Line::serve() {
    const Time now = host_.now();
    while (!requests_.empty()) {
        const Request& request = requests_.front();
        if (const Time readyAt = after(request.madeAt, settings_.qkiDelay); readyAt > now) {
            timer_.startAt(readyAt);
            return;
        }
        std::optional<ike::SharedKey> shared;
        // A key behind the reader has been used or passed over, and is not given twice.
        if (const std::uint64_t position = request.position.value_or(reader_.position());
            position >= reader_.position()) {
            reader_.skipTo(position);
            if (const auto key = reader_.take(now)) {
                shared = handOut(*key);
            } else if (const Time deadline = after(request.madeAt, patience_); deadline > now) {
                timer_.startAt(std::min(deadline, reader_.retryAt()));
                waits_(true);
                return;
            }
        }
        waits_(false);
        // The answer may make another request.
        const Answer answer = std::move(requests_.front().answer);
        requests_.pop_front();
        answer(std::move(shared));
    }
}

ike::SharedKey HandshakeKeys::Line::handOut(const Key& key) {
    if (use_ == Use::waste) {
        reader_.noteDiscarded(1);
        drained_.add(host_.now(), static_cast<double>(reader_.keyBits()));
    } else {
        reader_.noteConsumed(host_.now());
    }
    ike::SharedKey shared{Bytes(sizeof key.position), Bytes(key.bytes.data(), key.bytes.data() + key.size)};
    writeBigEndian(key.position, shared.id.data());
    if (settings_.fault == Fault::wrongHandshakeKeys) {
        settings_.spoil(shared.secret.data());
    }
    return shared;
}

}  // namespace rekeysim::core::ipseq
