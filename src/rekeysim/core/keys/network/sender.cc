#include "rekeysim/core/keys/network/sender.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace rekeysim::core::keynet {
namespace {

constexpr std::size_t pathsToAsk = 3;
constexpr int retriesUntilOverdue = 2;
/// Under scarcity all orders are overdue, and changing routes must not pile them up.
constexpr std::ptrdiff_t mostGivenUp = 32;

}  // namespace

Sender::Sender(Station& station, Network network, SenderId id, const KeyQos& qos, Recorder& recorder,
               Metrics& metrics)
    : station_(station),
      network_(std::move(network)),
      id_(id),
      qos_(qos),
      recorder_(recorder),
      levelSignal_(recorder.signal("keyBuffer")),
      timer_(station.host, station.whenUp([this] { work(); })) {
    metrics.addScalars([this](Scalars& scalars, Time end) { addScalars(scalars, end); });
}

std::shared_ptr<MasterBuffer> Sender::buffer(std::uint64_t stream, std::size_t keyBytes) {
    for (const auto& each : buffers_) {
        if (each->stream == stream) {
            return each;
        }
    }
    return buffers_.emplace_back(std::make_shared<MasterBuffer>(station_.settings, stream, keyBytes));
}

void Sender::noteUse(const MasterBuffer& buffer) {
    if (buffer.shortfall() > 0 || buffer.issued > buffer.told || buffer.repeatAt() != never ||
        (qos_.reservedRate > 0 && !reservation_)) {
        wake();
    }
}

void Sender::recordLevel() {
    if (levelSignal_ != unrecorded) {
        double least = undefinedScalar;
        for (const auto& each : buffers_) {
            if (each->active()) {
                least = std::fmin(least, static_cast<double>(each->complete() - each->position()) *
                                             static_cast<double>(each->keyBits()));
            }
        }
        if (!std::isnan(least)) {
            recorder_.record(levelSignal_, least);
        }
    }
}

void Sender::work() {
    const Time now = station_.now();
    if (std::exchange(mapVersion_, network_.map.version()) != network_.map.version()) {
        reroute();
    }
    if (qos_.reservedRate > 0) {
        reserve();
    }
    giveUpOrders();
    Time again = retryAt_ > now ? retryAt_ : never;
    for (const auto& buffer : buffers_) {
        if (std::exchange(buffer->told, buffer->issued) < buffer->issued) {
            Message notice = message(Message::Kind::issued, 0, routes_.front()->path);
            notice.stream = buffer->stream;
            notice.position = buffer->issued;
            network_.send(std::move(notice));
        }
        if (qos_.reservedRate == 0 || admitted_) {
            while (const auto order = buffer->nextOrder(now)) {
                place(*buffer, *order);
            }
            again = std::min(again, buffer->repeatAt());
        }
    }
    for (const OpenOrder& open : orders_) {
        if (open.overdueAt > now && (routes_.size() > 1 || open.route != routes_.front())) {
            again = std::min(again, open.overdueAt);
        }
    }
    if (!timer_.running()) {  // a refusal from its own node has woken it already
        timer_.startAt(again);
    }
}

