#include "rekeysim/core/protocols/encryptor/receiver.h"

#include <tuple>
#include <utility>

namespace rekeysim::core::encryptor {

Receiver::Receiver(Host& host, KeyReader reader)
    : host_(host), reader_(reader), keyTimer_(host, [this] { takeKey(); }) {}

void Receiver::fetchKey(std::function<void()> confirm) {
    confirm_ = std::move(confirm);
    takeKey();
}

void Receiver::takeKey() {
    const std::optional<Key> key = reader_.take(host_.now());
    if (!key) {
        keyTimer_.startAt(reader_.retryAt());
        return;
    }
    fingerprints_.push_back(key->fingerprint());
    if (fingerprints_.size() > mostKeys) {
        eraseOldestKey();
    }
    // The sender may name the next key from inside the call.
    std::exchange(confirm_, nullptr)();
}

void Receiver::eraseOldestKey() {
    fingerprints_.pop_front();
    ++firstPosition_;
}

Fate Receiver::decipher(const Seal& seal) {
    if (seal.hasShim) {
        if (lastShim_ && std::tie(seal.keyPosition, seal.counter) <=
                             std::tie(lastShim_->keyPosition, lastShim_->counter)) {
            return Fate::replayed;
        }
        lastShim_ = {seal.keyPosition, seal.counter};
        framesSinceShim_ = 0;
        while (firstPosition_ < seal.keyPosition && !fingerprints_.empty()) {
            eraseOldestKey();
        }
    } else {
        ++framesSinceShim_;
    }
    const bool inStep = lastShim_ && lastShim_->keyPosition == firstPosition_ && !fingerprints_.empty() &&
                        fingerprints_.front() == seal.keyFingerprint &&
                        lastShim_->counter + framesSinceShim_ == seal.counter;
    return inStep ? Fate::deciphered : Fate::outOfSync;
}

}  // namespace rekeysim::core::encryptor
