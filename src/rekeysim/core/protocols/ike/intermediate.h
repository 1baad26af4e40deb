#pragma once

#include <functional>

#include "rekeysim/core/protocols/ike/ike_sa.h"

namespace rekeysim::core::ike {

/// The additional key exchanges of a handshake, each in an IKE_INTERMEDIATE exchange that gives the IKE SA
/// new keys (RFC 9242, and RFC 9370 section 2.2.2).
class Intermediate {
  public:
    explicit Intermediate(Local& local) : local_(local) {}

    /// Whether the IKE SA has the keys for IKE_AUTH.
    bool complete(const IkeSa& sa) const { return sa.opening.rounds == local_.algorithms.kems.size(); }

    /// The initiator makes all exchanges that are left, and then goes on.
    void run(IkeSa& sa, const std::function<void()>& then);
    /// The responder answers one, and goes on if that was the last.
    void answer(IkeSa& sa, const Message& request, const std::function<void()>& then);

    /// What the exchanges add to the octets that AUTH covers.
    static Bytes intAuth(const IkeSa& sa);

  private:
    void absorb(IkeSa& sa, const Payload& offer, const Payload& reply) const;

    Local& local_;
};

}  // namespace rekeysim::core::ike
