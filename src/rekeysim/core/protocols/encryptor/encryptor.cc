#include "rekeysim/core/protocols/encryptor/encryptor.h"

namespace rekeysim::core::encryptor {
namespace {

std::unique_ptr<KeyStream> openFrameKeys(const Context& context, Role role) {
    const StreamName name = role == Role::master ? StreamName{context.local, context.peer, 0, "frames"}
                                                 : StreamName{context.peer, context.local, 0, "frames"};
    return context.keys.open(context.host, context.metrics, name, role, cipherSuite.keyBytes, {});
}

}  // namespace

Encryptor::Encryptor(const Context& context)
    : host_(context.host),
      metrics_(context.metrics),
      tellPeer_(context.tellPeer),
      sender_(context.parameters, host_, host_.stored<Sender::Line>(std::to_string(context.local), metrics_),
              openFrameKeys(context, Role::master), context.tellPeer),
      receiver_(openFrameKeys(context, Role::slave), context.tellPeer),
      outbound_(context.parameters),
      inbound_(context.parameters),
      longestPlainBytes_(static_cast<int>(context.parameters.integer("maxFrameLength")) -
                         sender_.shimBytes()),
      framesTooLong_(metrics_.tally("framesTooLong", Tally::Kind::total)) {
    if (context.peer == context.local) {
        context.parameters.reject("peer", "this is the encryptor itself. Name the other one.");
    }
    if (longestPlainBytes_ < leastFrameBytes) {
        context.parameters.reject("maxFrameLength",
                                  "not even the shortest frame fits with a shim. Make it at least " +
                                      std::to_string(leastFrameBytes + sender_.shimBytes()) + "B.");
    }
}

void Encryptor::start() {
    if (host_.restarted()) {
        tellPeer_({Note::Kind::restarted});
    }
    sender_.start();
}

void Encryptor::fromManagement(Note note) {
    if (note.kind == Note::Kind::fetchKey) {
        receiver_.fetchKey(note.position);
    } else if (note.kind == Note::Kind::restarted) {
        receiver_.cancel();
        sender_.peerRestarted();
    } else {
        sender_.keyAnswered(note.kind == Note::Kind::keyFetched);
    }
}

Verdict Encryptor::fromPlain(int frameBytes, std::size_t waiting) {
    const Time now = host_.now();
    // Whether or not this frame is due for a shim, so that the path has one MTU.
    if (frameBytes > longestPlainBytes_) {
        framesTooLong_.add(now);
        metrics_.count(now, Event::discardedByPolicy);
        return {};
    }
    metrics_.packetSent(now);
    if (!sender_.hasKey()) {
        metrics_.packetEnded(now, Fate::heldBack);
        metrics_.course().packetLost(Fate::heldBack);
        return {};
    }
    // A frame dropped here has taken no counter value, so the receiver stays in step.
    if (!outbound_.admit(now, waiting)) {
        metrics_.packetEnded(now, Fate::droppedInQueue);
        return {Verdict::Action::queueFull, {}};
    }
    return {Verdict::Action::forward, sender_.seal(now, frameBytes)};
}

Verdict::Action Encryptor::fromPeer(const Seal& seal, std::size_t waiting, bool firstCopy) {
    const Time now = host_.now();
    Fate fate = receiver_.decipher(seal);
    if (fate == Fate::deciphered && !inbound_.admit(now, waiting)) {
        fate = Fate::droppedInQueue;
    }
    isOutOfSync_ = fate == Fate::outOfSync;
    if (fate != Fate::deciphered) {
        host_.log("drops a frame under key ", seal.keyPosition, ": ", inWords(fate));
    }
    if (firstCopy) {
        Metrics& sender = metrics_.reverse();
        sender.packetArrived(seal.sentAt);
        if (fate == Fate::deciphered) {
            sender.packetDeciphered(seal.sentAt, after(now, delay()));
        } else {
            sender.packetEnded(seal.sentAt, fate);
            sender.course().packetLost(fate, seal.keyPosition);
        }
    }
    if (fate == Fate::deciphered) {
        return Verdict::Action::forward;
    }
    return fate == Fate::droppedInQueue ? Verdict::Action::queueFull : Verdict::Action::drop;
}

}  // namespace rekeysim::core::encryptor
