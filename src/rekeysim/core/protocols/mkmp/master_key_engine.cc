#include "rekeysim/core/protocols/mkmp/master_key_engine.h"

#include <utility>

namespace rekeysim::core::mkmp {

MasterKeyEngine::MasterKeyEngine(const ProtocolContext& context, const Settings& settings, Install install)
    : host_(context.host),
      metrics_(context.metrics),
      settings_(settings),
      install_(std::move(install)),
      drawTimer_(host_, [this] { draw(); }),
      overdueTimer_(host_, [this] { noteOverdue(); }) {
    if (!settings.usesQkd) {
        key_ = MasterKey::manual(context.parameters.text("masterKey"));
        return;
    }
    metrics_.shareKeysWithReverse();
    host_.atCrash([this] { setStarved(false); });
    keys_ = context.openKeys(settings.leads ? Role::master : Role::slave, "mkmp", MasterKey::pairBytes);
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
    keys_->fetchNext([this](const KeyReply& reply) { drawn(reply.key); });
}

void MasterKeyEngine::drawn(const Key& key) {
    keys_->noteConsumed();
    if (key.position > 0) {
        changes_.add(host_.now());
    }
    setStarved(false);
    drawTimer_.startAfter(settings_.refreshAge(settings_.masterKeyLifetime));
    overdueTimer_.startAfter(settings_.masterKeyLifetime);
    install_(MasterKey::fromSupply(key));
}

// Only the leader knows that the supply lacks a key, so it counts for both directions.
void MasterKeyEngine::noteOverdue() {
    setStarved(true);
    metrics_.count(host_.now(), Event::keyChangePostponed);
    metrics_.reverse().count(host_.now(), Event::keyChangePostponed);
    overdueTimer_.startAfter(settings_.refreshAge(settings_.masterKeyLifetime));
}

void MasterKeyEngine::setStarved(bool starved) {
    if (std::exchange(starved_, starved) != starved) {
        metrics_.senderStarved(host_.now(), starved);
        metrics_.reverse().senderStarved(host_.now(), starved);
    }
}

// The last key is kept, as a forged message may have named it before the true one.
void MasterKeyEngine::fetch(MasterKeyId id, const std::function<void(const MasterKey*)>& answer) {
    if (key_ && key_->id == id) {
        answer(&*key_);
        return;
    }
    keys_->fetch(id - 1, [this, id, answer](const KeyReply& reply) {
        if (reply.given()) {
            key_ = MasterKey::fromSupply(reply.key);
        }
        answer(key_ && key_->id == id ? &*key_ : nullptr);
    });
}

}  // namespace rekeysim::core::mkmp