void Sender::reroute() {
    LinkMap& map = network_.map;
    if (!peer_) {
        peer_ = network_.findPeer();
    }
    std::vector<Path> paths = map.paths(*peer_, station_.settings.paths);
    if (!map.canUse(paths.at(0)) && !routes_.empty()) {  // it stays, and drains the stores
        return;
    }
    if (reservation_ && !map.canUse(reservation_->path) && map.canUse(paths[0])) {
        closeReservation();
    } else if (reservation_) {
        // It stays where its key is reserved, even if another path is cheaper.
        const auto same = std::find(paths.begin(), paths.end(), reservation_->path);
        paths.erase(same != paths.end() ? same : paths.end() - 1);
        paths.insert(paths.begin(), reservation_->path);
    }

    std::vector<std::shared_ptr<Route>> routes;
    for (Path& path : paths) {
        const auto known = std::find_if(routes_.begin(), routes_.end(),
                                        [&](const auto& route) { return route->path == path; });
        double rate = std::numeric_limits<double>::infinity();
        for (const LinkId link : path) {
            rate = std::min<double>(rate, map.state(link).rate);
        }
        // Until a parcel tells it more, it assumes that only the other direction shares the path.
        routes.push_back(known != routes_.end()
                             ? *known
                             : std::make_shared<Route>(Route{std::move(path), rate / 2 / overhead()}));
    }
    if (!routes_.empty() && routes != routes_) {
        station_.host.log("reroutes keys, now first over link ", routes.front()->path.front());
        station_.reroutes.add(station_.now());
        for (const auto& buffer : buffers_) {
            buffer->told = 0;
        }
    }
    routes_ = std::move(routes);

    const auto lost = [&](const OpenOrder& open) {
        const bool isCut = !map.canUse(open.route->path) && map.canUse(routes_.front()->path);
        if (isCut && open.buffer != nullptr) {
            open.buffer->settle(open.order);
        }
        return isCut;
    };
    orders_.erase(std::remove_if(orders_.begin(), orders_.end(), lost), orders_.end());
}

std::pair<bool, int> Sender::loadOn(const Path& path) const {
    std::pair load{false, 0};
    for (const OpenOrder& open : orders_) {
        if (open.route->path == path) {
            load = {load.first || open.overdueAt <= station_.now(), load.second + 1};
        }
    }
    return load;
}

void Sender::giveUpOrders() {
    auto givenUp = std::count_if(orders_.begin(), orders_.end(),
                                 [](const OpenOrder& open) { return open.buffer == nullptr; });
    const auto keepsUp = [this](const auto& route) { return !loadOn(route->path).first; };
    for (OpenOrder& open : orders_) {
        const auto isItsPath = [&](const auto& route) { return route->path == open.route->path; };
        if (open.buffer != nullptr && open.overdueAt <= station_.now() && givenUp < mostGivenUp &&
            (std::none_of(routes_.begin(), routes_.end(), isItsPath) ||
             std::any_of(routes_.begin(), routes_.end(), keepsUp))) {
            std::exchange(open.buffer, nullptr)->settle(open.order);
            ++givenUp;
        }
    }
}

void Sender::reserve() {
    if (std::none_of(buffers_.begin(), buffers_.end(), [](const auto& each) { return each->active(); })) {
        closeReservation();
        admitted_ = false;
    } else if (!reservation_ && retryAt_ <= station_.now()) {
        const std::vector<Path> paths = network_.map.paths(peer_.value(), pathsToAsk);
        const Path& path = paths[refusals_ % paths.size()];
        reservation_ = {++serial_, path};
        Message open = message(Message::Kind::open, serial_, path);
        open.rate = static_cast<float>(qos_.reservedRate * overhead());
        network_.send(std::move(open));
    }
}

void Sender::closeReservation() {
    if (const auto closed = std::exchange(reservation_, std::nullopt)) {
        network_.send(message(Message::Kind::close, closed->serial, closed->path));
    }
}

// The path that answers fastest has the fewest orders open, and so gets the most.
void Sender::place(MasterBuffer& buffer, const MasterBuffer::Order& order) {
    const auto route =
        *std::min_element(routes_.begin(), routes_.end(),
                          [this](const auto& a, const auto& b) { return loadOn(a->path) < loadOn(b->path); });
    const Time overdueAt = after(station_.now(), retriesUntilOverdue * station_.settings.retryInterval);
    orders_.push_back({++serial_, route, overdueAt, &buffer, order});
    Message sent = message(Message::Kind::order, serial_, route->path);
    sent.rate = std::numeric_limits<float>::infinity();
    sent.stream = buffer.stream;
    sent.keyBytes = static_cast<std::uint8_t>(buffer.keyBits() / 8);
    sent.count = order.count;
    sent.position = order.position;
    sent.confirmed = buffer.complete();
    station_.host.log("places keyOrder", sent);
    network_.send(std::move(sent));
}

