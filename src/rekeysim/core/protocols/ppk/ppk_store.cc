#include "rekeysim/core/protocols/ppk/ppk_store.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace rekeysim::core::ppk {
namespace {

constexpr std::size_t loadedKept = 16;

}  // namespace

PpkStore::PpkStore(const ProtocolContext& context, std::unique_ptr<ike::SharedKeySource> source)
    : host_(context.host),
      source_(std::move(source)),
      reuseAge_(context.parameters.duration("ppkReuseAge")),
      agreed_(context.metrics.tally("ppksAgreed")),
      failures_(context.metrics.tally("ppkFailures")),
      reuses_(context.metrics.tally("ppkReuses", Tally::Kind::total)),
      delay_(context.metrics.tally("ppkDelay", Tally::Kind::mean)) {}

void PpkStore::fetchNew(Answer answer) {
    source_->fetchNew(
        [this, askedAt = host_.now(), answer = std::move(answer)](std::optional<ike::SharedKey> key) {
            const Time now = host_.now();
            if (!key) {
                failures_.add(now);
                if (!loaded_.empty() && now - loaded_.back().loadedAt < reuseAge_) {
                    reuses_.add(now);
                    key = loaded_.back();
                }
            } else if (!recall(key->id)) {
                agreed_.add(now);
                delay_.add(now, toSeconds(now - askedAt));
                load(*key);
            }
            answer(key ? std::optional(loaded_.back()) : std::nullopt);
        });
}

void PpkStore::fetch(const Bytes& id, Answer answer) {
    if (recall(id)) {
        answer(loaded_.back());
        return;
    }
    // A source may give a key only once, so two who wait for the same one both get what the first has loaded.
    source_->fetch(id, [this, id, answer = std::move(answer)](const std::optional<ike::SharedKey>& key) {
        if (key && !recall(id)) {
            load(*key);
        }
        answer(recall(id) ? std::optional(loaded_.back()) : std::nullopt);
    });
}

bool PpkStore::recall(const Bytes& id) {
    const auto found = std::find_if(loaded_.begin(), loaded_.end(),
                                    [&](const ike::SharedKey& each) { return each.id == id; });
    if (found == loaded_.end()) {
        return false;
    }
    std::rotate(found, found + 1, loaded_.end());
    return true;
}

void PpkStore::load(const ike::SharedKey& key) {
    if (loaded_.size() == loadedKept) {
        loaded_.pop_front();
    }
    loaded_.push_back(key);
    loaded_.back().loadedAt = host_.now();
}

}  // namespace rekeysim::core::ppk
