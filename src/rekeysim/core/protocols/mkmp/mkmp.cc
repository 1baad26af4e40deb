#include "rekeysim/core/protocols/mkmp/mkmp.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "rekeysim/core/base/random_word.h"
#include "rekeysim/core/protocols/mkmp/master_key_engine.h"
#include "rekeysim/core/protocols/mkmp/tunnel_cache.h"

namespace rekeysim::core::mkmp {
namespace {

class SessionKeyEngine : public Protocol, private SocketListener {
  public:
    explicit SessionKeyEngine(const ProtocolContext& context);

    void start() override;
    std::string status() const override;

  private:
    using Kind = Message::Kind;

    /// The paper's master key context: the scope of all runs under one master key.
    struct Context {
        MasterKey key;
        Time end;
        /// The N_R of the last run, which the next S message must repeat.
        Nonce nonce = 0;
        /// The last R message that this peer accepted, and its answer.
        Bytes acknowledged = {};
        Bytes ack = {};
    };

    /// The retransmission queue. It holds the state of the run, and so never more than one message.
    struct Unanswered {
        Message message;
        Time since;
        /// With an R message, what the run will give.
        Association association;
    };

    struct Arrival {
        Message message;
        Time doneAt;
    };

    /// Messages that may wait for the processor. Further ones are dropped.
    static constexpr std::size_t longestBacklog = 64;

    void connected(SocketId /*socket*/) override {}
    void received(SocketId socket, const Bytes& bytes) override;
    void closed(SocketId /*socket*/) override {}

    bool awaits(Kind kind) const;
    bool isFresh(const Message& message) const;
    bool admits(const Message& message);
    void enqueue(const Message& message);
    void handleNext();
    void handle(const Message& message);
    void park(const Message& s);
    void handleUnder(const MasterKey& key, const Message& message);

    void install(const MasterKey& key);
    void expireContext();
    void begin();
    void answer(const Message& s);
    void complete(const Message& r);
    void confirm();
    void abandon();
    void askForNonce();
    void adoptNonce(Nonce nonce);

    Message sealed(Kind kind, Spi said, Nonce nonceS, Nonce nonceR) const;
    Association associate(const Message& r, Spi inbound, Spi outbound);
    void use(const Association& association, Time born, Time runStart);
    void sendUntilAnswered(const Message& message, const Association& association = {});
    void transmit();
    Time now() const { return host_.now(); }
    Nonce newNonce() { return randomWord(seed_, noncesDrawn_++); }
    Time birthAtResponder(Time runStart) const {
        return std::min(now(), after(runStart, settings_.gracePeriod));
    }
    Time endOfKey(Time born) const {
        return std::min(after(born, settings_.keyLifetime), context_.value().end);
    }

    Host& host_;
    Ipsec& ipsec_;
    Metrics& metrics_;
    Address local_;
    Address peer_;
    Settings settings_;
    TunnelCache cache_;
    MasterKeyEngine masterKeys_;

    std::optional<Context> context_;
    /// That of the newest context, which outlasts it.
    MasterKeyId lastId_ = 0;
    std::optional<Unanswered> unanswered_;
    /// The latest S message for each master key that the key manager has been asked for.
    std::map<MasterKeyId, Message> parked_;
    std::deque<Arrival> backlog_;
    SocketId socket_ = 0;
    std::uint64_t seed_ = 0;
    std::uint64_t noncesDrawn_ = 0;
    /// From a restart under a manual master key until a run succeeds, the N_S with which this peer asks.
    std::optional<Nonce> question_;

    Tally& keyChangeDelay_ = metrics_.tally("keyChangeDelay", Tally::Kind::mean);
    Tally& retransmissions_ = metrics_.tally("retransmissions");
    Tally& collisions_ = metrics_.tally("rekeyCollisions");
    Tally& stale_ = metrics_.tally("staleMessages");
    Tally& invalid_ = metrics_.tally("invalidMessages");
    Tally& masterKeyExpiries_ = metrics_.tally("masterKeyExpiries", Tally::Kind::total);

