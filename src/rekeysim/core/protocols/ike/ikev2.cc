#include "rekeysim/core/protocols/ike/ikev2.h"

#include <algorithm>

#include "rekeysim/core/protocols/ike/handshake.h"
#include "rekeysim/core/protocols/ike/rekeying.h"
#include "rekeysim/core/protocols/ike/standard_children.h"
#include "rekeysim/core/protocols/ike/strongswan_children.h"

namespace rekeysim::core::ike {
namespace {

std::unique_ptr<Children> makeChildren(Local& local) {
    if (local.settings.strongswanRules) {
        return std::make_unique<StrongswanChildren>(local);
    }
    return std::make_unique<StandardChildren>(local);
}

}  // namespace

/// Hands each message to the part that it is for, and starts the exchanges that are due.
class Tunnel : public SocketListener {
  public:
    Tunnel(const ProtocolContext& context, const Extensions& extensions);

    void start();
    std::string status() const;

    void connected(SocketId /*socket*/) override {}
    void received(SocketId socket, const Bytes& bytes) override;
    void closed(SocketId /*socket*/) override {}

  private:
    /// Messages and steps that may wait for the processor. Further messages are dropped.
    static constexpr std::size_t longestBacklog = 1000;

    void dispatch(SocketId socket, const Bytes& bytes);
    void answer(IkeSa& sa, const Message& request);
    void review();
    void reviewCurrent(IkeSa& sa);
    /// Whether a time has come. If not, the next review is no later.
    bool reached(Time time);

