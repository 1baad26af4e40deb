#pragma once

#include <deque>
#include <map>
#include <vector>

#include "rekeysim/core/protocols/ike/children.h"
#include "rekeysim/core/protocols/ike/standard_data_plane.h"

namespace rekeysim::core::ike {

/// Handles child SAs as strongSwan 5.9.8 does with its ESP in user space. docs/models/strongswan.md has the
/// main rules.
///
/// Each direction of a child has limits of its own. Reaching one only queues a task, and tasks take their
/// turn on the IKE SA's window: deletes, then new children, then rekeyings. So a task may find its child
/// changed or gone, and both peers may replace the same child, which leaves two.
///
/// In strongSwan's source, the limits are in vici_config.c, child_cfg.c, child_sa.c and ipsec_sa.c, the tasks
/// in task_manager_v2.c, rekey_child_sa_job.c and child_{create,rekey,delete}.c, and the choice of the SA
/// that sends in ipsec_sa_mgr.c. One rule is from version 6: a refused rekeying does not bring back a child
/// that the peer has replaced meanwhile.
class StrongswanChildren : public Children {
  public:
    explicit StrongswanChildren(Local& local);

    bool sending() const override { return sending_ != nullptr; }

    void adopt(IkeSpi owner, const Agreement& agreement) override;
    void retireAll(IkeSpi owner) override;
    void transfer(IkeSpi from, IkeSpi to) override;
    void clear() override;

    std::optional<std::vector<Spi>> beginDeletion(IkeSpi owner) override;
    void deleted(const std::vector<Spi>& spis) override;
    Due nextChild(IkeSpi owner) override;
    void begin(Spi old) override;
    bool wants(IkeSpi owner, Spi old) override;
    void obtained(IkeSpi owner, const Agreement& agreement, Spi old, Collision collision) override;
    void withdraw(Spi old) override;
    void postpone(Spi old) override;
    void notFound(Spi old) override;
    void discard(IkeSpi owner, const Agreement& agreement) override;

    std::optional<Notify> objection(IkeSpi owner, Spi named, bool asking) override;
    bool collides(IkeSpi owner, Spi old, std::optional<Spi> named) override;
    void granted(IkeSpi owner, const Agreement& agreement, std::optional<Spi> named) override;
    Deletion peerDeletes(Spi named) override;

  private:
    /// A limit in whole units, and how much of it is used. Either bound may be infinite.
    struct Limit {
        double soft;
        double hard;
        double used = 0;
    };

    /// The inbound or the outbound SA of a child.
    struct Half {
        enum class State : std::uint8_t { unused, installed, gone };

        explicit Half(Agenda& agenda) : soft(agenda), hard(agenda) {}

        State state = State::unused;
        bool askedForRekeying = false;
        Limit packets{0, 0};
        Limit bytes{0, 0};
        Deadline soft;
        Deadline hard;
    };

    struct Child {
        enum class State : std::uint8_t { installed, rekeying, rekeyed, deleting, deleted };

        explicit Child(Agenda& agenda) : in(agenda), out(agenda), later(agenda) {}

        ChildSa sa;
        IkeSpi owner = 0;
        State state = State::installed;
        /// Another child stands in for it, so it lingers after its delete and is not made anew.
        bool replaced = false;
        /// The inbound SPI of the child that the peer asked for in its place, or 0.
        Spi successor = 0;
        /// The configured age for rekeying, in whole seconds, or 0.
        double seconds = 0;
        /// When the half that was installed last expires, on a clock of whole seconds.
        double expirySecond = 0;
        Half in;
        Half out;
        /// Repeats a failed rekeying, or ends the lingering.
        Deadline later;
    };

    struct DeleteTask {
        Spi spi;
        bool expired;
    };

    void makeRoom() override;
    bool taken(Spi spi) const override { return children_.count(spi) > 0; }

    Child* withInbound(Spi spi);
    Child* withOutbound(Spi spi);
    Limit drawLimit(double configured);
    Time retryTime();

    /// The child receives from now on.
    Child& add(IkeSpi owner, const Agreement& agreement);
    void startLimits(Child& child, Half& half);
    void count(Child& child, Half& half, int bytes, std::int64_t packets);
    /// The packets that an SA can take before its next limit.
    static double allowance(const Half& half, int bytes);
    void askForRekeying(Child& child, Half& half);
    void expire(Child& child, Half& half);
    void installOutbound(Child& child);
    void remove(Child& child, Half& half);
    void handOver(Child& child);
    void deleteNext(Child& child);
    void finishDeletion(Child& child);
    void destroy(Child& child);

    StandardDataPlane& sas_;
    /// By inbound SPI.
    std::map<Spi, Child> children_;
    std::map<Spi, Spi> inboundOf_;
    /// The children with an outbound SA, in the order in which those were installed. The last one sends.
    std::vector<Child*> senders_;
    Child* sending_ = nullptr;

    std::deque<DeleteTask> deletes_;
    std::uint64_t creations_ = 0;
    Time nextCreation_{0};
    std::deque<Spi> rekeyings_;
    /// The child that this peer's exchange is replacing, or 0.
    Spi replacing_ = 0;
};

}  // namespace rekeysim::core::ike