    Timer refreshTimer_{host_, [this] { begin(); }};
    Timer contextTimer_{host_, [this] { expireContext(); }};
    Timer questionTimer_{host_, [this] { askForNonce(); }};
    Timer workTimer_{host_, [this] { handleNext(); }};
    Timer retransmitTimer_{host_, [this] {
                               retransmissions_.add(now());
                               transmit();
                           }};
};

SessionKeyEngine::SessionKeyEngine(const ProtocolContext& context)
    : host_(context.host),
      ipsec_(context.ipsec),
      metrics_(context.metrics),
      local_(context.local),
      peer_(context.peer),
      settings_(context),
      cache_(context, settings_),
      masterKeys_(context, settings_, [this](const MasterKey& key) { install(key); }) {
    const Port port = settings_.port;
    ipsec_.addPlainControl(
        {IpProtocol::udp, {local_, ~Address{0}, port, port}, {peer_, ~Address{0}, port, port}});
}

void SessionKeyEngine::start() {
    // The address keeps apart two peers whose generators run alike.
    seed_ = randomWord(static_cast<std::uint64_t>(host_.random() * 0x1p53), local_);
    socket_ = host_.openUdp(settings_.port, {peer_, settings_.port}, *this);
    masterKeys_.start();
}

std::string SessionKeyEngine::status() const {
    if (!context_) {
        return lastId_ == 0 ? "no master key" : "master key expired";
    }
    if (!cache_.sending()) {
        return "no session key";
    }
    return (unanswered_ ? "refreshing, " : "established, ") + cache_.keyShown();
}

void SessionKeyEngine::received(SocketId /*socket*/, const Bytes& bytes) {
    const std::optional<Message> message = Message::decode(bytes);
    if (!message || message->source != peer_ || message->destination != local_) {
        invalid_.add(now());
    } else if (settings_.messageCost == Time(0)) {
        handle(*message);
    } else if (admits(*message)) {
        enqueue(*message);
    }
}

bool SessionKeyEngine::awaits(Kind kind) const {
    return unanswered_ && unanswered_->message.kind == (kind == Kind::r ? Kind::s : Kind::r);
}

bool SessionKeyEngine::isFresh(const Message& message) const {
    if (message.masterKeyId > lastId_) {
        return message.kind == Kind::s && message.nonceR == settings_.firstNonce && masterKeys_.follows();
    }
    if (!context_ || message.masterKeyId != lastId_) {
        return false;
    }
    if (message.kind == Kind::s) {
        return message.nonceR == context_->nonce;
    }
    if (message.kind == Kind::askNonce || message.kind == Kind::tellNonce) {
        return message.kind == Kind::askNonce || message.nonceS == question_;
    }
    return awaits(message.kind) && message.nonceS == unanswered_.value().message.nonceS &&
           (message.kind == Kind::r || message.nonceR == context_->nonce);
}

// The nonces are checked before any MAC, so a replay costs no processor time: the paper's defence against
// clogging.
bool SessionKeyEngine::admits(const Message& message) {
    if (isFresh(message)) {
        return true;
    }
    stale_.add(now());
    // A repeated R message may mean that the ACK was lost.
    if (context_ && message.encode() == context_->acknowledged) {
        host_.send(socket_, context_->ack, "sessionKeyAck", ", again");
    }
    return false;
}

void SessionKeyEngine::enqueue(const Message& message) {
    // Retransmissions would otherwise pile up at a peer that is slower than the timeout.
    if (std::any_of(backlog_.begin(), backlog_.end(),
                    [&](const Arrival& each) { return each.message.encode() == message.encode(); })) {
        stale_.add(now());
    } else if (backlog_.size() < longestBacklog) {
        const Time cost = settings_.messageCost;
        const Time freeAt = backlog_.empty() ? now() : backlog_.back().doneAt;
        backlog_.push_back(
            {message, settings_.sharesProcessor ? ipsec_.occupy(now(), cost) : after(freeAt, cost)});
        workTimer_.startAt(backlog_.front().doneAt);
    }
}

void SessionKeyEngine::handleNext() {
    const Message message = backlog_.front().message;
    backlog_.pop_front();
    workTimer_.startAt(backlog_.empty() ? never : backlog_.front().doneAt);
    handle(message);
}

void SessionKeyEngine::handle(const Message& message) {
    if (!admits(message)) {
        return;
    }
    if (message.masterKeyId == lastId_) {
        handleUnder(context_.value().key, message);
    } else {
        park(message);
    }
}

void SessionKeyEngine::park(const Message& s) {
    const MasterKeyId id = s.masterKeyId;
    if (!parked_.insert_or_assign(id, s).second) {
        return;
    }
    masterKeys_.fetch(id, [this, id](const MasterKey* key) {
        const Message message = parked_.extract(id).mapped();
        if (key == nullptr) {
            stale_.add(now());
        } else if (admits(message)) {
            handleUnder(*key, message);
        }
    });
}

void SessionKeyEngine::handleUnder(const MasterKey& key, const Message& message) {
    if (key.macOf(message) != message.mac) {
        invalid_.add(now());
        return;
    }
    if (message.masterKeyId != lastId_) {
        install(key);
    }
    switch (message.kind) {
        case Kind::s:
            answer(message);
            break;
        case Kind::r:
            complete(message);
            break;
        case Kind::ack:
            confirm();
            break;
        case Kind::askNonce:
            host_.send(socket_, sealed(Kind::tellNonce, 0, message.nonceS, context_.value().nonce).encode(),
                       "tellNonce");
            break;
        case Kind::tellNonce:
            adoptNonce(message.nonceR);
            break;
    }
}

void SessionKeyEngine::install(const MasterKey& key) {
    abandon();
    lastId_ = key.id;
    // A manual key is the same after a restart, and no younger.
    const Time fullTerm = after(now(), settings_.masterKeyLimit);
    const Time end = settings_.usesQkd ? fullTerm : host_.stored<Time>("manualKeyEnd", fullTerm);
    if (end <= now()) {
        return;
    }
    context_ = Context{key, end, settings_.firstNonce};
    contextTimer_.startAt(end);
    if (!settings_.usesQkd && host_.restarted()) {
        question_ = newNonce();
        askForNonce();
        return;
    }
    // In an event of its own, so that a peer that is about to answer an S message starts no run.
    refreshTimer_.startAt(settings_.initiates ? now() : never);
}

// The extra flow that the paper offers in place of a nonce that is kept between sessions. It goes on until a
// run succeeds, as a late message from before the crash can still change the peer's nonce.
void SessionKeyEngine::askForNonce() {
    if (context_ && question_) {
        host_.send(socket_, sealed(Kind::askNonce, 0, *question_, 0).encode(), "askNonce");
        questionTimer_.startAfter(settings_.retransmitTimeout);
    }
}

// Whatever its role this peer starts a run, as the other has no reason to before its next refresh.
void SessionKeyEngine::adoptNonce(Nonce nonce) {
    if (std::exchange(context_.value().nonce, nonce) != nonce) {
        abandon();
    }
    begin();
}

// The session keys end at the same time, by `endOfKey`.
void SessionKeyEngine::expireContext() {
    abandon();
    context_.reset();
    masterKeyExpiries_.add(now());
}

void SessionKeyEngine::begin() {
    if (context_ && !unanswered_) {
        sendUntilAnswered(sealed(Kind::s, cache_.newSaid(), newNonce(), context_->nonce));
    }
}

void SessionKeyEngine::answer(const Message& s) {
    if (awaits(Kind::r)) {
        // Both have started. The run that goes on changes the nonce, which makes the other's S stale.
        if (settings_.leads) {
            return;
        }
        collisions_.add(now());
    } else if (awaits(Kind::ack)) {
        // Only a peer that has accepted the R message can repeat its nonce under a MAC.
        confirm();
    }
    const Message r = sealed(Kind::r, cache_.newSaid(), s.nonceS, newNonce());
    context_.value().nonce = r.nonceR;
    sendUntilAnswered(r, associate(r, r.said, s.said));
}

void SessionKeyEngine::complete(const Message& r) {
    const Unanswered run = std::exchange(unanswered_, std::nullopt).value();
    if (cache_.hasSent()) {
        keyChangeDelay_.add(now(), toSeconds(now() - run.since));
    }
    Context& context = context_.value();
    context.nonce = r.nonceR;
    context.acknowledged = r.encode();
    context.ack = sealed(Kind::ack, run.message.said, r.nonceS, r.nonceR).encode();
    host_.send(socket_, context.ack, "sessionKeyAck");
    use(associate(r, run.message.said, r.said), now(), run.since);
}

// The peer's copy of the key is no older than the R message. However late the ACK is, this one must not
// outlive the grace period of that.
void SessionKeyEngine::confirm() {
    const Unanswered run = std::exchange(unanswered_, std::nullopt).value();
    use(run.association, birthAtResponder(run.since), run.since);
}

void SessionKeyEngine::abandon() {
    // The peer may have had the R message, and send under its key.
    if (awaits(Kind::ack)) {
        cache_.expire(unanswered_.value().association, endOfKey(now()));
    }
    unanswered_.reset();
    retransmitTimer_.stop();
}

Message SessionKeyEngine::sealed(Kind kind, Spi said, Nonce nonceS, Nonce nonceR) const {
    Message message{kind, local_, peer_, lastId_, said, nonceS, nonceR};
    message.mac = context_.value().key.macOf(message);
    return message;
}

// The R message's MAC is the paper's T.
Association SessionKeyEngine::associate(const Message& r, Spi inbound, Spi outbound) {
    const MasterKey& key = context_.value().key;
    Association association{inbound, outbound, key.sessionKey(cache_.suite(), Direction::rToS, r.mac),
                            key.sessionKey(cache_.suite(), Direction::sToR, r.mac)};
    if (r.source == local_) {
        std::swap(association.inboundKey, association.outboundKey);
    }
    cache_.receiveUnder(association);
    return association;
}

// S cannot tell which message of a slow run was lost, so it refreshes in time for the oldest copy of the key
// that R can have.
void SessionKeyEngine::use(const Association& association, Time born, Time runStart) {
    retransmitTimer_.stop();
    question_.reset();
    cache_.sendUnder(association, endOfKey(born));
    cache_.expire(association, endOfKey(now()));
    if (settings_.initiates) {
        const Time due = after(birthAtResponder(runStart), settings_.refreshAge(settings_.keyLifetime));
        refreshTimer_.startAt(std::max(now(), due));
    }
}

void SessionKeyEngine::sendUntilAnswered(const Message& message, const Association& association) {
    unanswered_ = Unanswered{message, now(), association};
    transmit();
}

void SessionKeyEngine::transmit() {
    const Message& message = unanswered_.value().message;
    host_.send(socket_, message.encode(), message.kind == Kind::s ? "sessionKeyS" : "sessionKeyR");
    retransmitTimer_.startAfter(settings_.retransmitTimeout);
}

}  // namespace

std::unique_ptr<Protocol> makeMkmp(const ProtocolContext& context) {
    return std::make_unique<SessionKeyEngine>(context);
}

}  // namespace rekeysim::core::mkmp