Message Sender::message(Message::Kind kind, std::uint32_t serial, const Path& path) const {
    Message made;
    made.kind = kind;
    made.sender = id_;
    made.serial = serial;
    made.priority = static_cast<std::int8_t>(qos_.priority);
    made.path.reserve(path.size());
    for (const LinkId link : path) {
        made.path.push_back({link});
    }
    return made;
}

void Sender::take(const Message& answer) {
    if (answer.kind == Message::Kind::parcel) {
        takeParcel(answer);
    } else if (reservation_ && reservation_->serial == answer.serial) {
        if (answer.kind == Message::Kind::admitted) {
            admitted_ = true;
            refusals_ = 0;
            mapVersion_ = 0;  // to take that path
        } else {
            takeRefusal();
        }
        wake();
    }
}

void Sender::takeRefusal() {
    reservation_.reset();
    station_.refusals.add(station_.now());
    if (++refusals_ >= network_.map.paths(peer_.value(), pathsToAsk).size()) {
        refusals_ = 0;
        // At random, or two tunnels that have blocked each other would do so again.
        const double wait = toSeconds(station_.settings.admissionRetryInterval);
        retryAt_ = after(station_.now(), fromSeconds(wait * (0.5 + station_.host.random())));
    }
}

void Sender::takeParcel(const Message& parcel) {
    const auto open = std::find_if(orders_.begin(), orders_.end(),
                                   [&](const OpenOrder& each) { return each.serial == parcel.serial; });
    if (open != orders_.end()) {
        open->route->share = parcel.rate;
        if (open->buffer != nullptr) {
            open->buffer->settle(open->order);
        }
        orders_.erase(open);
        if (routes_.size() > 1) {
            wake();
        }
    }
    MasterBuffer& filled = *buffer(parcel.stream, parcel.keyBytes);
    const auto keys = static_cast<std::int64_t>(filled.take(parcel, station_.now()));
    if (station_.metrics.measures(station_.now())) {
        deliveredKeys_ += keys;
        deliveredBits_ += keys * filled.keyBits();
        keyHops_ += keys * static_cast<std::int64_t>(parcel.path.size());
    }
    double epsilon = 0;
    for (const Message::Hop& hop : parcel.path) {
        epsilon += network_.map.layout().links[hop.link].epsilon;
    }
    pathEpsilon_ = std::fmax(pathEpsilon_, epsilon);
    recordLevel();
    noteUse(filled);
}

double Sender::overhead() const {
    const Settings& settings = station_.settings;
    double most = 1;
    for (const auto& buffer : buffers_) {
        const std::int64_t keys = settings.ahead ? static_cast<std::int64_t>(settings.keysPerOrder) : 1;
        most = std::max(most, ratioOf(settings.costOf(keys * buffer->keyBits()), keys * buffer->keyBits()));
    }
    return most;
}

double Sender::fairRate() const {
    double rate = 0;
    for (const auto& route : routes_) {
        rate += network_.map.canUse(route->path) ? route->share : 0;
    }
    return rate;
}

std::int64_t Sender::takenBits() const {
    std::int64_t bits = 0;
    for (const auto& each : buffers_) {
        bits += static_cast<std::int64_t>(each->position()) * each->keyBits();
    }
    return bits;
}

void Sender::addScalars(Scalars& scalars, Time end) const {
    scalars.add("keyRateDelivered", ratioOf(deliveredBits_, toSeconds(end - station_.metrics.warmup())));
    scalars.add("keyHops", ratioOf(keyHops_, deliveredKeys_));
    scalars.add("keyPathEpsilon", atMostOne(pathEpsilon_));
}

}  // namespace rekeysim::core::keynet
