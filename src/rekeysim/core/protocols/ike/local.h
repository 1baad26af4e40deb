#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "rekeysim/core/base/agenda.h"
#include "rekeysim/core/base/random_word.h"
#include "rekeysim/core/protocols/ike/settings.h"

namespace rekeysim::core::ike {

/// Nonces, SPIs, public values and jitter, all from one seed.
class Draws {
  public:
    explicit Draws(std::uint64_t seed = 0) : seed_(seed) {}

    std::uint64_t word() { return randomWord(seed_, drawn_++); }
    double uniform() { return uniformOf(word()); }
    /// An SPI is never 0.
    IkeSpi ikeSpi() { return word() | 1U; }

    Bytes bytes(std::size_t count) {
        Bytes bytes((count + 7) / 8 * 8);
        for (std::size_t at = 0; at < count; at += 8) {
            writeBigEndian(word(), &bytes[at]);
        }
        bytes.resize(count);
        return bytes;
    }

  private:
    std::uint64_t seed_;
    std::uint64_t drawn_ = 0;
};

/// The scalars that Ikev2.ned declares.
struct Tallies {
    Metrics& metrics;
    Tally& handshakes = metrics.tally("handshakes");
    Tally& handshakeDelay = metrics.tally("handshakeDelay", Tally::Kind::mean);
    Tally& handshakeFailureRatio = metrics.tally("handshakeFailureRatio", Tally::Kind::mean);
    Tally& keyChangeDelay = metrics.tally("keyChangeDelay", Tally::Kind::mean);
    Tally& ikeRekeys = metrics.tally("ikeRekeys");
    Tally& rekeyCollisions = metrics.tally("rekeyCollisions");
    Tally& childExpiries = metrics.tally("childExpiries");
    Tally& retransmissions = metrics.tally("retransmissions");
    Tally& authenticationFailures = metrics.tally("authenticationFailures");
    Tally& giveUps = metrics.tally("giveUps");
    Tally& giveUpTime = metrics.tally("giveUpTime", Tally::Kind::max);
    Tally& downgrades = metrics.tally("downgrades", Tally::Kind::total);
    Tally& downgradesRefused = metrics.tally("downgradesRefused");
    Tally& handshakesLimited = metrics.tally("handshakesLimited");
};

/// What all parts of one peer share: settings, clock, processor and measurements.
class Local {
  public:
    /// `review` looks for the next thing to do. It runs in an event of its own after each `wake`.
    Local(const ProtocolContext& context, const Extensions& extensions, std::function<void()> review)
        : context(context),
          extensions(extensions),
          settings(context),
          tallies{context.metrics},
          agenda(context.host),
          reviewTimer_(context.host, [this, review = std::move(review)] {
              reviewAt_ = never;
              review();
          }) {}

    Time now() const { return context.host.now(); }
    void wake() { wakeBy(now()); }
    void wakeBy(Time time) { reviewTimer_.startAt(reviewAt_ = std::min(reviewAt_, time)); }

    /// The share of a limit at which to act on it.
    double jitter() { return 1 - (settings.rekeyJitter * draws.uniform()); }

    /// When to try again what has failed just now.
    Time retryTime() { return after(now(), fromSeconds(toSeconds(settings.retryInterval) * jitter())); }

    /// The KE payloads of an additional key exchange, which are counted from 0.
    Payload kemOffer(std::size_t round) {
        const Kem& kem = algorithms.kems.at(round);
        return Algorithms::keyExchange(kem.id, draws.bytes(kem.keyBytes));
    }
    Payload kemReply(std::size_t round) {
        const Kem& kem = algorithms.kems.at(round);
        return Algorithms::keyExchange(kem.id, draws.bytes(kem.ciphertextBytes));
    }

    /// Spends processor time, after all work that came before, and then goes on.
    void work(Time cost, std::function<void()> then) {
        if (cost == Time(0) && backlog_ == 0) {
            then();
            return;
        }
        busyUntil_ = settings.sharesProcessor ? context.ipsec.occupy(now(), cost)
                                              : after(std::max(now(), busyUntil_), cost);
        ++backlog_;
        agenda.add(busyUntil_, [this, then = std::move(then)] {
            --backlog_;
            then();
            if (settings.strongswanRules) {
                wake();
            }
        });
    }

    std::size_t backlog() const { return backlog_; }
    /// strongSwan locks the IKE SA while it handles a message, so a task that falls due then has to wait.
    bool locked() const { return settings.strongswanRules && backlog_ > 0; }

    const ProtocolContext context;
    const Extensions extensions;
    const Settings settings;
    const Algorithms& algorithms = settings.algorithms;
    Tallies tallies;
    Agenda agenda;
    Draws draws;
    /// When something new and authentic last came from the peer.
    Time lastHeard{0};

  private:
    Timer reviewTimer_;
    Time reviewAt_ = never;
    Time busyUntil_{0};
    std::size_t backlog_ = 0;
};

}  // namespace rekeysim::core::ike
