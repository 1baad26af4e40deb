#include "rekeysim/core/keys/network/key_node.h"

#include <algorithm>
#include <utility>

#include "rekeysim/core/base/random_word.h"
#include "rekeysim/core/keys/network/key_network.h"
#include "rekeysim/core/keys/network/stream_ends.h"

namespace rekeysim::core::keynet {
namespace {

using Kind = Message::Kind;

SenderId senderId(Address local, Address peer, std::int64_t tunnel) {
    const std::uint64_t ends = (std::uint64_t{std::min(local, peer)} << 32U) | std::max(local, peer);
    return (randomWord(randomWord(ends, 0), tunnel) << 1U) | (local < peer ? 0U : 1U);
}

std::uint64_t streamId(const StreamName& name) {
    std::uint64_t id = senderId(name.master, name.slave, name.tunnel);
    for (const char letter : name.purpose) {
        id = randomWord(id, static_cast<unsigned char>(letter));
    }
    return id;
}

}  // namespace

KeyNode::KeyNode(KeyNetwork& network, NodeId id, const Parameters& parameters, Host& host, Metrics& metrics)
    : network_(network),
      id_(id),
      station_(parameters, host, metrics),
      routing_(makeRouting(parameters.text("routing"))),
      ticker_(host, station_.whenUp([this] { tick(); })) {
    metrics.addKeyStock([this](Time /*now*/) { return bufferedBits(); });
}

void KeyNode::connect() {
    const Layout& layout = network_.layout();
    map_.emplace(layout, id_, std::move(routing_));
    const LinkEnd::Listener listener{
        [this](LinkEnd& end, const Bytes& packet) { take(end, packet); },
        [this](LinkQueue::Order&& order) { pass(std::move(order.message), order.crossed); },
        [this](const Report& report) { flood(report, nullptr); }};
    for (const LinkId link : layout.linksAt[id_]) {
        const auto [first, second] = layout.links[link].ends;
        ends_.try_emplace(link, station_, *map_, link, network_.link(link), first == id_,
                          network_.addressOf(first == id_ ? second : first), listener);
    }
}

std::unique_ptr<KeyStream> KeyNode::open(Host& host, Metrics& metrics, const StreamName& name, Role role,
                                         std::size_t keyBytes, const KeyQos& qos) {
    const bool isMaster = role == Role::master;
    const SenderId id =
        senderId(isMaster ? name.master : name.slave, isMaster ? name.slave : name.master, name.tunnel);
    Sender*& sender = senderWith_[id];
    if (sender == nullptr) {
        network_.enrol(id, id_);
        Sender::Network lines{map_.value(), [this, id] { return network_.peerOf(id); },
                              [this](Message&& message) { serve(std::move(message), false); }};
        senders_.push_back(std::make_unique<Sender>(station_, std::move(lines), id, qos, host, metrics));
        sender = senders_.back().get();
    }
    if (!isMaster) {
        return openEnd(station_, host, metrics, *sender, slaveBuffer(streamId(name), keyBytes));
    }
    if (!host.restarted()) {
        network_.countHeld(settings());
    }
    return openEnd(station_, host, metrics, *sender, sender->buffer(streamId(name), keyBytes));
}

void KeyNode::comeUp() {
    station_.comeUp();
    if (!ticker_.running()) {
        tick();
    }
}

void KeyNode::tick() {
    for (auto& [link, end] : ends_) {
        end.check();
    }
    map_->refresh();
    for (const auto& sender : senders_) {
        sender->recordLevel();
        sender->noteNews();
    }
    ticker_.startAfter(settings().reportInterval);
}

void KeyNode::received(SocketId socket, const Bytes& bytes) {
    const auto end = ends_.find(HopChannel::linkOf(bytes));
    if (station_.up() && end != ends_.end() && end->second.channel.socket() == socket) {
        end->second.channel.take(bytes);
    }
}

void KeyNode::take(LinkEnd& end, const Bytes& packet) {
    if (isReport(packet, HopChannel::headerBytes)) {
        flood(decodeReport(packet, HopChannel::headerBytes), &end);
    } else if (Message message = decodeMessage(packet, HopChannel::headerBytes); message.goesOutward()) {
        serve(std::move(message), true);
    } else {
        cameBack(std::move(message));
    }
}

void KeyNode::flood(const Report& report, const LinkEnd* from) {
    const LinkMap::News news = map_->take(report);
    if (news == LinkMap::News::none) {
        return;
    }
    for (auto& [link, end] : ends_) {
        if (&end != from) {
            end.channel.send(encode(report, HopChannel::headerBytes));
        }
    }
    if (news == LinkMap::News::usability) {
        for (const auto& sender : senders_) {
            sender->noteNews();
        }
    }
}

void KeyNode::transmit(const Message& message) {
    station_.host.log("sends ", nameOf(message.kind), message, " over link ", message.path[message.at].link,
                      ", hop ", message.at + 1, " of ", message.path.size());
    const bool carriesTag = message.kind == Kind::order || message.kind == Kind::parcel;
    endOn(message).channel.send(
        encode(message, HopChannel::headerBytes, carriesTag ? (settings().authenticationBits + 7) / 8 : 0));
}

void KeyNode::serve(Message&& message, bool crossed) {
    std::optional<LinkQueue>& queue = endOn(message).queue;
    if (queue && message.kind == Kind::order) {
        queue->add({std::move(message), crossed});
    } else if (queue && message.kind == Kind::open && !queue->admit(message)) {
        message.kind = Kind::refused;
        crossed ? sendBack(std::move(message)) : cameBack(std::move(message));
    } else {
        if (queue && message.kind == Kind::close) {
            queue->release(message);
        }
        pass(std::move(message), crossed);
    }
}

void KeyNode::pass(Message&& message, bool crossed) {
    if (!crossed) {
        transmit(message);
    } else if (message.at + 1U < message.path.size()) {
        ++message.at;
        serve(std::move(message), false);
    } else {
        answer(std::move(message));
    }
}

void KeyNode::answer(Message&& message) {
    if (message.kind == Kind::order) {
        fill(std::move(message));
    } else if (message.kind == Kind::open) {
        message.kind = Kind::admitted;
        sendBack(std::move(message));
    } else if (message.kind == Kind::issued) {
        slaves_.at(message.stream)->name(message.position, station_.now());
    }
}

void KeyNode::fill(Message&& order) {
    const Time now = station_.now();
    SlaveBuffer& buffer = *slaveBuffer(order.stream, order.keyBytes);
    buffer.confirm(order.confirmed);
    order.kind = Kind::parcel;
    if (order.position != Message::fresh) {
        order.keys = buffer.copy(order.position, order.count);
        sendBack(std::move(order));
        return;
    }
    // Zeros go over the last link, so that the neighbour finds the pad itself under its pad.
    order.position = buffer.end();
    order.keys.resize(std::size_t{order.keyBytes} * order.count);
    Bytes keys = order.keys;
    QkdLink& link = endOn(order).link;
    link.applyPad(order.path.back().pad, keys);
    link.handOver(order.path.back().pad);
    buffer.add(keys, now, [&](std::uint64_t word) { return network_.faultOn(order.path, word, now); });
    transmit(order);
}

void KeyNode::sendBack(Message&& message) {
    LinkEnd& end = endOn(message);
    if (message.kind == Kind::parcel) {
        end.link.applyPad(message.path[message.at].pad, message.keys);
        end.link.spend(station_.now(), message.path[message.at].pad);
    } else if (message.kind == Kind::refused && end.queue) {
        end.queue->release(message);
    }
    transmit(message);
}

void KeyNode::cameBack(Message&& message) {
    LinkEnd& end = endOn(message);
    if (message.kind == Kind::parcel) {
        end.link.applyPad(message.path[message.at].pad, message.keys);
    } else if (message.kind == Kind::refused && end.queue) {
        end.queue->release(message);
    }
    if (message.at == 0) {
        station_.host.log("receives ", nameOf(message.kind), message);
        senderWith_.at(message.sender)->take(message);
    } else {
        --message.at;
        sendBack(std::move(message));
    }
}

const std::shared_ptr<SlaveBuffer>& KeyNode::slaveBuffer(std::uint64_t stream, std::size_t keyBytes) {
    std::shared_ptr<SlaveBuffer>& buffer = slaves_[stream];
    if (!buffer) {
        buffer = std::make_shared<SlaveBuffer>(keyBytes);
    }
    return buffer;
}

// A key enters the stock at its slave and leaves it at its master, so only the sum over all nodes is a stock.
std::int64_t KeyNode::bufferedBits() const {
    std::int64_t bits = 0;
    for (const auto& [stream, buffer] : slaves_) {
        bits += static_cast<std::int64_t>(buffer->end()) * buffer->keyBits();
    }
    for (const auto& sender : senders_) {
        bits -= sender->takenBits();
    }
    return bits;
}

std::string KeyNode::status() const {
    const auto usable = std::count_if(ends_.begin(), ends_.end(),
                                      [this](const auto& end) { return map_->canUse(end.first); });
    return std::to_string(usable) + " of " + std::to_string(ends_.size()) + " links up";
}

}  // namespace rekeysim::core::keynet
