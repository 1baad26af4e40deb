#include "rekeysim/core/protocols/ipseq/sender.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rekeysim::core::ipseq {

Sender::Sender(const Settings& settings)
    : settings_(settings),
      host_(settings.context.host),
      data_(settings.data),
      channel_(host_, settings.transport, ControlChannel::End::caller, *this),
      buffer_(settings, [this] { serveRequests(); }),
      controller_(settings.context.parameters),
      starvation_(settings.context, data_),
      maxKeyAge_(settings.context.parameters.duration("maxKeyAge")),
      requestTimer_(host_, [this] { serveRequests(); }),
      confirmationTimer_(host_, [this] { timedOut(); }),
      reuseTally_(settings.context.metrics.tally("keyReuse", Tally::Kind::mean)),
      reuseMaxTally_(settings.context.metrics.tally("keyReuseMax", Tally::Kind::max)),
      delayTally_(settings.context.metrics.tally("keyChangeDelay", Tally::Kind::mean)),
      reuseSignal_(host_.signal("windowLength")) {
    data_.observeOffered([this](const Train& train, bool isNew) { packetsOffered(train, isNew); });
    settings.context.metrics.addKeyStock([this](Time /*now*/) {
        return static_cast<std::int64_t>(queue_.size()) * buffer_.stream().keyBits();
    });
}

void Sender::sendUnder(const ike::ChildSa& child) {
    // A child SA that replaces another starts under its own key, for as long as its first window should
    // take. Otherwise each rekeying by IKE would stop the traffic for a round trip.
    const std::uint64_t bridge =
        data_.outbound() ? std::max<std::uint64_t>(1, margin(settings_.qkiDelay + confirmationDelay_)) : 0;
    if (!child_ || !child_->mixed) {
        refreshedAt_ = host_.now();
    }
    stop();
    child_ = child;
    noteStarvation();
    begun_ = false;
    if (!child.mixed || bridge > 0) {
        install(child.outboundKey, 1);
    } else {
        data_.removeOutbound(host_.now());
    }
    if (!child.mixed) {
        return;
    }
    announcedEnd_ = currentEnd_ = 1 + bridge;
    if (!opened_) {
        opened_ = true;
        channel_.open();
        buffer_.start();
    }
    request();
}

void Sender::remove(const ike::ChildSa& child) {
    if (child_ && child_->outboundSpi == child.outboundSpi) {
        stop();
        data_.removeOutbound(host_.now());
        noteStarvation();
    }
}

void Sender::stop() {
    retireKey();
    child_.reset();
    buffer_.stream().noteDiscarded(queue_.size());
    queue_.clear();
    requests_.clear();
    confirmed_ = 0;
    nextNumber_ = 0;
    requestTimer_.stop();
    confirmationTimer_.stop();
    shortOfKey_ = dataStarved_ = false;
}

void Sender::handshakeStarved(bool starved) {
    handshakeStarved_ = starved;
    noteStarvation();
}

void Sender::handshakeWaits(bool waits) {
    handshakeWaits_ = waits;
    noteStarvation();
}

// While a child SA sends, its keys keep changing, however long a further handshake has to wait.
void Sender::noteStarvation() {
    if (dataStarved_ || ((handshakeStarved_ || handshakeWaits_) && !child_)) {
        starvation_.begin();
    } else {
        starvation_.end();
    }
}

std::string Sender::status() const {
    if (!child_ || !data_.outbound()) {
        return "no window";
    }
    if (!currentFirst_) {
        return "the child SA's key";
    }
    return "window of " + std::to_string(currentEnd_ - *currentFirst_) + " packets";
}

Time Sender::keyTimeLeft() const {
    return std::min(starvation_.keepsKeyUntil(), after(refreshedAt_, maxKeyAge_)) -
           std::min(offeredAt_, host_.now());
}

std::uint64_t Sender::nextSequence() const { return begun_ ? data_.lastSequence() + 1 : 1; }

// Twice the last delay, because Nagle's algorithm can hold an announcement for a round trip.
std::uint64_t Sender::margin(Time wait) const {
    const double packets = std::ceil(2 * controller_.packetRate(host_.now()) * toSeconds(wait));
    return static_cast<std::uint64_t>(std::min(packets, static_cast<double>(data_.highestSequence())));
}

void Sender::packetsOffered(const Train& train, bool isNew) {
    offeredAt_ = train.first;
    if (isNew) {
        controller_.offered(train.last(), train.count);
    }
    if (child_ && child_->mixed) {
        slide();
    }
    offeredAt_ = data_.outbound() ? train.first : never;
}

void Sender::packetSent() {
    offeredAt_ = never;
    if (currentFirst_) {
        reuseMaxTally_.add(host_.now(), static_cast<double>(nextSequence() - *currentFirst_));
    }
}

double Sender::leftInWindow() const {
    const std::uint64_t next = nextSequence();
    if (!child_ || !child_->mixed) {
        return SecureChannel::unlimited;
    }
    if (next < currentEnd_) {
        return static_cast<double>(currentEnd_ - next);
    }
    // The key is overdue, and serves until the next window begins or it is too old.
    const double inTime = controller_.packetRate(host_.now()) * toSeconds(std::max(keyTimeLeft(), Time(0)));
    if (queue_.empty()) {
        return dataStarved_ ? inTime : 0;
    }
    const std::uint64_t end = queue_.front().message.firstSequence;
    return std::min(inTime, static_cast<double>(end - std::min(next, end)));
}

