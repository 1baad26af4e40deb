#include "rekeysim/core/protocols/ipseq/handshake_keys.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace rekeysim::core::ipseq {
namespace {

constexpr std::size_t handshakeKeyBytes = 32;

}  // namespace

HandshakeKeys::HandshakeKeys(const Settings& settings, std::function<void(bool)> waits)
    : settings_(settings),
      host_(settings.context.host),
      waits_(std::move(waits)),
      patience_(
          std::max(Time(0), settings.context.parameters.duration("quantumKeyWait") - settings.qkiDelay)),
      own_(settings.context.openKeys(Role::master, "qkeys", handshakeKeyBytes)),
      peers_(settings.context.openKeys(Role::slave, "qkeys", handshakeKeyBytes)),
      wasted_(settings.context.openKeys(Role::master, "wasted", handshakeKeyBytes)),
      drained_(settings.context.metrics.tally("keyBitsDrained", Tally::Kind::total)),
      agenda_(host_) {}

void HandshakeKeys::fetchNew(Answer answer) {
    delayed(answer, [this, answer] {
        ++ownRequests_;
        own_->fetchNext(
            [this, answer](const KeyReply& reply) {
                waits_(--ownRequests_ > 0);
                if (reply.given()) {
                    own_->noteConsumed();
                }
                answer(sharedKeyIn(reply));
            },
            patience_);
        waits_(ownRequests_ > 0);
    });
}

void HandshakeKeys::fetch(const Bytes& id, Answer answer) {
    if (id.size() != sizeof(std::uint64_t)) {
        answer(std::nullopt);
        return;
    }
    delayed(answer, [this, answer, position = numberAt<std::uint64_t>(id, 0)] {
        peers_->fetch(
            position,
            [this, answer](const KeyReply& reply) {
                reply.status == KeyReply::Status::notIssued ? waste(answer) : answer(sharedKeyIn(reply));
            },
            patience_);
    });
}

void HandshakeKeys::delayed(const Answer& answer, std::function<void()> ask) {
    if (settings_.fault == Fault::missing) {
        answer(std::nullopt);
    } else {
        agenda_.add(after(host_.now(), settings_.qkiDelay), std::move(ask));
    }
}

void HandshakeKeys::waste(const Answer& answer) {
    wasted_->fetchNext(
        [this, answer](const KeyReply& reply) {
            if (reply.given()) {
                wasted_->noteDiscarded(1);
                drained_.add(host_.now(), static_cast<double>(wasted_->keyBits()));
            }
            answer(sharedKeyIn(reply));
        },
        patience_);
}

std::optional<ike::SharedKey> HandshakeKeys::sharedKeyIn(const KeyReply& reply) const {
    if (!reply.given()) {
        return std::nullopt;
    }
    ike::SharedKey shared{bytesOf(reply.key.position), reply.key.secret()};
    if (settings_.fault == Fault::wrongHandshakeKeys) {
        settings_.spoil(shared.secret.data());
    }
    return shared;
}

}  // namespace rekeysim::core::ipseq
