// The additional key exchanges of a rekeying, each in an IKE_FOLLOWUP_KE exchange (RFC 9370 section 2.2.4).

#include "rekeysim/core/protocols/ike/rekeying.h"

namespace rekeysim::core::ike {

// The peer that asks

// Of two rekeyings that cross, the one with the lowest nonce ends here, before it has made an SA.
void Rekeying::beginFollowUps(IkeSa& sa, const std::shared_ptr<Attempt>& attempt) {
    if (collisionOf(*attempt) == Children::Collision::lost) {
        local_.tallies.rekeyCollisions.add(local_.now());
        giveWay(sa, *attempt);
        return;
    }
    if (std::exchange(attempt->rivalNonce, std::nullopt)) {
        awaited_.reset();
    }
    attempt->followsUp = true;
    followUp(sa, attempt, attempt->response);
}

void Rekeying::followUp(IkeSa& sa, const std::shared_ptr<Attempt>& attempt, const Message& last) {
    const auto link = last.notice(Notify::additionalKeyExchange);
    if (!link || attempt->rounds == local_.algorithms.kems.size()) {
        conclude(sa, *attempt);
        return;
    }
    sa.work(local_.settings.kemKeygenCost, [this, &sa, attempt, link] {
        const Payload offer = local_.kemOffer(attempt->rounds);
        sa.request(Exchange::followUp, {offer, notification(Notify::additionalKeyExchange, *link)},
                   [this, &sa, attempt, offer](const Message& response) {
                       const Bytes reply = response.body(PayloadType::keyExchange);
                       if (reply.empty()) {
                           refused(sa, *attempt, response);
                           return;
                       }
                       attempt->add(local_.algorithms.kemSecret(offer.body, reply));
                       sa.work(local_.settings.kemDecapsCost,
                               [this, &sa, attempt, response] { followUp(sa, attempt, response); });
                   });
    });
}

// The peer that answers

Payload Rekeying::await(const IkeSa& sa, const Terms& terms) {
    awaited_ = std::make_shared<Awaited>(
        Awaited{terms, sa.spiI, {++links_}, after(local_.now(), local_.settings.patience())});
    return notification(Notify::additionalKeyExchange, awaited_->link);
}

Time Rekeying::heldUntil(const IkeSa& sa, bool allExchanges) const {
    const bool holds = awaited_ && awaited_->owner == sa.spiI && (awaited_->terms.forIke || !allExchanges);
    return holds ? awaited_->until : Time(0);
}

void Rekeying::answerFollowUp(IkeSa& sa, const Message& request) {
    if (!awaited_ || awaited_->owner != sa.spiI ||
        request.notice(Notify::additionalKeyExchange) != awaited_->link) {
        sa.respond({notification(Notify::stateNotFound)});
        return;
    }
    sa.work(local_.settings.kemEncapsCost, [this, &sa, request, awaited = awaited_] {
        awaited_.reset();
        Terms& terms = awaited->terms;
        if (const auto error = objection(sa, terms.request)) {
            sa.respond({notification(*error)});
            return;
        }
        const Payload reply = local_.kemReply(terms.rounds);
        terms.add(local_.algorithms.kemSecret(request.body(PayloadType::keyExchange), reply.body));
        if (terms.rounds < local_.algorithms.kems.size()) {
            sa.respond({reply, await(sa, terms)});
        } else {
            sa.respond({reply});
            grant(sa, terms);
        }
    });
}

}  // namespace rekeysim::core::ike
