#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "rekeysim/core/protocols/ike/extensions.h"
#include "rekeysim/core/protocols/ppk/broker_client.h"
#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::ppk {

/// PPKs from a symmetric key agreement: a hash of a secret that only the peers have, and of an intermediate
/// key that each of them gets from the broker. The end that wants a PPK leads, and the other follows. Both
/// can lead at once.
class BrokerSource : public ike::SharedKeySource, private SocketListener {
  public:
    explicit BrokerSource(const ProtocolContext& context);

    void start() override;
    void fetchNew(Answer answer) override;
    void fetch(const Bytes& id, Answer answer) override;

  private:
    /// An agreement that this end leads.
    struct Lead {
        Message offer;
        std::optional<Bytes> intermediateKey;
        std::optional<Bytes> acceptance;
    };

    void connected(SocketId /*socket*/) override {}
    void received(SocketId socket, const Bytes& bytes) override;
    void closed(SocketId /*socket*/) override {}

    void lead();
    void sendOffer();
    void tryToConclude();
    void conclude(std::optional<ike::SharedKey> key);
    void follow(const Message& offer);
    void accept(const Message& offer, const Bytes& intermediateKey);
    void stopFollowing();

    Host& host_;
    BrokerClient::Settings settings_;
    Endpoint peer_;
    Time timeout_;
    BrokerClient client_;
    SocketId socket_ = 0;

    /// Even at one end and odd at the other. It is stored, or an intermediate key would serve twice.
    std::uint64_t& nextNumber_;
    /// The first has the agreement under way.
    std::deque<Answer> waiting_;
    std::optional<Lead> lead_;
    Timer offerTimer_;
    Timer leadDeadline_;

    /// The number of the peer's newest agreement, and this end's acceptance once it has one.
    std::optional<std::uint64_t> followed_;
    std::optional<Bytes> acceptance_;
    /// Runs while this end asks the broker for it.
    Timer followDeadline_;
    std::deque<ike::SharedKey> accepted_;
};

}  // namespace rekeysim::core::ppk
