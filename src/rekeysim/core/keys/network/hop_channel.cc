#include "rekeysim/core/keys/network/hop_channel.h"

#include <algorithm>
#include <utility>

namespace rekeysim::core::keynet {
namespace {

constexpr std::size_t acknowledgementOffset = 2;
constexpr std::size_t sequenceOffset = 6;
constexpr std::size_t mostRepeatsAtOnce = 64;

}  // namespace

HopChannel::HopChannel(Station& station, LinkId link, Address neighbour, Listener listener)
    : station_(station),
      link_(link),
      neighbour_(neighbour),
      listener_(std::move(listener)),
      timer_(station.host, station.whenUp([this] { expire(); })) {}

SocketId HopChannel::socket() {
    if (!socket_) {
        socket_ = station_.host.udpSocketTo(station_.settings.port, {neighbour_, station_.settings.port});
    }
    return *socket_;
}

void HopChannel::send(Bytes packet) {
    writeBigEndian(static_cast<std::uint32_t>(acknowledged_ + unacknowledged_.size()),
                   &packet[sequenceOffset]);
    transmit(packet);
    const Time now = station_.now();
    unacknowledged_.rewind();
    unacknowledged_.push({std::move(packet), now, now});
    schedule();
}

void HopChannel::transmit(Bytes& packet) {
    constexpr std::size_t udpAndIpBytes = 8 + ipv4HeaderBytes;
    writeBigEndian(link_, packet.data());
    writeBigEndian(received_, &packet[acknowledgementOffset]);
    acknowledgeAt_ = never;
    station_.bytesSent.add(station_.now(), static_cast<double>(packet.size() + udpAndIpBytes));
    station_.host.transmit(socket(), packet, nameOf(packet, headerBytes));
}

void HopChannel::take(const Bytes& packet) {
    heardAt_ = station_.now();
    takeAcknowledgement(numberAt<std::uint32_t>(packet, acknowledgementOffset));
    if (std::exchange(silent_, false)) {
        station_.host.log("hears over link ", link_, " again");
        listener_.silenceChanged();
    }
    if (packet.size() > headerBytes) {
        // An answer often follows soon, and carries the acknowledgement.
        acknowledgeAt_ = std::min(acknowledgeAt_, after(heardAt_, station_.settings.retryInterval / 4));
        const auto sequence = numberAt<std::uint32_t>(packet, sequenceOffset);
        if (sequence == received_) {
            ++received_;
            listener_.received(packet);
        } else if (static_cast<std::int32_t>(sequence - received_) > 0) {
            early_.emplace(sequence, packet);
        }
        while (auto next = early_.extract(received_)) {
            ++received_;
            listener_.received(next.mapped());
        }
    }
    schedule();
}

void HopChannel::takeAcknowledgement(std::uint32_t received) {
    for (; !unacknowledged_.empty() && static_cast<std::int32_t>(received - acknowledged_) > 0;
         ++acknowledged_) {
        unacknowledged_.pop();
    }
}

// The delay runs from the first repeat, as only then is an answer overdue.
Time HopChannel::silenceAt() const {
    const Settings& settings = station_.settings;
    return silent_ || unacknowledged_.empty() ? never
                                              : after(std::max(heardAt_, unacknowledged_.front().firstSentAt),
                                                      settings.retryInterval + settings.detectionDelay);
}

void HopChannel::expire() {
    const Time now = station_.now();
    wakeAt_ = never;
    // To have heard nothing while this manager was down says nothing of the neighbour.
    heardAt_ = std::max(heardAt_, station_.upSince());
    const std::size_t most = std::min(unacknowledged_.size(), silent_ ? 1 : mostRepeatsAtOnce);
    for (std::size_t i = 0; i < most; ++i) {
        if (Unacknowledged& each = unacknowledged_[i]; each.sentAt + station_.settings.retryInterval <= now) {
            each.sentAt = now;
            station_.repeats.add(now);
            transmit(each.packet);
        }
    }
    if (acknowledgeAt_ <= now) {
        Bytes header(headerBytes);
        transmit(header);
    }
    if (silenceAt() <= now) {
        silent_ = true;
        station_.host.log("hears nothing over link ", link_);
        listener_.silenceChanged();
    }
    schedule();
}

void HopChannel::schedule() {
    Time due = acknowledgeAt_;
    if (!unacknowledged_.empty()) {
        due = std::min(
            {due, silenceAt(), after(unacknowledged_.front().sentAt, station_.settings.retryInterval)});
    }
    if (due < wakeAt_) {
        wakeAt_ = std::max(due, station_.now());
        timer_.startAt(wakeAt_);
    }
}

}  // namespace rekeysim::core::keynet