    Local local_;
    std::unique_ptr<Children> rules_ = makeChildren(local_);
    Children& children_ = *rules_;
    Sessions sessions_{local_, children_};
    Handshake handshake_{local_, sessions_, children_};
    Rekeying rekeying_{local_, sessions_, children_};
    /// The initiator's.
    SocketId socket_ = 0;
    Time nextReview_ = never;
};

Tunnel::Tunnel(const ProtocolContext& context, const Extensions& extensions)
    : local_(context, extensions, [this] { review(); }) {
    const Port port = local_.settings.port;
    Selector own{IpProtocol::udp, {context.local, ~Address{0}, port, port}, {}};
    // A responder cannot know who asks until IKE_AUTH, so it hears anyone.
    if (local_.settings.initiator) {
        own.remote = {context.peer, ~Address{0}, port, port};
    }
    context.ipsec.addPlainControl(own);
}

void Tunnel::start() {
    const Settings& settings = local_.settings;
    Host& host = local_.context.host;
    // The address keeps apart two peers whose generators run alike.
    local_.draws =
        Draws(randomWord(static_cast<std::uint64_t>(host.random() * 0x1p53), local_.context.local));
    if (settings.initiator) {
        socket_ = host.openUdp(settings.port, {local_.context.peer, settings.port}, *this);
    } else {
        host.serveUdp(settings.port, *this);
    }
    if (local_.extensions.ppks != nullptr) {
        local_.extensions.ppks->start();
    }
    host.atCrash([this] { sessions_.lose(); });
    local_.wake();
}

std::string Tunnel::status() const {
    const IkeSa* sa = sessions_.current();
    if (sa == nullptr) {
        return local_.settings.initiator ? "connecting" : "listening";
    }
    return (children_.sending() ? "established, " + local_.context.metrics.course().keyShown()
                                : "no child SA") +
           (sa->mixed ? ", with a shared key" : "");
}

void Tunnel::received(SocketId socket, const Bytes& bytes) {
    if (local_.backlog() < longestBacklog) {
        local_.work(local_.settings.messageCost,
                    [this, socket, bytes] { dispatch(socket, withoutMarker(bytes)); });
    }
}

void Tunnel::dispatch(SocketId socket, const Bytes& bytes) {
    const auto header = Message::decodeHeader(bytes);
    if (!header) {
        return;
    }
    auto sa = sessions_.find(header->spiI);
    if (!sa) {
        const bool opens = !local_.settings.initiator && header->exchange == Exchange::init &&
                           header->fromInitiator && !header->isResponse && header->id == 0;
        const auto request = opens ? Message::decode(bytes) : std::nullopt;
        if (!request || !isCompleteInit(*request) || !handshake_.admits(*request)) {
            return;
        }
        sa = sessions_.open(socket, header->spiI).shared_from_this();
    }
    if (const auto request = sa->receive(*header, bytes)) {
        answer(*sa, *request);
    }
    local_.wake();
}

void Tunnel::answer(IkeSa& sa, const Message& request) {
    const bool handshaking = sa.state == IkeSa::State::handshaking;
    const bool opening = handshaking && !local_.settings.initiator;
    const bool open = !handshaking && sa.state != IkeSa::State::closed;
    if (opening && request.exchange == Exchange::init) {
        handshake_.answerInit(sa, request);
    } else if (opening && request.exchange == Exchange::intermediate) {
        handshake_.answerIntermediate(sa, request);
    } else if (opening && request.exchange == Exchange::auth) {
        handshake_.answerAuth(sa, request);
    } else if (!handshaking && request.exchange == Exchange::informational && deletesIkeSa(request)) {
        sa.respond({});
        sessions_.close(sa);
    } else if (open && request.exchange == Exchange::informational) {
        rekeying_.answerDeletion(sa, request);
    } else if (open && request.exchange == Exchange::createChild) {
        rekeying_.answer(sa, request);
    } else if (open && request.exchange == Exchange::followUp) {
        rekeying_.answerFollowUp(sa, request);
    } else {
        sa.leaveUnanswered();
    }
}

bool Tunnel::reached(Time time) {
    if (time > local_.now()) {
        nextReview_ = std::min(nextReview_, time);
    }
    return time <= local_.now();
}

// All that a peer starts of its own accord follows from its state here. Whatever begins an exchange is
// followed by another review when that ends.
void Tunnel::review() {
    const Settings& settings = local_.settings;
    nextReview_ = never;
    if (settings.initiator) {
        for (IkeSa* old : sessions_.former()) {
            if (!std::exchange(old->busy, true)) {
                old->request(Exchange::informational, {Algorithms::ikeDeletion()},
                             [this, old](const Message&) { sessions_.drop(*old); });
            }
        }
    }
    IkeSa* sa = sessions_.current();
    if (sa != nullptr && !sa->busy && !local_.locked() && reached(rekeying_.heldUntil(*sa, true))) {
        reviewCurrent(*sa);
    }
    if (settings.initiator && !sessions_.opening() &&
        (sa == nullptr || (settings.reauthenticates && reached(sa->renewAt))) &&
        reached(sessions_.nextHandshake)) {
        handshake_.begin(socket_);
    }
    local_.wakeBy(nextReview_);
}

void Tunnel::reviewCurrent(IkeSa& sa) {
    const Settings& settings = local_.settings;
    if (const auto spis = children_.beginDeletion(sa.spiI)) {
        rekeying_.deleteChildren(sa, *spis);
    } else if (!settings.reauthenticates && reached(sa.renewAt)) {
        rekeying_.beginIke(sa);
    } else if (const Children::Due due = children_.nextChild(sa.spiI);
               !rekeying_.suspended() && reached(std::max(due.at, rekeying_.heldUntil(sa, false)))) {
        rekeying_.beginChild(sa, due.old);
    } else if (reached(after(local_.lastHeard, settings.dpdInterval))) {
        sa.busy = true;
        sa.request(Exchange::informational, {}, [&sa](const Message&) { sa.busy = false; });
    }
}

Ikev2::Ikev2(const ProtocolContext& context, Extensions extensions)
    : tunnel_(std::make_unique<Tunnel>(context, extensions)) {}

Ikev2::~Ikev2() = default;

void Ikev2::start() { tunnel_->start(); }

std::string Ikev2::status() const { return tunnel_->status(); }

}  // namespace rekeysim::core::ike
