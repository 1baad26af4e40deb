#include "rekeysim/core/protocols/ike/rekeying.h"

#include <algorithm>

namespace rekeysim::core::ike {
namespace {

/// RFC 9867: the PPK Confirmation that follows the PPK_ID.
constexpr std::size_t confirmationBytes = 8;

Bytes lowerNonce(const KeyInputs& inputs) { return std::min(inputs.nonceI, inputs.nonceR); }

}  // namespace

// The peer that asks

void Rekeying::beginChild(IkeSa& sa, const Children::Child* old) {
    begin(sa, false, old != nullptr ? old->sa.inboundSpi : 0);
}

void Rekeying::beginIke(IkeSa& sa) { begin(sa, true, 0); }

void Rekeying::begin(IkeSa& sa, bool forIke, Spi old) {
    sa.busy = true;
    const auto attempt = std::make_shared<Attempt>();
    attempt->forIke = forIke;
    attempt->old = old;
    attempt->startedAt = local_.now();
    attempt_ = attempt;
    const auto proceed = [this, &sa, attempt](const MaybeKey& ppk) {
        if (!ppk && takesPpk(sa) && local_.extensions.required) {
            local_.tallies.downgradesRefused.add(local_.now());
            if (!attempt->forIke && stillWanted(sa, *attempt)) {
                children_.starve();
            }
            postpone(sa, *attempt);
            return;
        }
        attempt->ppk = ppk;
        sa.work(dhCost(attempt->forIke), [this, &sa, attempt] { send(sa, attempt); });
    };
    if (takesPpk(sa)) {
        local_.extensions.ppks->fetchNew(sa.whileAlive(proceed));
    } else {
        proceed(std::nullopt);
    }
}

bool Rekeying::stillWanted(const IkeSa& sa, const Attempt& attempt) {
    const Children::Child* newest = children_.newest(sa.spiI);
    return sa.state == IkeSa::State::established &&
           (attempt.forIke || attempt.old == (newest != nullptr ? newest->sa.inboundSpi : 0));
}

void Rekeying::send(IkeSa& sa, const std::shared_ptr<Attempt>& attempt) {
    if (!stillWanted(sa, *attempt)) {
        sa.busy = false;
        return;
    }
    Payloads& payloads = attempt->request.payloads;
    payloads = offer(attempt->forIke);
    if (attempt->old != 0) {
        payloads.insert(payloads.begin(), local_.algorithms.rekeyNotice(attempt->old));
    }
    if (const MaybeKey& ppk = attempt->ppk) {
        payloads.push_back(
            notification(Notify::ppkIdentityKey,
                         joined({ppkId(ppk->id), confirmation(sa, ppk->secret, attempt->request)})));
    }
    sa.request(Exchange::createChild, payloads, [this, &sa, attempt](const Message& response) {
        if (!response.body(PayloadType::proposal).empty()) {
            sa.work(dhCost(attempt->forIke),
                    [this, &sa, attempt, response] { answered(sa, *attempt, response); });
            return;
        }
        Children::Child* old = children_.withInbound(attempt->old);
        if (old != nullptr && response.notice(Notify::childSaNotFound)) {
            children_.abandon(*old);
        }
        postpone(sa, *attempt);
    });
}

void Rekeying::postpone(IkeSa& sa, const Attempt& attempt) {
    sa.busy = false;
    const Time retry =
        after(local_.now(), fromSeconds(toSeconds(local_.settings.retryInterval) * local_.jitter()));
    if (attempt.forIke) {
        sa.renewAt = retry;
    } else if (attempt.old == 0) {
        nextCreation = retry;
    } else if (Children::Child* old = children_.withInbound(attempt.old)) {
        old->pausedUntil = retry;
    }
}

void Rekeying::answered(IkeSa& sa, const Attempt& attempt, const Message& response) {
    sa.busy = false;
    if (sa.state != IkeSa::State::established) {
        return;
    }
    const MaybeKey ppk = response.notice(Notify::ppkIdentity) ? attempt.ppk : std::nullopt;
    const bool fellBack = takesPpk(sa) && !ppk;
    const bool refused = fellBack && local_.extensions.required;
    if (fellBack) {
        (refused ? local_.tallies.downgradesRefused : local_.tallies.downgrades).add(local_.now());
    }
    const Agreement agreement = agree(sa, attempt.request, response, true, ppk);
    if (!attempt.forIke) {
        childAgreed(sa, attempt, agreement, refused);
    } else if (refused) {
        // The peer has moved the children to an IKE SA that this one may not use.
        sessions_.lose();
    } else {
        local_.tallies.ikeRekeys.add(local_.now());
        replaceIkeSa(sa, attempt.request, response, agreement);
    }
}

void Rekeying::childAgreed(IkeSa& sa, const Attempt& attempt, const Agreement& agreement, bool refused) {
    if (std::count(attempt.deleted.begin(), attempt.deleted.end(), agreement.outboundSpi) > 0) {
        return;
    }
    if (refused) {
        children_.discard(sa.spiI, agreement, false);
        postpone(sa, attempt);
        return;
    }
    // Section 2.8.1: who made the SA with the lowest of the four nonces deletes it, and the other the old
    // one.
    if (attempt.rivalNonce && lowerNonce(agreement.inputs) < *attempt.rivalNonce) {
        local_.tallies.rekeyCollisions.add(local_.now());
        children_.discard(sa.spiI, agreement, true);
        return;
    }
    children_.adopt(sa.spiI, agreement);
    local_.tallies.keyChangeDelay.add(local_.now(), toSeconds(local_.now() - attempt.startedAt));
    if (Children::Child* old = children_.withInbound(attempt.old)) {
        old->doomed = true;
    }
}

void Rekeying::deleteChildren(IkeSa& sa, const std::vector<Spi>& spis) {
    sa.busy = true;
    for (const Spi spi : spis) {
        children_.withInbound(spi)->deleting = true;
    }
    sa.request(Exchange::informational, {local_.algorithms.childDeletion(spis)},
               [this, &sa, spis](const Message&) {
                   sa.busy = false;
                   for (const Spi spi : spis) {
                       if (Children::Child* child = children_.withInbound(spi)) {
                           children_.retire(*child);
                       }
                   }
               });
}

// The peer that answers

void Rekeying::answer(IkeSa& sa, const Message& request) {
    if (const auto error = objection(sa, request)) {
        sa.respond({notification(*error)});
        return;
    }
    const auto proceed = [this, &sa, request](const MaybeKey& ppk) {
        sa.work(2 * dhCost(proposesIkeSa(request)), [this, &sa, request, ppk] { respond(sa, request, ppk); });
    };
    const Bytes named = request.notice(Notify::ppkIdentityKey).value_or(Bytes());
    if (!takesPpk(sa) || named.size() <= confirmationBytes) {
        proceed(std::nullopt);
        return;
    }
    const std::size_t idBytes = named.size() - confirmationBytes;
    local_.extensions.ppks->fetch(
        keyIdIn(slice(named, 0, idBytes)),
        sa.whileAlive([this, &sa, request, proceed, claimed = slice(named, idBytes)](const MaybeKey& ppk) {
            proceed(ppk && confirmation(sa, ppk->secret, request) == claimed ? ppk : std::nullopt);
        }));
}

std::optional<Notify> Rekeying::objection(const IkeSa& sa, const Message& request) {
    if (sa.state != IkeSa::State::established || (proposesIkeSa(request) ? sa.busy : suspended())) {
        return Notify::temporaryFailure;
    }
    const auto named = request.notice(Notify::rekeySa);
    if (!named) {
        return std::nullopt;
    }
    const Children::Child* old = children_.withOutbound(numberAt<Spi>(*named, 0));
    // An unknown child may be the one whose response is still under way.
    if (old == nullptr && attempt_.expired()) {
        return Notify::childSaNotFound;
    }
    return old != nullptr && old == children_.newest(sa.spiI) ? std::nullopt
                                                              : std::optional(Notify::temporaryFailure);
}

void Rekeying::respond(IkeSa& sa, const Message& request, const MaybeKey& ppk) {
    if (const auto error = objection(sa, request)) {
        sa.respond({notification(*error)});
        return;
    }
    if (takesPpk(sa) && !ppk) {
        if (local_.extensions.required) {
            local_.tallies.downgradesRefused.add(local_.now());
            sa.respond({notification(Notify::noProposalChosen)});
            return;
        }
        local_.tallies.downgrades.add(local_.now());
    }
    const bool forIke = proposesIkeSa(request);
    Message response;
    response.payloads = offer(forIke);
    if (ppk) {
        response.payloads.push_back(notification(Notify::ppkIdentity, ppkId(ppk->id)));
    }
    sa.respond(response.payloads);
    const Agreement agreement = agree(sa, request, response, false, ppk);
    if (forIke) {
        replaceIkeSa(sa, request, response, agreement);
        return;
    }
    if (const auto own = attempt_.lock(); own && own->old != 0 && stillWanted(sa, *own)) {
        own->rivalNonce = lowerNonce(agreement.inputs);
    }
    children_.adopt(sa.spiI, agreement);
}

void Rekeying::answerDeletion(IkeSa& sa, const Message& request) {
    std::vector<Spi> paired;
    for (const Spi spi : deletedChildren(request)) {
        if (Children::Child* child = children_.withOutbound(spi)) {
            // Section 1.4.1: where two deletes cross, neither response names the child, and it receives
            // until the response to this peer's own request.
            if (!child->deleting) {
                paired.push_back(child->sa.inboundSpi);
                children_.retire(*child);
            }
        } else if (const auto own = attempt_.lock()) {
            own->deleted.push_back(spi);
        }
    }
    sa.respond(paired.empty() ? Payloads() : Payloads{local_.algorithms.childDeletion(paired)});
}

// Both

Payloads Rekeying::offer(bool forIke) {
    const Algorithms& algorithms = local_.algorithms;
    Payloads payloads = forIke ? Payloads{algorithms.ikeProposal(bytesOf(local_.draws.ikeSpi()))}
                               : algorithms.childOffer(children_.newSpi(), local_.settings.pfs);
    if (forIke || local_.settings.pfs) {
        payloads.insert(payloads.begin() + 1,
                        algorithms.keyExchange(local_.draws.bytes(algorithms.group.bytes)));
    }
    payloads.insert(payloads.begin() + 1, {PayloadType::nonce, local_.draws.bytes(Algorithms::nonceBytes)});
    return payloads;
}

Bytes Rekeying::confirmation(const IkeSa& sa, const Bytes& ppk, const Message& request) const {
    return slice(prf(local_.algorithms.prf, ppk, joined({request.body(PayloadType::nonce), sa.spis()})), 0,
                 confirmationBytes);
}

Agreement Rekeying::agree(const IkeSa& sa, const Message& request, const Message& response, bool requested,
                          const MaybeKey& ppk) const {
    const Algorithms& algorithms = local_.algorithms;
    KeyInputs inputs{request.body(PayloadType::nonce), response.body(PayloadType::nonce), {}};
    if (const Bytes exchange = request.body(PayloadType::keyExchange); !exchange.empty()) {
        inputs.secret = algorithms.sharedSecret(exchange, response.body(PayloadType::keyExchange));
    }
    // RFC 9867: prf+(PPK, SK_d) takes the place of SK_d for this exchange alone.
    return {proposedSpi<Spi>(requested ? request : response),
            proposedSpi<Spi>(requested ? response : request),
            requested,
            ppk ? prfPlus(algorithms.prf, ppk->secret, sa.keys.d, sa.keys.d.size()) : sa.keys.d,
            inputs,
            sa.mixed || ppk,
            ppk ? ppk->loadedAt : sa.sharedKeyLoadedAt};
}

void Rekeying::replaceIkeSa(IkeSa& old, const Message& request, const Message& response,
                            const Agreement& agreement) {
    IkeSa& sa = sessions_.open(old.socket, proposedSpi<IkeSpi>(request));
    sa.spiR = proposedSpi<IkeSpi>(response);
    sa.deriveKeys(rekeyedSeed(local_.algorithms.prf, agreement.secret, agreement.inputs), agreement.inputs);
    sa.mixed = agreement.mixed;
    sa.sharedKeyLoadedAt = agreement.sharedKeyLoadedAt;
    sa.usesPpk = old.usesPpk;
    children_.transfer(old.spiI, sa.spiI);
    sessions_.establish(sa);
}

}  // namespace rekeysim::core::ike
