#include "rekeysim/core/keys/key_link.h"

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

namespace rekeysim::core {
namespace {

std::uint64_t drawSeed(const std::function<double()>& random) {
    constexpr double twoTo32 = 4294967296.0;
    const auto high = static_cast<std::uint64_t>(random() * twoTo32);
    return (high << 32U) | static_cast<std::uint64_t>(random() * twoTo32);
}

std::string tooManyHeld(const std::string& setting, const std::string& holders) {
    return setting + " adds up to more than the limit of " + std::to_string(KeySupply::mostHeld / 1'000'000) +
           " million over all " + holders + ". Lower it, or use fewer tunnels.";
}

}  // namespace

KeySupply::KeySupply(std::unique_ptr<KeySource> source, const std::function<double()>& random,
                     Metrics& metrics)
    : source_(std::move(source)),
      metrics_(metrics),
      seed_(drawSeed(random)),
      store_(*source_, ~seed_, metrics),
      comesAtOnce_(source_->hops.empty() && source_->outages.empty() && !source_->q3p &&
                   source_->delivery.isDirect()) {
    metrics.addKeyStock([this](Time now) { return storedBits(now); });
    metrics.addKeyEpsilon([this] { return epsilon(); });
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
    if (stream.keyBytes == 0) {
        keysInRequests_ += source_->delivery.keysPerRequest(8 * static_cast<std::int64_t>(keyBytes));
    }
    if (keysInRequests_ > mostHeld) {
        throw std::invalid_argument(tooManyHeld("keysPerRequest", "key streams"));
    }
    stream.algorithm = algorithm;
    stream.keyBytes = keyBytes;
    stream.masterIsFirstEnd = name.master < name.slave;
    return KeyReader(*this, stream, role);
}

void KeySupply::reserve(const Parameters& parameters, const char* setting) {
    if ((reserved_[setting] += parameters.integer(setting)) > mostHeld) {
        parameters.reject(setting, tooManyHeld(setting, "tunnel ends"));
    }
}

void KeySupply::Stream::forgetRead() {
    for (; firstPosition < std::min(nextPosition[0], nextPosition[1]); ++firstPosition) {
        keys.pop();
    }
}

Time KeySupply::ask(Stream& stream, Role role, Time now) {
    const auto end = static_cast<std::size_t>(role);
    std::optional<Time>& dueAt = stream.dueAt[end];
    if (!dueAt) {
        if (stream.nextPosition[end] == stream.endPosition()) {
            request(stream, now);
        }
        const ClaimedKey& key = stream.keys[stream.nextPosition[end] - stream.firstPosition];
        dueAt = source_->delivery.fetched(now, key.offeredAt[end], !std::exchange(stream.opened[end], true));
    }
    return *dueAt;
}

void KeySupply::request(Stream& stream, Time now) {
    const std::int64_t count = source_->delivery.keysPerRequest(stream.keyBits());
    EndTimes stored = store_.claim(now, count * stream.keyBits());
    if (!stream.masterIsFirstEnd) {
        std::swap(stored[0], stored[1]);
    }
    const EndTimes offeredAt = source_->delivery.offered(now, stored);
    for (std::int64_t i = 0; i < count; ++i) {
        stream.keys.push({nextSerial_++, offeredAt});
    }
}

bool KeySupply::hasCome(Stream& stream, Role role, Time now) {
    if (!comesAtOnce_) {
        return ask(stream, role, now) <= now;
    }
    if (stream.nextPosition[static_cast<int>(role)] == stream.endPosition()) {
        metrics_.keyGenerated(stream.keyBits());
        stream.keys.push({nextSerial_++, {now, now}});
    }
    return true;
}

std::int64_t KeySupply::storedBits(Time now) {
    std::int64_t bits = store_.balance(now);
    for (const auto& [name, stream] : streams_) {
        const std::uint64_t unread =
            stream.endPosition() - stream.nextPosition[static_cast<int>(Role::master)];
        bits += static_cast<std::int64_t>(unread) * stream.keyBits();
    }
    return bits;
}

void KeySupply::noteConsumed(Stream& stream, Time now) {
    metrics_.keyConsumed(now, stream.keyBits());
    if (!metrics_.measures(now)) {
        stream.inUseAtWarmup = bitsConsumed_;
        bitsConsumedInWarmup_ += stream.keyBits();
    }
    bitsConsumed_ += stream.keyBits();
}

// A block's ε holds for any part of it, so a block counts in full if one of its bits is in use after the
// warm-up.
double KeySupply::epsilon() const {
    std::vector<std::pair<std::int64_t, std::int64_t>> inUse;
    if (bitsConsumed_ > bitsConsumedInWarmup_) {
        inUse.emplace_back(bitsConsumedInWarmup_, bitsConsumed_ - 1);
    }
    for (const auto& [name, stream] : streams_) {
        if (const auto first = stream.inUseAtWarmup) {
            inUse.emplace_back(*first, *first + stream.keyBits() - 1);
        }
    }
    std::sort(inUse.begin(), inUse.end());
    const std::int64_t blockBits = source_->epsilon.blockBits;
    std::int64_t blocks = 0;
    std::int64_t firstUncounted = 0;
    for (const auto& [firstBit, lastBit] : inUse) {
        const std::int64_t end = (lastBit / blockBits) + 1;
        blocks += end - std::max(firstUncounted, firstBit / blockBits);
        firstUncounted = end;
    }
    return static_cast<double>(blocks) * source_->epsilon.perBlock;
}

std::optional<Key> KeyReader::take(Time now) {
    KeyRef key;
    return takeRef(key, now) ? std::optional(Key(key)) : std::nullopt;
}

bool KeyReader::takeRef(KeyRef& key, Time now) {
    if (!supply_->hasCome(*stream_, role_, now)) {
        return false;
    }
    constexpr std::size_t wordsPerKey = Key::maxBytes / 8;
    const std::uint64_t taken = position();
    const std::uint64_t serial = stream_->keys[taken - stream_->firstPosition].serial;
    moveTo(taken + 1);
    key = {taken, stream_->keyBytes, supply_->seed_, serial * wordsPerKey};
    return true;
}

void KeyReader::skipTo(std::uint64_t position) {
    if (position < this->position() || position > stream_->endPosition()) {
        throw std::logic_error("A key stream cannot go back, or skip keys that have not come");
    }
    noteDiscarded(position - this->position());
    moveTo(position);
}

void KeyReader::moveTo(std::uint64_t position) {
    if (position != this->position()) {
        stream_->dueAt[static_cast<int>(role_)].reset();
    }
    stream_->nextPosition[static_cast<int>(role_)] = position;
    stream_->forgetRead();
}

void KeyReader::noteConsumed(Time now) {
    if (role_ == Role::master) {
        supply_->noteConsumed(*stream_, now);
    }
}

void KeyReader::noteDiscarded(std::size_t keys) {
    if (role_ == Role::master) {
        supply_->metrics_.keyDiscarded(static_cast<std::int64_t>(keys) * keyBits());
    }
}

}  // namespace rekeysim::core
