#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rekeysim/core/protocols/ike/sessions.h"

namespace rekeysim::core::ike {

/// CREATE_CHILD_SA in both roles, for a child SA or the IKE SA, and the IKE_FOLLOWUP_KE exchanges and deletes
/// that follow.
///
/// Each peer decides at one instant, after it has fetched keys and spent its processor time. So of two
/// exchanges that cross, either both peers see both, or one is refused (RFC 7296 sections 2.8.1 and 2.25).
class Rekeying {
  public:
    Rekeying(Local& local, Sessions& sessions, Children& children)
        : local_(local), sessions_(sessions), children_(children) {}

    /// Replaces the child SA with this inbound SPI, or makes one if that is 0.
    void beginChild(IkeSa& sa, Spi old);
    void beginIke(IkeSa& sa);
    void deleteChildren(IkeSa& sa, const std::vector<Spi>& spis);

    void answer(IkeSa& sa, const Message& request);
    void answerFollowUp(IkeSa& sa, const Message& request);
    void answerDeletion(IkeSa& sa, const Message& request);

    /// While the renewal of the IKE SA waits for a shared key, a new child SA would only hide that.
    bool suspended() const { return children_.starved() && !local_.extensions.atRekeying; }
    /// While the peer's IKE_FOLLOWUP_KE is awaited, this peer asks for no child SA. If it is for the IKE SA,
    /// that holds for all exchanges.
    Time heldUntil(const IkeSa& sa, bool allExchanges) const;

  private:
    using MaybeKey = std::optional<SharedKey>;

    /// What the exchanges of one rekeying have settled so far, at either peer.
    struct Terms {
        void add(const Bytes& secret) {
            furtherSecrets = joined({furtherSecrets, secret});
            ++rounds;
        }

        bool forIke = false;
        MaybeKey ppk;
        /// Those of CREATE_CHILD_SA. Each has no payloads until it is sent.
        Message request;
        Message response;
        std::size_t rounds = 0;
        Bytes furtherSecrets;
    };

    /// A rekeying that this peer has begun.
    struct Attempt : Terms {
        /// The inbound SPI of the child to replace, or 0.
        Spi old = 0;
        Time startedAt{0};
        bool followsUp = false;
        /// The lower nonce of the peer's exchange for the same child.
        std::optional<Bytes> rivalNonce;
        /// What the peer has deleted meanwhile, which may be the very child that its response names.
        std::vector<Spi> deleted;
    };

    /// A rekeying of the peer's that has key exchanges left.
    struct Awaited {
        Terms terms;
        IkeSpi owner;
        /// What its next request has to quote.
        Bytes link;
        /// By then the peer would have given up.
        Time until;
    };

    void begin(IkeSa& sa, bool forIke, Spi old);
    bool stillWanted(const IkeSa& sa, const Attempt& attempt);
    void send(IkeSa& sa, const std::shared_ptr<Attempt>& attempt);
    void beginFollowUps(IkeSa& sa, const std::shared_ptr<Attempt>& attempt);
    void followUp(IkeSa& sa, const std::shared_ptr<Attempt>& attempt, const Message& last);
    void conclude(IkeSa& sa, Attempt& attempt);
    void childAgreed(IkeSa& sa, const Attempt& attempt, const Agreement& agreement);
    static Children::Collision collisionOf(const Attempt& attempt);
    void giveWay(IkeSa& sa, const Attempt& attempt);
    void refused(IkeSa& sa, const Attempt& attempt, const Message& response);
    void postpone(IkeSa& sa, const Attempt& attempt);

    std::optional<Notify> objection(const IkeSa& sa, const Message& request);
    /// This peer's attempt, if it is for the child that the request is for.
    std::shared_ptr<Attempt> rivalOf(const IkeSa& sa, const Message& request);
    void respond(IkeSa& sa, const Message& request, const MaybeKey& ppk);
    /// Keeps the terms, and gives the notification that asks for the next key exchange.
    Payload await(const IkeSa& sa, const Terms& terms);
    void grant(IkeSa& sa, const Terms& terms);

    bool takesPpk(const IkeSa& sa) const { return local_.extensions.atRekeying && sa.usesPpk; }
    bool exchangesKeys(bool forIke) const { return forIke || local_.settings.pfs; }
    Time dhCost(bool forIke) const { return exchangesKeys(forIke) ? local_.settings.dhCost : Time(0); }
    Payloads offer(bool forIke);
    Bytes confirmation(const IkeSa& sa, const Bytes& ppk, const Message& request) const;
    Agreement agree(const IkeSa& sa, const Terms& terms, bool requested) const;
    void replaceIkeSa(IkeSa& old, const Terms& terms, const Agreement& agreement);

    Local& local_;
    Sessions& sessions_;
    Children& children_;
    /// The steps of an attempt own it, so it ends with its IKE SA.
    std::weak_ptr<Attempt> attempt_;
    std::shared_ptr<Awaited> awaited_;
    std::uint8_t links_ = 0;
};

}  // namespace rekeysim::core::ike
