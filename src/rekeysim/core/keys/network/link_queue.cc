#include "rekeysim/core/keys/network/link_queue.h"

#include <algorithm>
#include <chrono>
#include <iterator>

namespace rekeysim::core::keynet {
namespace {

/// So many orders' worth of its share stay a tunnel's own while its orders wait at other links.
constexpr int ordersOfCredit = 8;
constexpr Time idleAfter = std::chrono::seconds(60);

std::uint64_t tunnelOf(const Message& message) { return message.sender >> 1U; }

}  // namespace

LinkQueue::LinkQueue(Station& station, QkdLink& link, std::function<void(Order&&)> granted)
    : station_(station),
      link_(link),
      granted_(std::move(granted)),
      timer_(station.host, station.whenUp([this] { serve(); })) {}

void LinkQueue::add(Order&& order) {
    const Message& message = order.message;
    if (busyUntil_ > station_.now()) {
        station_.host.log("queues keyOrder", message, " behind others at link ",
                          message.path[message.at].link);
    }
    Tunnel& tunnel = tunnels_[tunnelOf(message)];
    senders_ += std::exchange(tunnel.seenAt[message.sender & 1U], station_.now()) == never ? 1 : 0;
    if (tunnel.orders.empty()) {
        tunnel.finish =
            std::max(tunnel.finish, virtualTimes_[message.priority] - (ordersOfCredit * message.keyBits()));
    }
    tunnel.orders.push_back(std::move(order));
    if (tunnel.orders.size() == 1) {
        line(tunnel);
    }
    serve();
}

void LinkQueue::line(Tunnel& tunnel) {
    tunnel.place = {-tunnel.orders.front().message.priority, tunnel.finish, arrivals_++};
    waiting_.emplace(tunnel.place, &tunnel);
}

LinkQueue::Tunnel* LinkQueue::reservedTurn() {
    const Time now = station_.now();
    Tunnel* chosen = nullptr;
    Reservation* payer = nullptr;
    for (auto& [id, reservation] : reservations_) {
        if (reservation.paidUntil <= now && (payer == nullptr || reservation.paidUntil < payer->paidUntil)) {
            if (const auto tunnel = tunnels_.find(id);
                tunnel != tunnels_.end() && !tunnel->second.orders.empty()) {
                chosen = &tunnel->second;
                payer = &reservation;
            }
        }
    }
    if (payer != nullptr) {
        const auto cost =
            static_cast<double>(station_.settings.costOf(chosen->orders.front().message.keyBits()));
        const Time credit = std::min(now, fromSeconds(ordersOfCredit * cost / payer->rate));
        payer->paidUntil = after(std::max(payer->paidUntil, now - credit), fromSeconds(cost / payer->rate));
    }
    return chosen;
}

LinkQueue::Order LinkQueue::pick() {
    Tunnel* tunnel = reservedTurn();
    if (tunnel == nullptr) {
        tunnel = waiting_.begin()->second;
        const Message& message = tunnel->orders.front().message;
        std::int64_t& virtualTime = virtualTimes_[message.priority];
        virtualTime = std::max(virtualTime, tunnel->finish);
        tunnel->finish += message.keyBits();
    }
    waiting_.erase(tunnel->place);
    Order order = std::move(tunnel->orders.front());
    tunnel->orders.pop_front();
    if (!tunnel->orders.empty()) {
        line(*tunnel);
    }
    return order;
}

void LinkQueue::serve() {
    const Time now = station_.now();
    while (busyUntil_ <= now) {
        if (serving_) {
            grant();
        } else if (waiting_.empty()) {
            paced_ = false;
            return;
        } else {
            serving_ = pick();
            busyUntil_ = link_.claim(now, station_.settings.costOf(serving_->message.keyBits()));
            ranDry_ = busyUntil_ > now;
            if (const Message& order = serving_->message; ranDry_) {
                station_.host.log("holds keyOrder", order, " until link ", order.path[order.at].link,
                                  " has key");
            }
            link_.noteWait(now, busyUntil_);
        }
    }
    timer_.startAt(busyUntil_);
}

void LinkQueue::grant() {
    const Time now = station_.now();
    Order order = std::move(serving_.value());
    serving_.reset();
    Message& message = order.message;
    const auto bits = static_cast<double>(message.keyBits());
    const auto cost = static_cast<double>(station_.settings.costOf(message.keyBits()));
    const double rate = link_.store().rateAt(now);
    message.path[message.at].pad = link_.setAside(now, message.keyBits());

    double share = rate / std::max(1, senders_);
    if (const auto reserved = reservations_.find(tunnelOf(message)); reserved != reservations_.end()) {
        share = std::max(share, reserved->second.rate / 2);
    }
    message.rate = std::min(message.rate, static_cast<float>(share * bits / cost));

    // Handed out at once, a block that several tunnels have waited for would go to those that are nearest.
    const auto ofAnother = [&](const auto& entry) {
        return tunnelOf(entry.second->orders.front().message) != tunnelOf(message);
    };
    paced_ = paced_ || (ranDry_ && std::any_of(waiting_.begin(), waiting_.end(), ofAnother));
    if (paced_ && rate > 0) {
        busyUntil_ = after(now, fromSeconds(cost / (2 * rate)));
        link_.noteWait(now, waiting_.empty() ? now : busyUntil_);
    }
    granted_(std::move(order));
}

bool LinkQueue::admit(const Message& open) {
    double promised = open.rate;
    for (const auto& [id, reservation] : reservations_) {
        promised += reservation.rate;
    }
    if (reservations_.count(tunnelOf(open)) == 0 &&
        !within(promised, 0, static_cast<float>(link_.store().rateAt(station_.now())))) {
        return false;
    }
    Reservation& reservation = reservations_[tunnelOf(open)];
    reservation.rate = std::max<double>(reservation.rate, open.rate);
    reservation.holders.emplace(open.sender, open.serial);
    return true;
}

void LinkQueue::release(const Message& closeOrRefusal) {
    if (const auto found = reservations_.find(tunnelOf(closeOrRefusal)); found != reservations_.end()) {
        found->second.holders.erase({closeOrRefusal.sender, closeOrRefusal.serial});
        if (found->second.holders.empty()) {
            reservations_.erase(found);
        }
    }
}

void LinkQueue::forgetIdleSenders() {
    const Time longAgo = station_.now() - idleAfter;
    for (auto& [id, tunnel] : tunnels_) {
        for (Time& seenAt : tunnel.seenAt) {
            if (seenAt < longAgo && tunnel.orders.empty()) {
                seenAt = never;
                --senders_;
            }
        }
    }
}

}  // namespace rekeysim::core::keynet
