#pragma once

#include <optional>

#include "rekeysim/core/protocols/ike/intermediate.h"
#include "rekeysim/core/protocols/ike/sessions.h"

namespace rekeysim::core::ike {

/// IKE_SA_INIT and IKE_AUTH in both roles, with the shared keys that go into them.
class Handshake {
  public:
    Handshake(Local& local, Sessions& sessions, Children& children)
        : local_(local), sessions_(sessions), children_(children) {}

    void begin(SocketId socket);

    /// Whether to take on an IKE_SA_INIT request.
    bool admits(const Message& request);
    void answerInit(IkeSa& sa, const Message& request);
    void answerIntermediate(IkeSa& sa, const Message& request);
    void answerAuth(IkeSa& sa, const Message& request);

  private:
    using MaybeSecrets = std::optional<InitExtension::Secrets>;
    using MaybeKey = std::optional<SharedKey>;

    void sendInit(IkeSa& sa, const MaybeSecrets& secrets);
    void initAnswered(IkeSa& sa, const Message& request, const Message& response,
                      const MaybeSecrets& secrets);
    void sendAuth(IkeSa& sa, const MaybeKey& ppk);
    void authAnswered(IkeSa& sa, const Message& response, Spi spi, const MaybeKey& ppk);

    void respondToInit(IkeSa& sa, const Message& request, const MaybeSecrets& secrets);
    void verifyAuth(IkeSa& sa, const Message& request, const MaybeKey& ppk);
    void refuseAuth(IkeSa& sa, Tally& reason);

    Notify extensionNotice() const { return static_cast<Notify>(local_.extensions.init->notifyType()); }
    /// The data of the extension's notification, if this peer has the extension too.
    std::optional<Bytes> offerIn(const Message& message) const;
    void deriveKeys(IkeSa& sa, const Message& request, const Message& response,
                    const MaybeSecrets& secrets) const;
    /// For an IKE SA whose key exchanges are all done.
    void mixExtensionKey(IkeSa& sa) const;
    /// Adds the notifications that say what this peer can do. A responder passes the request.
    void announce(Payloads& payloads, const Message* request) const;
    void mix(IkeSa& sa, const SharedKey& key) const;
    Bytes authValue(const IkeSa& sa, const IkeKeys& keys, bool ofInitiator) const;
    Payloads credentials(const IkeSa& sa, const IkeKeys& keys, Spi spi) const;
    void complete(IkeSa& sa, Spi inbound, Spi outbound);
    /// Ends the attempt of an initiator whose policy forbids what is left.
    void refuseFallBack(IkeSa& sa, bool forWantOfKey);

    Local& local_;
    Sessions& sessions_;
    Children& children_;
    Intermediate intermediate_{local_};
};

}  // namespace rekeysim::core::ike
