#pragma once

#include <functional>
#include <optional>

#include "rekeysim/core/protocols/ike/sessions.h"

namespace rekeysim::core::ike {

/// IKE_SA_INIT and IKE_AUTH in both roles, with the shared keys that go into them.
class Handshake {
  public:
    Handshake(Local& local, Sessions& sessions, Children& children)
        : local_(local), sessions_(sessions), children_(children) {}

    void begin(SocketId socket);

    /// Whether to take on an IKE_SA_INIT request. One that would take key counts against the rate limit.
    bool admits(const Message& request);
    void answerInit(IkeSa& sa, const Message& request);
    void answerAuth(IkeSa& sa, const Message& request);

  private:
    /// IPSeQ's qkey1 and qkey2.
    struct QuantumKeys {
        SharedKey first;
        SharedKey second;
    };
    using MaybeQuantum = std::optional<QuantumKeys>;
    using MaybeKey = std::optional<SharedKey>;

    void sendInit(IkeSa& sa, const MaybeQuantum& quantum);
    void initAnswered(IkeSa& sa, const Message& request, const Message& response,
                      const MaybeQuantum& quantum);
    void sendAuth(IkeSa& sa, const MaybeKey& ppk);
    void authAnswered(IkeSa& sa, const Message& response, Spi spi, const MaybeKey& ppk);

    void respondToInit(IkeSa& sa, const Message& request, const MaybeQuantum& quantum);
    void verifyAuth(IkeSa& sa, const Message& request, const MaybeKey& ppk);
    void refuseAuth(IkeSa& sa, Tally& reason);
    bool withinRate();

    /// Takes new keys, or those that `request` names.
    void fetchQuantum(IkeSa& sa, const Message* request, const std::function<void(MaybeQuantum)>& then);
    void deriveKeys(IkeSa& sa, const Message& request, const Message& response,
                    const MaybeQuantum& quantum) const;
    void mix(IkeSa& sa, const SharedKey& key) const;
    Bytes authValue(const IkeSa& sa, const IkeKeys& keys, bool ofInitiator) const;
    Payloads credentials(const IkeSa& sa, const IkeKeys& keys, Spi spi) const;
    void complete(IkeSa& sa, Spi inbound, Spi outbound);
    /// Ends the attempt of an initiator whose policy forbids what is left.
    void refuseFallBack(IkeSa& sa, bool forWantOfKey);

    Local& local_;
    Sessions& sessions_;
    Children& children_;
    /// The rate limit's bucket is full from then on.
    Time bucketFullAt_{0};
};

}  // namespace rekeysim::core::ike
