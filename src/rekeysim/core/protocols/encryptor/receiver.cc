#include "rekeysim/core/protocols/encryptor/receiver.h"

#include <tuple>

namespace rekeysim::core::encryptor {

void Receiver::fetchKey(std::uint64_t position) {
    cancel();
    keys_->skipTo(position);
    keys_->fetchNext([this](const KeyReply& reply) {
        if (fingerprints_.empty()) {
            firstPosition_ = reply.key.position;
        }
        // A restart can leave a gap.
        fingerprints_.resize(reply.key.position - firstPosition_);
        fingerprints_.push_back(reply.key.fingerprint());
        while (fingerprints_.size() > mostKeys) {
            eraseOldestKey();
        }
        tellPeer_({reply.given() ? Note::Kind::keyFetched : Note::Kind::keyMissing});
    });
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