// Leaves the channel with the key for the next packet, or with none.
void Sender::slide() {
    const std::uint64_t next = nextSequence();
    if (data_.outbound() && next < currentEnd_) {
        return;
    }
    shortOfKey_ = shortOfKey_ || (queue_.empty() && buffer_.empty());
    // The receiver takes the newest window that it knows to have no end, so an overdue key may serve up to
    // where the next is announced to begin.
    const bool stretches = queue_.empty() ? shortOfKey_ : next < queue_.front().message.firstSequence;
    if (queue_.empty() && shortOfKey_ && !dataStarved_) {
        dataStarved_ = true;
        noteStarvation();
        if (begun_) {
            settings_.context.metrics.count(host_.now(), Event::keyChangePostponed);
        }
    }
    if (stretches && mayKeepKey()) {
        return;
    }
    if (confirmed_ > 0) {
        useNextWindow();
    } else {
        data_.removeOutbound(host_.now());
    }
}

void Sender::useNextWindow() {
    const Time now = host_.now();
    const Window& window = queue_.front();
    retireKey();
    install(window.key, window.message.firstSequence);
    refreshedAt_ = now;
    currentFirst_ = window.message.firstSequence;
    currentEnd_ = *currentFirst_ + window.reuse;
    controller_.keyChanged(window.reuse);
    host_.record(reuseSignal_, window.reuse);
    buffer_.stream().noteConsumed();
    queue_.pop_front();
    --confirmed_;
    request();
}

void Sender::install(const Key& key, std::uint64_t firstSequence) {
    if (std::exchange(everKeyed_, true)) {
        settings_.context.metrics.count(host_.now(), Event::keyChange);
    }
    data_.installOutbound(host_.now(), child_->outboundSpi, key, firstSequence - 1);
    begun_ = true;
}

void Sender::retireKey() {
    if (currentFirst_ && nextSequence() > *currentFirst_) {
        reuseTally_.add(host_.now(), static_cast<double>(nextSequence() - *currentFirst_));
    }
    currentFirst_.reset();
}

void Sender::request() {
    while (queue_.size() + requests_.size() < settings_.keyQueueLength) {
        requests_.push_back(after(host_.now(), settings_.qkiDelay));
    }
    if (!shortOfKey_) {
        requestTimer_.startAt(std::max(host_.now(), requests_.front()));
    }
}

void Sender::serveRequests() {
    // Past the last sequence number the SA is of no more use, and IKE replaces it.
    while (!requests_.empty() && announcedEnd_ <= data_.highestSequence()) {
        if (requests_.front() > host_.now()) {
            requestTimer_.startAt(requests_.front());
            return;
        }
        if (buffer_.empty()) {
            shortOfKey_ = true;
            // A sender with no key at all waits for one even if it has nothing to send.
            if (!data_.outbound()) {
                slide();
            }
            return;
        }
        requests_.pop_front();
        announce();
    }
}

void Sender::announce() {
    std::uint64_t first = std::max(announcedEnd_, nextSequence());
    if (shortOfKey_ && mayKeepKey()) {
        // The key is late. The one before it goes on until this window can be confirmed.
        first = std::max(first, nextSequence() + margin(confirmationDelay_));
    }
    first = std::min(first, data_.highestSequence());
    const Key key = settings_.windowKey(buffer_.take(), child_->outboundKey);
    const std::uint32_t reuse = controller_.next(buffer_.keysPerSecond());
    const Message message{child_->outboundSpi, nextNumber_++, first, key.position};
    queue_.push_back({message, key, reuse, host_.now()});
    announcedEnd_ = first + reuse;
    shortOfKey_ = dataStarved_ = false;
    noteStarvation();
    channel_.send(message.encode(), "windowAnnouncement", message);
    if (!confirmationTimer_.running()) {
        confirmationTimer_.startAfter(settings_.qkiTimeout);
    }
}

void Sender::receive(const std::uint8_t* wire) {
    // Key positions rise through all SAs, so an answer for an earlier SA confirms nothing.
    const Message answer = Message::decode(wire);
    host_.log("receives ", answer.nameAsAnswer(), answer);
    const std::uint64_t position = answer.keyPosition;
    const bool dropped = answer.refuses() && dropWindow(position);
    const std::size_t before = confirmed_;
    for (; confirmed_ < queue_.size() && queue_[confirmed_].key.position <= position; ++confirmed_) {
        confirmationDelay_ = host_.now() - queue_[confirmed_].announcedAt;
        // The first filling of the queue belongs to setting up the SA and the connection.
        if (queue_[confirmed_].message.number >= settings_.keyQueueLength) {
            delayTally_.add(host_.now(), toSeconds(settings_.qkiDelay + confirmationDelay_));
        }
    }
    if (confirmed_ == before && !dropped) {
        return;
    }
    confirmationTimer_.startAt(confirmed_ < queue_.size() ? after(host_.now(), settings_.qkiTimeout) : never);
    if (!data_.outbound() && confirmed_ > 0) {
        useNextWindow();
    }
}

// Its sequence numbers go to the key before it, or stay unused.
bool Sender::dropWindow(std::uint64_t position) {
    const auto window =
        std::find_if(queue_.begin() + static_cast<std::ptrdiff_t>(confirmed_), queue_.end(),
                     [position](const Window& each) { return each.key.position == position; });
    if (window == queue_.end()) {
        return false;
    }
    queue_.erase(window);
    buffer_.stream().noteDiscarded(1);
    request();
    return true;
}

void Sender::reconnected() {
    for (std::size_t i = confirmed_; i < queue_.size(); ++i) {
        channel_.send(queue_[i].message.encode(), "windowAnnouncement", queue_[i].message);
    }
}

void Sender::timedOut() {
    host_.log("resets its control connection, as no confirmation has come for qkiTimeout");
    settings_.context.metrics.count(host_.now(), Event::reset);
    channel_.reconnect();
    confirmationTimer_.startAfter(settings_.qkiTimeout);
}

}  // namespace rekeysim::core::ipseq
