#include "rekeysim/core/protocols/ike/sessions.h"

#include <algorithm>
#include <vector>

namespace rekeysim::core::ike {
namespace {

constexpr std::size_t mostHalfOpenSas = 256;
constexpr std::size_t mostFormerSas = 64;

}  // namespace

IkeSa& Sessions::open(SocketId socket, IkeSpi spiI) {
    const auto sa = std::make_shared<IkeSa>(local_, socket, spiI, [this](IkeSa& silent) { giveUp(silent); });
    all_.emplace(spiI, sa);
    std::deque<IkeSa*>& others = halfOpen_[socket];
    others.push_back(sa.get());
    if (others.size() > mostHalfOpenSas) {
        drop(*others.front());
    }
    return *sa;
}

std::shared_ptr<IkeSa> Sessions::find(IkeSpi spiI) const {
    const auto found = all_.find(spiI);
    return found == all_.end() ? nullptr : found->second;
}

void Sessions::establish(IkeSa& sa) {
    // The initiator has left its earlier attempts behind, and a late IKE_AUTH must not revive one.
    while (halfOpen_.at(sa.socket).front() != &sa) {
        drop(*halfOpen_.at(sa.socket).front());
    }
    unlist(sa);
    const Settings& settings = local_.settings;
    if (IkeSa* old = std::exchange(current_, &sa)) {
        old->state = IkeSa::State::superseded;
        former_.push_back(old);
        if (!settings.initiator) {
            old->closing.set(after(local_.now(), settings.patience()), [this, old] { close(*old); });
        }
    }
    if (former_.size() > mostFormerSas) {
        drop(*former_.front());
    }
    sa.state = IkeSa::State::established;
    sa.opening = {};
    if (settings.initiator && settings.ikeInterval != never) {
        sa.renewAt = after(local_.now(), fromSeconds(toSeconds(settings.ikeInterval) * local_.jitter()));
    }
    local_.lastHeard = local_.now();
}

void Sessions::close(IkeSa& sa) {
    sa.state = IkeSa::State::closed;
    sa.closing.cancel();
    local_.wake();
    children_.retireAll(sa.spiI);
    if (current_ == &sa) {
        former_.push_back(std::exchange(current_, nullptr));
    }
}

void Sessions::unlist(IkeSa& sa) {
    const auto remove = [&](std::deque<IkeSa*>& list) {
        list.erase(std::remove(list.begin(), list.end(), &sa), list.end());
    };
    remove(former_);
    if (const auto others = halfOpen_.find(sa.socket); others != halfOpen_.end()) {
        remove(others->second);
        if (others->second.empty()) {
            halfOpen_.erase(others);
        }
    }
}

void Sessions::drop(IkeSa& sa) {
    close(sa);
    unlist(sa);
    all_.erase(IkeSpi{sa.spiI});
}

void Sessions::failHandshake(IkeSa& sa) {
    local_.tallies.handshakeFailureRatio.add(local_.now(), 1);
    nextHandshake = after(local_.now(), local_.settings.retryInterval);
    drop(sa);
}

void Sessions::clear(const IkeSa* kept) {
    children_.clear();
    for (auto next = all_.begin(); next != all_.end();) {
        IkeSa& sa = *(next++)->second;
        if (&sa != kept) {
            drop(sa);
        }
    }
}

void Sessions::lose() {
    if (local_.settings.initiator && current_ != nullptr) {
        local_.context.metrics.count(local_.now(), Event::reset);
    }
    clear();
}

void Sessions::giveUp(IkeSa& sa) {
    if (sa.state != IkeSa::State::handshaking && &sa != current_) {
        drop(sa);
        return;
    }
    local_.tallies.giveUps.add(local_.now());
    local_.tallies.giveUpTime.add(local_.now(), toSeconds(local_.now()));
    if (&sa == current_) {
        lose();
    } else {
        failHandshake(sa);
    }
}

}  // namespace rekeysim::core::ike
