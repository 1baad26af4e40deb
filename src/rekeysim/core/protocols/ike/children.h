#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <set>
#include <vector>

#include "rekeysim/core/protocols/ike/local.h"

namespace rekeysim::core::ike {

/// What an exchange has agreed on for a child SA.
struct Agreement {
    Spi inboundSpi;
    Spi outboundSpi;
    /// Whether this peer sent the request.
    bool requested;
    /// SK_d.
    Bytes secret;
    KeyInputs inputs;
    bool mixed;
    Time sharedKeyLoadedAt;
};

/// A peer's child SAs, their lifetimes, and the choice of the one that sends.
///
/// The peer that asked for a child sends under it at once, as the other has it by then. The other waits
/// for a sign that the response has arrived: the delete of the old child, or a packet under the new one.
class Children {
  public:
    struct Child {
        explicit Child(Agenda& agenda) : end(agenda) {}

        /// Whether this peer may begin to send under it.
        bool fresh() const { return installed && !doomed && !used; }

        ChildSa sa;
        IkeSpi owner = 0;
        bool installed = false;
        /// This peer has sent under it. Going back to it would repeat its sequence numbers.
        bool used = false;
        /// This peer is to delete it.
        bool doomed = false;
        /// This peer has sent that delete.
        bool deleting = false;
        Time rekeyAt = never;
        /// No rekeying starts sooner, after one has failed.
        Time pausedUntil{0};
        Time expiresAt = never;
        /// The share of the limits on volume at which it is rekeyed.
        double share = 1;
        double bytes = 0;
        double packets = 0;
        Deadline end;
    };

    explicit Children(Local& local);

    Spi newSpi();
    /// Adds a child that replaces those before it.
    void adopt(IkeSpi owner, const Agreement& agreement);
    /// Adds a child only to delete it. It may receive until then.
    void discard(IkeSpi owner, const Agreement& agreement, bool receives);

    /// The latest child of an IKE SA that is not doomed, or null. Only this one is ever rekeyed.
    Child* newest(IkeSpi owner);
    Child* withInbound(Spi spi);
    Child* withOutbound(Spi spi);
    std::vector<Spi> doomed(IkeSpi owner) const;
    bool sending() const { return sending_ != nullptr; }

    /// Takes a child out of use at once, and dooms it.
    void abandon(Child& child);
    /// For a child that has been deleted. It receives for the overlap, if its lifetime allows.
    void retire(Child& child);
    void retireAll(IkeSpi owner);
    void transfer(IkeSpi from, IkeSpi to);
    void clear();

    /// A key that policy requires is due and not to be had. This lasts until the next `adopt`.
    void starve();
    bool starved() const { return starved_; }

  private:
    Child& add(IkeSpi owner, const Agreement& agreement);
    void install(Child& child);
    void uninstall(Child& child);
    void sendUnder(Child& child);
    void chooseSender();
    void expire(Child& child);
    void noteSent(int bytes);
    void noteReceived(Spi spi);

    Local& local_;
    std::unique_ptr<DataPlane> standardPlane_;
    DataPlane& plane_;
    /// Oldest first.
    std::list<Child> live_;
    std::list<Child> retired_;
    std::set<Spi> installedSpis_;
    Child* sending_ = nullptr;
    std::uint64_t spisGiven_ = 0;
    std::uint64_t added_ = 0;
    bool starved_ = false;
    SignalId sendingSignal_ = local_.context.host.signal("childSa");
    SpiSpace spis_ = local_.context.spis();
};

}  // namespace rekeysim::core::ike
