#include "rekeysim/core/protocols/ike/rekeying.h"

#include <algorithm>

namespace rekeysim::core::ike {
namespace {

/// RFC 9867: the PPK Confirmation that follows the PPK_ID.
constexpr std::size_t confirmationBytes = 8;

Bytes lowerNonce(const Message& request, const Message& response) {
    return std::min(request.body(PayloadType::nonce), response.body(PayloadType::nonce));
}

std::optional<Spi> childNamedIn(const Message& request) {
    const auto named = request.notice(Notify::rekeySa);
    return named ? std::optional(numberAt<Spi>(*named, 0)) : std::nullopt;
}

}  // namespace

// The peer that asks

void Rekeying::beginChild(IkeSa& sa, Spi old) {
    children_.begin(old);
    begin(sa, false, old);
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
    return sa.state == IkeSa::State::established &&
           (attempt.forIke ||
            (heldUntil(sa, false) <= local_.now() && children_.wants(sa.spiI, attempt.old)));
}

void Rekeying::send(IkeSa& sa, const std::shared_ptr<Attempt>& attempt) {
    if (!stillWanted(sa, *attempt)) {
        giveWay(sa, *attempt);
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
        if (response.body(PayloadType::proposal).empty()) {
            refused(sa, *attempt, response);
            return;
        }
        attempt->response = response;
        sa.work(dhCost(attempt->forIke), [this, &sa, attempt] {
            if (attempt->response.notice(Notify::additionalKeyExchange)) {
                beginFollowUps(sa, attempt);
            } else {
                conclude(sa, *attempt);
            }
        });
    });
}

void Rekeying::giveWay(IkeSa& sa, const Attempt& attempt) {
    sa.busy = false;
    if (!attempt.forIke) {
        children_.withdraw(attempt.old);
    }
}

void Rekeying::refused(IkeSa& sa, const Attempt& attempt, const Message& response) {
    if (response.notice(Notify::childSaNotFound)) {
        sa.busy = false;
        children_.notFound(attempt.old);
    } else {
        postpone(sa, attempt);
    }
}

void Rekeying::postpone(IkeSa& sa, const Attempt& attempt) {
    sa.busy = false;
    if (attempt.forIke) {
        sa.renewAt = local_.retryTime();
    } else {
        children_.postpone(attempt.old);
    }
}

void Rekeying::conclude(IkeSa& sa, Attempt& attempt) {
    sa.busy = false;
    if (sa.state != IkeSa::State::established) {
        return;
    }
    if (!attempt.response.notice(Notify::ppkIdentity)) {
        attempt.ppk.reset();
    }
    const bool fellBack = takesPpk(sa) && !attempt.ppk;
    const bool forbidden = fellBack && local_.extensions.required;
    if (fellBack) {
        (forbidden ? local_.tallies.downgradesRefused : local_.tallies.downgrades).add(local_.now());
    }
    const Agreement agreement = agree(sa, attempt, true);
    if (attempt.forIke && forbidden) {
        // The peer has moved the children to an IKE SA that this one may not use.
        sessions_.lose();
    } else if (attempt.forIke) {
        local_.tallies.ikeRekeys.add(local_.now());
        replaceIkeSa(sa, attempt, agreement);
    } else if (std::count(attempt.deleted.begin(), attempt.deleted.end(), agreement.outboundSpi) > 0) {
        giveWay(sa, attempt);
    } else if (forbidden) {
        children_.discard(sa.spiI, agreement);
        postpone(sa, attempt);
    } else {
        childAgreed(sa, attempt, agreement);
    }
}

// Section 2.8.1: who made the SA with the lowest of the four nonces deletes it, and the other the old one.
Children::Collision Rekeying::collisionOf(const Attempt& attempt) {
    if (!attempt.rivalNonce) {
        return Children::Collision::none;
    }
    return lowerNonce(attempt.request, attempt.response) < *attempt.rivalNonce ? Children::Collision::lost
                                                                               : Children::Collision::won;
}

