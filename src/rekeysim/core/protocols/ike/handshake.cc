#include "rekeysim/core/protocols/ike/handshake.h"

#include "rekeysim/core/protocols/ike/ikev2.h"

namespace rekeysim::core::ike {
namespace {

Payloads initPayloads(const Algorithms& algorithms, Draws& draws) {
    return {algorithms.ikeProposal({}),
            algorithms.keyExchange(draws.bytes(algorithms.group.bytes)),
            {PayloadType::nonce, draws.bytes(Algorithms::nonceBytes)}};
}

/// The body of an ID payload of the type ID_IPV4_ADDR.
Bytes identityOf(Address address) { return joined({{1, 0, 0, 0}, bytesOf(address)}); }

/// X.509, and the SHA-1 hash of one authority (RFC 7296 sections 3.6 and 3.7).
constexpr std::uint8_t x509Encoding = 4;
Payload certificateRequest() {
    return {PayloadType::certificateRequest, joined({{x509Encoding}, Bytes(20)})};
}

/// What strongSwan announces in IKE_SA_INIT. The two hashes of NAT detection have only their length.
Payloads initAnnouncements(bool ofInitiator) {
    // SHA-256, SHA-384, SHA-512 and Identity.
    Payloads notices{notification(Notify::natDetectionSource, Bytes(20)),
                     notification(Notify::natDetectionDestination, Bytes(20)),
                     notification(Notify::signatureHashAlgorithms, {0, 2, 0, 3, 0, 4, 0, 5}),
                     notification(ofInitiator ? Notify::redirectSupported : Notify::childlessSupported)};
    if (!ofInitiator) {
        notices.push_back(notification(Notify::multipleAuthSupported));
    }
    return notices;
}

/// What it adds to the IKE_AUTH request.
Payloads authAnnouncements(Address peer) {
    return {{PayloadType::responderId, identityOf(peer)},
            notification(Notify::multipleAuthSupported),
            notification(Notify::eapOnlyAuthentication),
            notification(Notify::messageIdSyncSupported)};
}

void append(Payloads& payloads, const Payloads& more) {
    payloads.insert(payloads.end(), more.begin(), more.end());
}

/// Without the method and the reserved bytes.
Bytes authValueIn(const Message& message) { return slice(message.body(PayloadType::auth), 4); }

}  // namespace

Bytes anonymousInitRequest(std::uint64_t seed, std::uint16_t notifyType, const Bytes& offer) {
    Draws draws(seed);
    Message request{draws.ikeSpi(), 0, Exchange::init, true, false, 0, initPayloads(Algorithms(), draws)};
    request.payloads.push_back(notification(static_cast<Notify>(notifyType), offer));
    return request.encode();
}

// The initiator

void Handshake::begin(SocketId socket) {
    IkeSa& sa = sessions_.open(socket, local_.draws.ikeSpi());
    sa.opening.startedAt = local_.now();
    const auto proceed = [this, &sa](const MaybeSecrets& secrets) {
        sa.work(local_.settings.dhCost, [this, &sa, secrets] { sendInit(sa, secrets); });
    };
    if (local_.extensions.init == nullptr) {
        proceed(std::nullopt);
        return;
    }
    local_.extensions.init->offer(sa.weak_from_this(),
                                  sa.whileAlive([this, &sa, proceed](const MaybeSecrets& secrets) {
                                      if (!secrets && local_.extensions.required) {
                                          refuseFallBack(sa, true);
                                      } else {
                                          proceed(secrets);
                                      }
                                  }));
}

void Handshake::sendInit(IkeSa& sa, const MaybeSecrets& secrets) {
    Message request;
    request.payloads = initPayloads(local_.algorithms, local_.draws);
    announce(request.payloads, nullptr);
    if (secrets) {
        request.payloads.push_back(notification(extensionNotice(), secrets->offer));
    } else if (local_.extensions.ppks != nullptr) {
        request.payloads.push_back(notification(Notify::usePpk));
    }
    sa.opening.request =
        sa.request(Exchange::init, request.payloads, [this, &sa, request, secrets](const Message& response) {
            sa.work(local_.settings.dhCost, [this, &sa, request, response, secrets] {
                initAnswered(sa, request, response, secrets);
            });
        });
}

void Handshake::initAnswered(IkeSa& sa, const Message& request, const Message& response,
                             const MaybeSecrets& secrets) {
    sa.spiR = response.spiR;
    sa.opening.response = response.encode();
    sa.usesPpk = request.notice(Notify::usePpk) && response.notice(Notify::usePpk);
    deriveKeys(sa, request, response, offerIn(response) ? secrets : std::nullopt);
    intermediate_.run(sa, [this, &sa] {
        mixExtensionKey(sa);
        if (sa.usesPpk) {
            local_.extensions.ppks->fetchNew(
                sa.whileAlive([this, &sa](const MaybeKey& ppk) { sendAuth(sa, ppk); }));
        } else {
            sendAuth(sa, std::nullopt);
        }
    });
}

void Handshake::sendAuth(IkeSa& sa, const MaybeKey& ppk) {
    const bool required = local_.extensions.required;
    if (required && !ppk && !sa.mixed) {
        refuseFallBack(sa, sa.usesPpk);
        return;
    }
    const bool offersBoth = ppk && !required;
    sa.work(local_.settings.signCost * (offersBoth ? 2 : 1), [this, &sa, ppk, offersBoth] {
        const Spi spi = children_.newSpi();
        Payloads payloads =
            credentials(sa, ppk ? withPpk(local_.algorithms.prf, sa.keys, ppk->secret) : sa.keys, spi);
        if (local_.settings.announcesExtensions) {
            append(payloads, authAnnouncements(local_.context.peer));
        }
        if (sessions_.current() == nullptr) {
            payloads.push_back(notification(Notify::initialContact));
        }
        if (ppk) {
            payloads.push_back(notification(Notify::ppkIdentity, ppkId(ppk->id)));
        }
        if (offersBoth) {
            payloads.push_back(notification(Notify::noPpkAuth, authValue(sa, sa.keys, true)));
        }
        sa.request(Exchange::auth, payloads, [this, &sa, spi, ppk](const Message& response) {
            if (response.notice(Notify::authenticationFailed)) {
                sessions_.failHandshake(sa);
            } else {
                sa.work(local_.settings.verifyCost,
                        [this, &sa, response, spi, ppk] { authAnswered(sa, response, spi, ppk); });
            }
        });
    });
}

void Handshake::authAnswered(IkeSa& sa, const Message& response, Spi spi, const MaybeKey& ppk) {
    if (ppk && response.notice(Notify::ppkIdentity)) {
        mix(sa, *ppk);
    }
    if (local_.extensions.required && !sa.mixed) {
        refuseFallBack(sa, false);
    } else if (authValueIn(response) != authValue(sa, sa.keys, false)) {
        local_.tallies.authenticationFailures.add(local_.now());
        sessions_.failHandshake(sa);
    } else {
        local_.tallies.handshakes.add(local_.now());
        local_.tallies.handshakeFailureRatio.add(local_.now(), 0);
        local_.tallies.handshakeDelay.add(local_.now(), toSeconds(local_.now() - sa.opening.startedAt));
        complete(sa, spi, proposedSpi<Spi>(response));
    }
}

void Handshake::refuseFallBack(IkeSa& sa, bool forWantOfKey) {
    local_.tallies.downgradesRefused.add(local_.now());
    if (forWantOfKey) {
        children_.starve();
    }
    sessions_.failHandshake(sa);
}

// The responder

bool Handshake::admits(const Message& request) {
    if (offerIn(request) && !local_.extensions.init->admits(local_.now())) {
        local_.tallies.handshakesLimited.add(local_.now());
        return false;
    }
    return true;
}

void Handshake::answerInit(IkeSa& sa, const Message& request) {
    const auto proceed = [this, &sa, request](const MaybeSecrets& secrets) {
        sa.work(2 * local_.settings.dhCost,
                [this, &sa, request, secrets] { respondToInit(sa, request, secrets); });
    };
    if (const auto offer = offerIn(request)) {
        local_.extensions.init->accept(sa.weak_from_this(), *offer, sa.whileAlive(proceed));
    } else {
        proceed(std::nullopt);
    }
}

void Handshake::respondToInit(IkeSa& sa, const Message& request, const MaybeSecrets& secrets) {
    sa.spiR = local_.draws.ikeSpi();
    sa.usesPpk = local_.extensions.ppks != nullptr && request.notice(Notify::usePpk);
    Message response;
    response.payloads = initPayloads(local_.algorithms, local_.draws);
    announce(response.payloads, &request);
    if (local_.settings.certificateBytes > 0) {
        response.payloads.push_back(certificateRequest());
    }
    if (secrets || sa.usesPpk) {
        response.payloads.push_back(notification(secrets ? extensionNotice() : Notify::usePpk));
    }
    deriveKeys(sa, request, response, secrets);
    if (intermediate_.complete(sa)) {
        mixExtensionKey(sa);
    }
    sa.opening.request = request.encode();
    sa.opening.response = sa.respond(response.payloads);
}

void Handshake::answerIntermediate(IkeSa& sa, const Message& request) {
    intermediate_.answer(sa, request, [this, &sa] { mixExtensionKey(sa); });
}

void Handshake::answerAuth(IkeSa& sa, const Message& request) {
    if (!intermediate_.complete(sa)) {
        refuseAuth(sa, local_.tallies.authenticationFailures);
        return;
    }
    const auto proceed = [this, &sa, request](const MaybeKey& ppk) {
        sa.work(local_.settings.verifyCost, [this, &sa, request, ppk] { verifyAuth(sa, request, ppk); });
    };
    const auto id = request.notice(Notify::ppkIdentity);
    if (!sa.usesPpk || !id) {
        proceed(std::nullopt);
    } else {
        local_.extensions.ppks->fetch(keyIdIn(*id), sa.whileAlive(proceed));
    }
}

// The table of RFC 8784 section 3. A PPK that is known but differs fails, and never falls back.
void Handshake::verifyAuth(IkeSa& sa, const Message& request, const MaybeKey& ppk) {
    std::optional<Bytes> claimed = authValueIn(request);
    if (ppk) {
        mix(sa, *ppk);
    } else if (request.notice(Notify::ppkIdentity)) {
        claimed = request.notice(Notify::noPpkAuth);
    }
    if (!claimed || (local_.extensions.required && !sa.mixed)) {
        refuseAuth(sa, local_.tallies.downgradesRefused);
        return;
    }
    if (*claimed != authValue(sa, sa.keys, true)) {
        refuseAuth(sa, local_.tallies.authenticationFailures);
        return;
    }
    sa.work(local_.settings.signCost, [this, &sa, request, confirmsPpk = ppk.has_value()] {
        const Spi spi = children_.newSpi();
        Payloads payloads = credentials(sa, sa.keys, spi);
        if (confirmsPpk) {
            payloads.push_back(notification(Notify::ppkIdentity));
        }
        sa.respond(payloads);
        if (request.notice(Notify::initialContact)) {
            sessions_.clear(&sa);
        }
        complete(sa, spi, proposedSpi<Spi>(request));
    });
}

void Handshake::refuseAuth(IkeSa& sa, Tally& reason) {
    reason.add(local_.now());
    sa.respond({notification(Notify::authenticationFailed)});
    sessions_.close(sa);
}

// Both

std::optional<Bytes> Handshake::offerIn(const Message& message) const {
    return local_.extensions.init != nullptr ? message.notice(extensionNotice()) : std::nullopt;
}

void Handshake::deriveKeys(IkeSa& sa, const Message& request, const Message& response,
                           const MaybeSecrets& secrets) const {
    const Algorithms& algorithms = local_.algorithms;
    IkeSa::Opening& opening = sa.opening;
    opening.inputs = {request.body(PayloadType::nonce), response.body(PayloadType::nonce),
                      algorithms.sharedSecret(request.body(PayloadType::keyExchange),
                                              response.body(PayloadType::keyExchange))};
    sa.deriveKeys(initialSeed(algorithms.prf, opening.inputs), opening.inputs);
    sa.fragments =
        request.notice(Notify::fragmentationSupported) && response.notice(Notify::fragmentationSupported);
    opening.authSecret = local_.settings.psk;
    if (secrets) {
        opening.extensionKey = secrets->mixed;
        opening.authSecret = secrets->authSecret(algorithms.prf, local_.settings.psk);
    }
}

void Handshake::announce(Payloads& payloads, const Message* request) const {
    const auto support = [&](Notify type) {
        if (request == nullptr || request->notice(type)) {
            payloads.push_back(notification(type));
        }
    };
    if (local_.settings.announcesExtensions) {
        append(payloads, initAnnouncements(request == nullptr));
    }
    if (local_.settings.longestFragment > 0) {
        support(Notify::fragmentationSupported);
    }
    if (!local_.algorithms.kems.empty()) {
        support(Notify::intermediateSupported);
    }
}

void Handshake::mixExtensionKey(IkeSa& sa) const {
    if (const MaybeKey& key = sa.opening.extensionKey) {
        mix(sa, *key);
    }
}

void Handshake::mix(IkeSa& sa, const SharedKey& key) const {
    sa.keys = withPpk(local_.algorithms.prf, sa.keys, key.secret);
    sa.mixed = true;
    sa.sharedKeyLoadedAt = key.loadedAt;
}

// RFC 7296 section 2.15, with the identity that the peer is expected to have. A signature is the same value,
// stretched to its length.
Bytes Handshake::authValue(const IkeSa& sa, const IkeKeys& keys, bool ofInitiator) const {
    const Algorithms& algorithms = local_.algorithms;
    const IkeSa::Opening& opening = sa.opening;
    const Bytes identity =
        identityOf(ofInitiator == local_.settings.initiator ? local_.context.local : local_.context.peer);
    const Bytes octets =
        ofInitiator
            ? joined({opening.request, opening.inputs.nonceR, prf(algorithms.prf, keys.pi, identity)})
            : joined({opening.response, opening.inputs.nonceI, prf(algorithms.prf, keys.pr, identity)});
    Bytes value =
        sharedKeyAuth(algorithms.prf, opening.authSecret, joined({octets, Intermediate::intAuth(sa)}));
    return algorithms.signs() ? prfPlus(algorithms.prf, value, {}, algorithms.authentication.bytes) : value;
}

Payloads Handshake::credentials(const IkeSa& sa, const IkeKeys& keys, Spi spi) const {
    const Settings& settings = local_.settings;
    Payloads payloads{{settings.initiator ? PayloadType::initiatorId : PayloadType::responderId,
                       identityOf(local_.context.local)}};
    if (settings.certificateBytes > 0) {
        payloads.push_back(
            {PayloadType::certificate, joined({{x509Encoding}, Bytes(settings.certificateBytes)})});
        if (settings.initiator) {
            payloads.push_back(certificateRequest());
        }
    }
    payloads.push_back({PayloadType::auth, joined({{local_.algorithms.authentication.id, 0, 0, 0},
                                                   authValue(sa, keys, settings.initiator)})});
    append(payloads, local_.algorithms.childOffer(spi, false));
    return payloads;
}

void Handshake::complete(IkeSa& sa, Spi inbound, Spi outbound) {
    if ((local_.extensions.ppks != nullptr || local_.extensions.init != nullptr) && !sa.mixed) {
        local_.tallies.downgrades.add(local_.now());
    }
    const KeyInputs nonces{sa.opening.inputs.nonceI, sa.opening.inputs.nonceR, {}};
    sessions_.establish(sa);
    children_.adopt(sa.spiI, {inbound, outbound, local_.settings.initiator, sa.keys.d, nonces, sa.mixed,
                              sa.sharedKeyLoadedAt});
}

}  // namespace rekeysim::core::ike
