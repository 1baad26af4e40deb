#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "rekeysim/core/protocols/ike/fragments.h"
#include "rekeysim/core/protocols/ike/local.h"

namespace rekeysim::core::ike {

/// One IKE SA: its keys, and a window of one request in each direction (RFC 7296 sections 2.1 to 2.3).
class IkeSa : public std::enable_shared_from_this<IkeSa> {
  public:
    enum class State : std::uint8_t {
        handshaking,
        established,
        /// A newer one has taken over, and this one waits for its delete.
        superseded,
        /// It only repeats its last response, and confirms a delete.
        closed,
    };

    /// What IKE_SA_INIT leaves for IKE_AUTH.
    struct Opening {
        Time startedAt{0};
        Bytes request;
        Bytes response;
        KeyInputs inputs;
        /// The PSK, or what an extension has made of it.
        Bytes authSecret;
        /// An extension's key, which goes in after the last key exchange.
        std::optional<SharedKey> extensionKey;
        /// The IKE_INTERMEDIATE exchanges so far, and IntAuth_i and IntAuth_r over them.
        std::uint32_t rounds = 0;
        Bytes intAuthI;
        Bytes intAuthR;
    };

    using Handler = std::function<void(const Message&)>;

    IkeSa(Local& local, SocketId socket, IkeSpi spiI, std::function<void(IkeSa&)> onGiveUp)
        : socket(socket),
          spiI(spiI),
          closing(local.agenda),
          local_(local),
          onGiveUp_(std::move(onGiveUp)),
          retransmission_(local.agenda) {}

    /// Wraps a later step of an exchange, so that it is skipped if the SA is gone by then.
    template <typename Step>
    auto whileAlive(Step step) {
        return [weak = weak_from_this(), step = std::move(step)](auto&&... arguments) {
            if (const auto self = weak.lock()) {
                step(std::forward<decltype(arguments)>(arguments)...);
                self->local_.wake();
            }
        };
    }

    /// Spends processor time on this SA, and then goes on.
    void work(Time cost, std::function<void()> then) { local_.work(cost, whileAlive(std::move(then))); }

    void deriveKeys(const Bytes& seed, const KeyInputs& inputs);
    Bytes spis() const { return joined({bytesOf(spiI), bytesOf(spiR)}); }

    /// Sends a request until its response comes or it is given up. Both this and `respond` give what they
    /// sent, or its first fragment.
    const Bytes& request(Exchange exchange, Payloads payloads, Handler onResponse);
    /// Deals with a response or a repeated request, and gives a new request. One of the two methods below
    /// must follow.
    std::optional<Message> receive(const Message& header, const Bytes& wire);
    const Bytes& respond(Payloads payloads);
    /// Acts as if the request had been lost.
    void leaveUnanswered() { answering_.reset(); }

    const SocketId socket;
    const IkeSpi spiI;
    IkeSpi spiR = 0;
    State state = State::handshaking;
    IkeKeys keys;
    Opening opening;
    /// Whether a shared key has gone into SK_d.
    bool mixed = false;
    Time sharedKeyLoadedAt{0};
    /// Whether both peers announced PPKs.
    bool usesPpk = false;
    /// Whether both peers announced IKE fragmentation.
    bool fragments = false;
    /// Whether an exchange of this peer's holds the window, from its first step to its last.
    bool busy = false;
    Time renewAt = never;
    Deadline closing;

  private:
    /// A message, or its fragments.
    using Datagrams = std::vector<Bytes>;

    Protection protection(bool fromInitiator) const;
    Datagrams encoded(Exchange exchange, bool isResponse, std::uint32_t id, Payloads payloads) const;
    void send(const Datagrams& datagrams, const char* name, const char* remark) const;
    void transmit(int copy);

    Local& local_;
    std::function<void(IkeSa&)> onGiveUp_;

    std::uint32_t nextOwnId_ = 0;
    Exchange ownExchange_ = Exchange::init;
    Datagrams request_;
    Fragments responseParts_;
    Handler onResponse_;
    Deadline retransmission_;

    std::uint32_t nextPeerId_ = 0;
    std::optional<Exchange> answering_;
    Fragments requestParts_;
    /// The first datagram of the request that is coming in, and of the one that `response_` answers.
    Bytes requestStart_;
    Bytes answeredStart_;
    Datagrams response_;
};

/// Whether a message has the proposal, public value and nonce that IKE_SA_INIT needs.
bool isCompleteInit(const Message& message);

}  // namespace rekeysim::core::ike
