#include "rekeysim/core/keys/key_supply.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace rekeysim::core {
namespace {

// The n-th output of the SplitMix64 generator. Simulated keys must differ and repeat with the seed;
// they need not be secret.
std::uint64_t randomWord(std::uint64_t seed, std::uint64_t n) {
    std::uint64_t word = seed + ((n + 1) * 0x9e3779b97f4a7c15ULL);
    word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9ULL;
    word = (word ^ (word >> 27U)) * 0x94d049bb133111ebULL;
    return word ^ (word >> 31U);
}

std::uint64_t drawSeed(const std::function<double()>& random) {
    constexpr double twoTo32 = 4294967296.0;
    const auto high = static_cast<std::uint64_t>(random() * twoTo32);
    return (high << 32U) | static_cast<std::uint64_t>(random() * twoTo32);
}

}  // namespace

KeySupply::KeySupply(std::unique_ptr<KeySource> source, const std::function<double()>& random,
                     Metrics& metrics)
    : source_(std::move(source)), metrics_(metrics), seed_(drawSeed(random)) {
    metrics.addKeyStock([this](Time now) { return storedBits(now); });
}

std::optional<KeyReader> KeySupply::open(const StreamName& name, Role role, std::string_view algorithm,
                                         std::size_t keyBytes) {
    if (keyBytes == 0 || keyBytes > Key::maxBytes) {
        throw std::invalid_argument("A key cannot have " + std::to_string(keyBytes) + " bytes");
    }
    Stream& stream = streams_[name];
    if (stream.keyBytes != 0 && (stream.algorithm != algorithm || stream.keyBytes != keyBytes)) {
        return std::nullopt;
    }
    stream.algorithm = algorithm;
    stream.keyBytes = keyBytes;
    return KeyReader(*this, stream, role);
}

void KeySupply::Stream::forgetRead() {
    for (; firstPosition < std::min(nextPosition[0], nextPosition[1]); ++firstPosition) {
        serials.pop_front();
    }
}

void KeySupply::request(Stream& stream, Time now) {
    // What came before this request fills the store first, and may have overflowed it.
    serve(now);
    if (!stream.waiting && stream.endPosition() == std::max(stream.nextPosition[0], stream.nextPosition[1])) {
        stream.waiting = true;
        waiting_.push_back(&stream);
        waitingBits_ += stream.keyBits();
        serve(now);
    }
}

void KeySupply::serve(Time now) {
    const std::int64_t fresh =
        source_->collect(now, std::max<std::int64_t>(0, waitingBits_ - unclaimedBits_));
    metrics_.keyGenerated(fresh);
    unclaimedBits_ += fresh;
    while (!waiting_.empty() && waiting_.front()->keyBits() <= unclaimedBits_) {
        Stream& stream = *waiting_.front();
        waiting_.pop_front();
        waitingBits_ -= stream.keyBits();
        unclaimedBits_ -= stream.keyBits();
        stream.serials.push_back(nextSerial_++);
        stream.waiting = false;
    }
    const std::int64_t overflow = std::max<std::int64_t>(0, unclaimedBits_ - source_->capacityBits());
    metrics_.keyDiscarded(overflow);
    unclaimedBits_ -= overflow;
}

Time KeySupply::servedAt(const Stream& stream) const {
    std::int64_t bits = -unclaimedBits_;
    for (const Stream* waiter : waiting_) {
        bits += waiter->keyBits();
        if (waiter == &stream) {
            return source_->timeOf(bits);
        }
    }
    throw std::logic_error("The key stream is not waiting for a key");
}

Key KeySupply::keyAt(const Stream& stream, std::uint64_t position) const {
    constexpr std::size_t wordsPerKey = Key::maxBytes / 8;
    const std::uint64_t serial = stream.serials[position - stream.firstPosition];
    Key key;
    key.position = position;
    key.size = stream.keyBytes;
    for (std::size_t i = 0; 8 * i < key.size; ++i) {
        const std::uint64_t word = randomWord(seed_, (serial * wordsPerKey) + i);
        for (std::size_t byte = 0; byte < 8; ++byte) {
            key.bytes[(8 * i) + byte] = static_cast<std::uint8_t>(word >> (8 * byte));
        }
    }
    return key;
}

std::int64_t KeySupply::storedBits(Time now) {
    serve(now);
    std::int64_t bits = unclaimedBits_;
    for (const auto& [name, stream] : streams_) {
        const std::uint64_t unread =
            stream.endPosition() - stream.nextPosition[static_cast<int>(Role::master)];
        bits += static_cast<std::int64_t>(unread) * stream.keyBits();
    }
    return bits;
}

std::optional<Key> KeyReader::take(Time now) {
    if (position() == stream_->endPosition()) {
        supply_->request(*stream_, now);
        if (position() == stream_->endPosition()) {
            return std::nullopt;
        }
    }
    const Key key = supply_->keyAt(*stream_, position());
    moveTo(position() + 1);
    return key;
}

void KeyReader::skipTo(std::uint64_t position) {
    if (position < this->position() || position > stream_->endPosition()) {
        throw std::logic_error("A key stream cannot go back, or skip keys that have not come");
    }
    noteDiscarded(position - this->position());
    moveTo(position);
}

void KeyReader::moveTo(std::uint64_t position) {
    stream_->nextPosition[static_cast<int>(role_)] = position;
    stream_->forgetRead();
}

void KeyReader::noteConsumed(Time now) {
    if (role_ == Role::master) {
        supply_->metrics_.keyConsumed(now, keyBits());
    }
}

void KeyReader::noteDiscarded(std::size_t keys) {
    if (role_ == Role::master) {
        supply_->metrics_.keyDiscarded(static_cast<std::int64_t>(keys) * keyBits());
    }
}

}  // namespace rekeysim::core
