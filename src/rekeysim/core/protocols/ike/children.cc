#include "rekeysim/core/protocols/ike/children.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "rekeysim/core/protocols/ike/standard_data_plane.h"

namespace rekeysim::core::ike {
namespace {

/// A child SA is rekeyed by then in any case, as sequence numbers end at 2^32.
constexpr double mostPacketsPerChild = 4e9;

Key keyFrom(const Bytes& material, std::size_t index, std::uint64_t position) {
    Key key{position, material.size() / 2, {}};
    std::copy_n(&material[index * key.size], key.size, key.bytes.begin());
    return key;
}

template <typename List, typename Test>
Children::Child* latestChild(List& children, Test test) {
    const auto found = std::find_if(children.rbegin(), children.rend(), test);
    return found == children.rend() ? nullptr : &*found;
}

}  // namespace

Children::Children(Local& local)
    : local_(local),
      standardPlane_(
          local.extensions.dataPlane != nullptr
              ? nullptr
              : std::make_unique<StandardDataPlane>(local.context, local.context.addDataChannel())),
      plane_(standardPlane_ ? *standardPlane_ : *local.extensions.dataPlane) {
    plane_.onSent = [this](int bytes) { noteSent(bytes); };
    plane_.onReceived = [this](Spi spi) { noteReceived(spi); };
}

// In turn from a random start, so that an SPI returns as late as it can.
Spi Children::newSpi() {
    if (spisGiven_ == 0) {
        spisGiven_ = local_.draws.word() >> 32U;
    }
    // Only a very long overlap can fill the space, and then it is cut short.
    if (installedSpis_.size() > spis_.mask / 2 && !retired_.empty()) {
        uninstall(retired_.front());
        retired_.pop_front();
    }
    Spi spi = 0;
    do {
        spi = spis_.inTurn(++spisGiven_);
    } while (installedSpis_.count(spi) > 0);
    return spi;
}

Children::Child& Children::add(IkeSpi owner, const Agreement& agreement) {
    const Bytes material = childKeyMaterial(local_.algorithms.prf, agreement.secret, agreement.inputs,
                                            2 * local_.algorithms.dataSuite->keyBytes);
    const std::size_t own = agreement.requested ? 0 : 1;
    Child& child = live_.emplace_back(local_.agenda);
    ++added_;
    child.sa = {agreement.inboundSpi,           agreement.outboundSpi, keyFrom(material, 1 - own, added_),
                keyFrom(material, own, added_), agreement.mixed,       agreement.sharedKeyLoadedAt};
    child.sa.outboundKey.fromQkd = agreement.mixed && local_.extensions.fromQkd;
    child.owner = owner;
    return child;
}

void Children::adopt(IkeSpi owner, const Agreement& agreement) {
    const Settings& settings = local_.settings;
    Child& child = add(owner, agreement);
    child.share = local_.jitter();
    if (const double drawn = settings.keyInterval(); drawn > 0) {
        const double seconds = std::max(drawn, toSeconds(Settings::shortestPeriod));
        child.rekeyAt = after(local_.now(), fromSeconds(seconds * child.share));
        child.expiresAt = after(local_.now(), fromSeconds(seconds * settings.expiryFactor));
        child.end.set(child.expiresAt, [this, &child] { expire(child); });
    }
    if (std::exchange(starved_, false)) {
        plane_.starve(false);
    }
    install(child);
    const bool overlaps = settings.overlap > Time(0);
    if (agreement.requested || !overlaps || sending_ == nullptr) {
        sendUnder(child);
    }
    for (Child& older : live_) {
        if (!overlaps && &older != &child) {
            uninstall(older);
        }
    }
}

void Children::discard(IkeSpi owner, const Agreement& agreement, bool receives) {
    Child& child = add(owner, agreement);
    child.doomed = true;
    if (receives && local_.settings.overlap > Time(0)) {
        install(child);
    }
}

Children::Child* Children::newest(IkeSpi owner) {
    return latestChild(live_, [&](const Child& child) { return child.owner == owner && !child.doomed; });
}

Children::Child* Children::withInbound(Spi spi) {
    return latestChild(live_, [&](const Child& child) { return child.sa.inboundSpi == spi; });
}

Children::Child* Children::withOutbound(Spi spi) {
    return latestChild(live_, [&](const Child& child) { return child.sa.outboundSpi == spi; });
}

std::vector<Spi> Children::doomed(IkeSpi owner) const {
    std::vector<Spi> spis;
    for (const Child& child : live_) {
        if (child.owner == owner && child.doomed) {
            spis.push_back(child.sa.inboundSpi);
        }
    }
    return spis;
}

void Children::install(Child& child) {
    child.installed = true;
    installedSpis_.insert(child.sa.inboundSpi);
    plane_.receiveUnder(child.sa);
}

void Children::uninstall(Child& child) {
    if (std::exchange(child.installed, false)) {
        installedSpis_.erase(child.sa.inboundSpi);
        sending_ = sending_ == &child ? nullptr : sending_;
        plane_.remove(child.sa);
    }
}

void Children::sendUnder(Child& child) {
    sending_ = &child;
    child.used = true;
    plane_.sendUnder(child.sa);
    local_.context.host.record(sendingSignal_, static_cast<double>(child.sa.outboundKey.position));
}

void Children::chooseSender() {
    if (sending_ != nullptr && !sending_->doomed) {
        return;
    }
    const auto oldestOf = [&](IkeSpi owner) {
        return std::find_if(live_.begin(), live_.end(),
                            [&](const Child& child) { return child.fresh() && child.owner == owner; });
    };
    // A delete shows that the peer has the next child, but not that it has any later one. So a child of the
    // same IKE SA comes first, and then the oldest of the newest IKE SA.
    if (const Child* latest = latestChild(live_, std::mem_fn(&Child::fresh))) {
        const auto sibling = sending_ != nullptr ? oldestOf(sending_->owner) : live_.end();
        sendUnder(sibling != live_.end() ? *sibling : *oldestOf(latest->owner));
        return;
    }
    // Without an overlap, a child whose successor has failed is of no use either.
    for (Child& child : live_) {
        child.doomed = true;
    }
    if (sending_ != nullptr) {
        uninstall(*sending_);
    }
}

void Children::abandon(Child& child) {
    child.doomed = true;
    chooseSender();
    uninstall(child);
}

void Children::expire(Child& child) {
    if (sending_ == &child) {
        local_.tallies.childExpiries.add(local_.now());
    }
    abandon(child);
    local_.wake();
}

void Children::retire(Child& child) {
    child.doomed = true;
    chooseSender();
    const auto place =
        std::find_if(live_.begin(), live_.end(), [&](const Child& each) { return &each == &child; });
    const Time end = std::min(child.expiresAt, after(local_.now(), local_.settings.overlap));
    if (!child.installed || end <= local_.now()) {
        uninstall(child);
        live_.erase(place);
        return;
    }
    retired_.splice(retired_.end(), live_, place);
    child.end.set(end, [this, place] {
        uninstall(*place);
        retired_.erase(place);
    });
}

void Children::retireAll(IkeSpi owner) {
    const auto owned = [&](const Child& child) { return child.owner == owner; };
    for (Child& child : live_) {
        child.doomed = child.doomed || owned(child);
    }
    while (Child* child = latestChild(live_, owned)) {
        retire(*child);
    }
}

void Children::transfer(IkeSpi from, IkeSpi to) {
    for (Child& child : live_) {
        child.owner = child.owner == from ? to : child.owner;
    }
}

void Children::clear() {
    for (std::list<Child>* children : {&live_, &retired_}) {
        for (Child& child : *children) {
            uninstall(child);
        }
        children->clear();
    }
}

void Children::starve() {
    if (sending_ != nullptr) {
        local_.context.metrics.count(local_.now(), Event::keyChangePostponed);
    }
    if (!std::exchange(starved_, true)) {
        plane_.starve(true);
    }
}

// IPsec is in the middle of a packet, so what follows from a limit has to wait for an event of its own.
void Children::noteSent(int bytes) {
    if (sending_ == nullptr) {
        return;
    }
    Child& child = *sending_;
    const Settings& settings = local_.settings;
    child.bytes += bytes;
    child.packets += 1;
    const double used =
        std::max(child.packets / (settings.rekeyPackets > 0 ? settings.rekeyPackets : mostPacketsPerChild),
                 settings.rekeyBytes > 0 ? child.bytes / settings.rekeyBytes : 0);
    if (used < child.share) {
        return;
    }
    if (child.rekeyAt > local_.now()) {
        child.rekeyAt = local_.now();
        local_.wake();
    }
    if (used >= settings.expiryFactor && child.expiresAt > local_.now()) {
        child.expiresAt = local_.now();
        child.end.set(child.expiresAt, [this, &child] { expire(child); });
    }
}

// RFC 7296 section 2.8: a valid packet under a child shows that the peer can receive under it too.
void Children::noteReceived(Spi spi) {
    local_.lastHeard = local_.now();
    if (!local_.settings.switchesOnData || sending_ == nullptr || sending_->sa.inboundSpi == spi) {
        return;
    }
    Child* child = withInbound(spi);
    if (child != nullptr && child->fresh() &&
        child->sa.outboundKey.position > sending_->sa.outboundKey.position) {
        sendUnder(*child);
    }
}

}  // namespace rekeysim::core::ike