void Rekeying::childAgreed(IkeSa& sa, const Attempt& attempt, const Agreement& agreement) {
    const Children::Collision collision = collisionOf(attempt);
    children_.obtained(sa.spiI, agreement, attempt.old, collision);
    if (collision == Children::Collision::lost) {
        local_.tallies.rekeyCollisions.add(local_.now());
    } else {
        local_.tallies.keyChangeDelay.add(local_.now(), toSeconds(local_.now() - attempt.startedAt));
    }
}

void Rekeying::deleteChildren(IkeSa& sa, const std::vector<Spi>& spis) {
    sa.busy = true;
    sa.request(Exchange::informational,
               spis.empty() ? Payloads() : Payloads{local_.algorithms.childDeletion(spis)},
               [this, &sa, spis](const Message&) {
                   sa.busy = false;
                   children_.deleted(spis);
               });
}

// The peer that answers

void Rekeying::answer(IkeSa& sa, const Message& request) {
    if (awaited_ && awaited_->owner == sa.spiI) {
        awaited_.reset();
    }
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
    // RFC 9370 section 2.2.4: a rekeying that has come to its further key exchanges has no rival any more.
    if (const auto own = rivalOf(sa, request); own && own->followsUp) {
        return Notify::temporaryFailure;
    }
    const auto named = childNamedIn(request);
    return named ? children_.objection(sa.spiI, *named, !attempt_.expired()) : std::nullopt;
}

std::shared_ptr<Rekeying::Attempt> Rekeying::rivalOf(const IkeSa& sa, const Message& request) {
    const auto own = attempt_.lock();
    return own && own->old != 0 && children_.collides(sa.spiI, own->old, childNamedIn(request)) ? own
                                                                                                : nullptr;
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
    Terms terms;
    terms.forIke = proposesIkeSa(request);
    terms.ppk = ppk;
    terms.request = request;
    Payloads& payloads = terms.response.payloads;
    payloads = offer(terms.forIke);
    if (ppk) {
        payloads.push_back(notification(Notify::ppkIdentity, ppkId(ppk->id)));
    }
    if (const auto own = rivalOf(sa, request)) {
        own->rivalNonce = lowerNonce(request, terms.response);
    }
    const bool complete = !exchangesKeys(terms.forIke) || local_.algorithms.kems.empty();
    if (!complete) {
        payloads.push_back(await(sa, terms));
    }
    sa.respond(payloads);
    if (complete) {
        grant(sa, terms);
    }
}

void Rekeying::grant(IkeSa& sa, const Terms& terms) {
    const Agreement agreement = agree(sa, terms, false);
    if (terms.forIke) {
        replaceIkeSa(sa, terms, agreement);
    } else {
        children_.granted(sa.spiI, agreement, childNamedIn(terms.request));
    }
}

void Rekeying::answerDeletion(IkeSa& sa, const Message& request) {
    std::vector<Spi> paired;
    for (const Spi spi : deletedChildren(request)) {
        const Children::Deletion deletion = children_.peerDeletes(spi);
        if (deletion.paired) {
            paired.push_back(*deletion.paired);
        } else if (const auto own = attempt_.lock(); own && deletion.unknown) {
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
    if (exchangesKeys(forIke)) {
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

Agreement Rekeying::agree(const IkeSa& sa, const Terms& terms, bool requested) const {
    const Algorithms& algorithms = local_.algorithms;
    const Message& request = terms.request;
    const Message& response = terms.response;
    const MaybeKey& ppk = terms.ppk;
    KeyInputs inputs{
        request.body(PayloadType::nonce), response.body(PayloadType::nonce), {}, terms.furtherSecrets};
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

void Rekeying::replaceIkeSa(IkeSa& old, const Terms& terms, const Agreement& agreement) {
    IkeSa& sa = sessions_.open(old.socket, proposedSpi<IkeSpi>(terms.request));
    sa.spiR = proposedSpi<IkeSpi>(terms.response);
    sa.deriveKeys(rekeyedSeed(local_.algorithms.prf, agreement.secret, agreement.inputs), agreement.inputs);
    sa.mixed = agreement.mixed;
    sa.sharedKeyLoadedAt = agreement.sharedKeyLoadedAt;
    sa.usesPpk = old.usesPpk;
    sa.fragments = old.fragments;
    children_.transfer(old.spiI, sa.spiI);
    sessions_.establish(sa);
}

}  // namespace rekeysim::core::ike
