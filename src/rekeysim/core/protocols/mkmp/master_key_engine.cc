#include "rekeysim/core/protocols/mkmp/master_key_engine.h"

#include <utility>

namespace rekeysim::core::mkmp {

MasterKeyEngine::MasterKeyEngine(const ProtocolContext& context, const Settings& settings, Install install,
                                 std::function<void()> fetched)
    : host_(context.host),
      metrics_(context.metrics),
      settings_(settings),
      install_(std::move(install)),
      drawTimer_(host_, [this] { draw(); }),
      overdueTimer_(host_, [this] { noteOverdue(); }),
      fetchTimer_(host_, std::move(fetched)) {
    if (!settings.usesQkd) {
        key_ = MasterKey::manual(context.parameters.text("masterKey"));
        return;
    }
    const StreamName name = context.streamName(settings.leads ? Role::master : Role::slave, "mkmp");
    leader_ = context.keys.open(name, Role::master, "mkmp", MasterKey::pairBytes);
    if (!settings.leads) {
        follower_ = context.keys.open(name, Role::slave, "mkmp", MasterKey::pairBytes);
    }
}

void MasterKeyEngine::start() {
    if (key_) {
        install_(*key_);
    } else if (settings_.leads) {
        setStarved(true);
        draw();
    }
}

void MasterKeyEngine::draw() {
    const Time now = host_.now();
    KeyReader& reader = leader_.value();
    const std::optional<Key> key = reader.take(now);
    if (!key) {
        drawTimer_.startAt(reader.retryAt());
        return;
    }
    reader.noteConsumed(now);
    if (key->position > 0) {
        changes_.add(now);
    }
    setStarved(false);
    drawTimer_.startAfter(settings_.refreshAge(settings_.masterKeyLifetime));
    overdueTimer_.startAfter(settings_.masterKeyLifetime);
    install_(MasterKey::fromSupply(*key));
}

// Only the leader knows that the supply lacks a key, so it counts for both directions.
void MasterKeyEngine::noteOverdue() {
    setStarved(true);
    metrics_.count(host_.now(), Event::keyChangePostponed);
    metrics_.count(host_.now(), Event::keyChangePostponed);
    overdueTimer_.startAfter(settings_.refreshAge(settings_.masterKeyLifetime));
}

void MasterKeyEngine::setStarved(bool starved) {
    if (std::exchange(starved_, starved) != starved) {
        metrics_.senderStarved(host_.now(), starved);
        metrics_.senderStarved(host_.now(), starved);
    }
}

bool MasterKeyEngine::offers(MasterKeyId id) const {
    return follower_ && leader_ &&
           ((key_ && key_->id == id) || (id > follower_->position() && id <= leader_->position()));
}

const MasterKey* MasterKeyEngine::fetch(MasterKeyId id) {
    if (!key_ || key_->id != id) {
        KeyReader& reader = follower_.value();
        reader.skipTo(id - 1);
        const std::optional<Key> key = reader.take(host_.now());
        if (!key) {
            fetchTimer_.startAt(reader.retryAt());
            return nullptr;
        }
        key_ = MasterKey::fromSupply(*key);
    }
    return &*key_;
}

}  // namespace rekeysim::core::mkmp
