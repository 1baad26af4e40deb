#include "rekeysim/core/protocols/ike/intermediate.h"

namespace rekeysim::core::ike {

void Intermediate::run(IkeSa& sa, const std::function<void()>& then) {
    if (complete(sa)) {
        then();
        return;
    }
    sa.work(local_.settings.kemKeygenCost, [this, &sa, then] {
        const Payload offer = local_.kemOffer(sa.opening.rounds);
        sa.request(Exchange::intermediate, {offer}, [this, &sa, then, offer](const Message& response) {
            sa.work(local_.settings.kemDecapsCost, [this, &sa, then, offer, response] {
                absorb(sa, offer, {PayloadType::keyExchange, response.body(PayloadType::keyExchange)});
                run(sa, then);
            });
        });
    });
}

void Intermediate::answer(IkeSa& sa, const Message& request, const std::function<void()>& then) {
    if (complete(sa)) {
        sa.leaveUnanswered();
        return;
    }
    sa.work(local_.settings.kemEncapsCost, [this, &sa, request, then] {
        const Payload reply = local_.kemReply(sa.opening.rounds);
        sa.respond({reply});
        absorb(sa, {PayloadType::keyExchange, request.body(PayloadType::keyExchange)}, reply);
        if (complete(sa)) {
            then();
        }
    });
}

// The keys that protected the exchange also authenticate it. The next exchange has the new ones.
void Intermediate::absorb(IkeSa& sa, const Payload& offer, const Payload& reply) const {
    const Prf function = local_.algorithms.prf;
    IkeSa::Opening& opening = sa.opening;
    const std::uint32_t id = ++opening.rounds;
    const Message request{sa.spiI, sa.spiR, Exchange::intermediate, true, false, id, {offer}};
    const Message response{sa.spiI, sa.spiR, Exchange::intermediate, false, true, id, {reply}};
    opening.intAuthI = nextIntAuth(function, sa.keys.pi, opening.intAuthI, request.intAuthOctets());
    opening.intAuthR = nextIntAuth(function, sa.keys.pr, opening.intAuthR, response.intAuthOctets());
    const KeyInputs inputs{opening.inputs.nonceI, opening.inputs.nonceR,
                           local_.algorithms.kemSecret(offer.body, reply.body)};
    sa.deriveKeys(rekeyedSeed(function, sa.keys.d, inputs), inputs);
}

// RFC 9242 section 3.3.2. It ends with the message ID of IKE_AUTH.
Bytes Intermediate::intAuth(const IkeSa& sa) {
    const IkeSa::Opening& opening = sa.opening;
    return opening.rounds == 0 ? Bytes()
                               : joined({opening.intAuthI, opening.intAuthR, bytesOf(opening.rounds + 1)});
}

}  // namespace rekeysim::core::ike
