#pragma once

#include <cstdint>
#include <memory>
#include <optional>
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

/// A peer's child SAs. RFC 7296 leaves open when they are rekeyed and deleted, and which one sends, so each
/// value of `childSaRules` has a subclass.
///
/// `owner` is a child's IKE SA. `old` is the inbound SPI of a child that this peer asks to replace, or 0 if
/// it asks for one more. `named` is an SPI that the peer has sent, and so an outbound one.
class Children {
  public:
    enum class Collision : std::uint8_t { none, won, lost };

    struct Due {
        Time at = never;
        Spi old = 0;
    };

    /// What the peer's delete of a child leads to.
    struct Deletion {
        /// The child may be the one whose response is still under way.
        bool unknown = false;
        /// The inbound SPI for the response to name.
        std::optional<Spi> paired{};
    };

    explicit Children(Local& local);
    Children(const Children&) = delete;
    Children& operator=(const Children&) = delete;
    virtual ~Children() = default;

    Spi newSpi();
    virtual bool sending() const = 0;

    /// A key that policy requires is due and not to be had. This lasts until the next child comes.
    void starve();
    bool starved() const { return starved_; }

    // What follows from the IKE SAs

    /// Adds the child of a handshake.
    virtual void adopt(IkeSpi owner, const Agreement& agreement) = 0;
    virtual void retireAll(IkeSpi owner) = 0;
    virtual void transfer(IkeSpi from, IkeSpi to) = 0;
    virtual void clear() = 0;

    // This peer's exchanges, one at a time

    /// The inbound SPIs for an INFORMATIONAL request that is due, and that the caller must then send.
    virtual std::optional<std::vector<Spi>> beginDeletion(IkeSpi owner) = 0;
    virtual void deleted(const std::vector<Spi>& spis) = 0;

    /// The next CREATE_CHILD_SA. One of the four methods after `wants` ends what `begin` starts.
    virtual Due nextChild(IkeSpi owner) = 0;
    virtual void begin(Spi /*old*/) {}
    virtual bool wants(IkeSpi owner, Spi old) = 0;
    virtual void obtained(IkeSpi owner, const Agreement& agreement, Spi old, Collision collision) = 0;
    /// The attempt gave way to one of the peer's.
    virtual void withdraw(Spi /*old*/) {}
    /// The attempt failed, and the next has to wait.
    virtual void postpone(Spi old) = 0;
    /// The peer does not know `old`.
    virtual void notFound(Spi old) = 0;
    /// Adds a child only to delete it.
    virtual void discard(IkeSpi owner, const Agreement& agreement) = 0;

    // The peer's exchanges

    /// Why not to replace a child. `asking` says whether this peer has an attempt under way.
    virtual std::optional<Notify> objection(IkeSpi owner, Spi named, bool asking) = 0;
    /// Whether the peer's request is a rival of this peer's attempt to replace `old`.
    virtual bool collides(IkeSpi owner, Spi old, std::optional<Spi> named) = 0;
    virtual void granted(IkeSpi owner, const Agreement& agreement, std::optional<Spi> named) = 0;
    virtual Deletion peerDeletes(Spi named) = 0;

  protected:
    /// Derives the keys of a new child.
    ChildSa keyed(const Agreement& agreement);
    void endStarvation();
    void sendUnder(const ChildSa& child);
    /// Whether so many SPIs are in use that some must be freed.
    bool crowded(std::size_t taken) const { return taken > spis_.mask / 2; }
    DataPlane& plane() const { return plane_; }

    Local& local_;

  private:
    virtual void makeRoom() = 0;
    virtual bool taken(Spi spi) const = 0;

    std::unique_ptr<DataPlane> standardPlane_;
    DataPlane& plane_;
    std::uint64_t spisGiven_ = 0;
    std::uint64_t added_ = 0;
    bool starved_ = false;
    SignalId sendingSignal_ = local_.context.host.signal("childSa");
    SpiSpace spis_ = local_.context.spis();
};

}  // namespace rekeysim::core::ike
