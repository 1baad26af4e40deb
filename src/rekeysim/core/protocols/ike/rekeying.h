#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rekeysim/core/protocols/ike/sessions.h"

namespace rekeysim::core::ike {

/// CREATE_CHILD_SA in both roles, for a child SA or the IKE SA, and the deletes that follow.
///
/// Each peer decides at one instant, after it has fetched keys and spent its processor time. So of two
/// exchanges that cross, either both peers see both, or one is refused (RFC 7296 sections 2.8.1 and 2.25).
class Rekeying {
  public:
    Rekeying(Local& local, Sessions& sessions, Children& children)
        : local_(local), sessions_(sessions), children_(children) {}

    /// Replaces a child SA, or makes one if `old` is null.
    void beginChild(IkeSa& sa, const Children::Child* old);
    void beginIke(IkeSa& sa);
    void deleteChildren(IkeSa& sa, const std::vector<Spi>& spis);

    void answer(IkeSa& sa, const Message& request);
    void answerDeletion(IkeSa& sa, const Message& request);

    /// While the renewal of the IKE SA waits for a shared key, a new child SA would only hide that.
    bool suspended() const { return children_.starved() && !local_.extensions.atRekeying; }

    /// The earliest time to try again for a child SA that replaces none.
    Time nextCreation{0};

  private:
    using MaybeKey = std::optional<SharedKey>;

    /// An exchange that this peer has begun.
    struct Attempt {
        bool forIke = false;
        /// The inbound SPI of the child to replace, or 0.
        Spi old = 0;
        Time startedAt{0};
        MaybeKey ppk;
        /// Has no payloads until it is sent.
        Message request;
        /// The lower nonce of the peer's exchange for the same child.
        std::optional<Bytes> rivalNonce;
        /// What the peer has deleted meanwhile, which may be the very child that its response names.
        std::vector<Spi> deleted;
    };

    void begin(IkeSa& sa, bool forIke, Spi old);
    bool stillWanted(const IkeSa& sa, const Attempt& attempt);
    void send(IkeSa& sa, const std::shared_ptr<Attempt>& attempt);
    void answered(IkeSa& sa, const Attempt& attempt, const Message& response);
    void childAgreed(IkeSa& sa, const Attempt& attempt, const Agreement& agreement, bool refused);
    void postpone(IkeSa& sa, const Attempt& attempt);

    std::optional<Notify> objection(const IkeSa& sa, const Message& request);
    void respond(IkeSa& sa, const Message& request, const MaybeKey& ppk);

    bool takesPpk(const IkeSa& sa) const { return local_.extensions.atRekeying && sa.usesPpk; }
    Time dhCost(bool forIke) const {
        return forIke || local_.settings.pfs ? local_.settings.dhCost : Time(0);
    }
    Payloads offer(bool forIke);
    Bytes confirmation(const IkeSa& sa, const Bytes& ppk, const Message& request) const;
    Agreement agree(const IkeSa& sa, const Message& request, const Message& response, bool requested,
                    const MaybeKey& ppk) const;
    void replaceIkeSa(IkeSa& old, const Message& request, const Message& response,
                      const Agreement& agreement);

    Local& local_;
    Sessions& sessions_;
    Children& children_;
    /// The steps of an attempt own it, so it ends with its IKE SA.
    std::weak_ptr<Attempt> attempt_;
};

}  // namespace rekeysim::core::ike
