#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "rekeysim/core/crypto/key.h"
#include "rekeysim/core/ipsec/key_usage.h"
#include "rekeysim/core/ipsec/sa_database.h"
#include "rekeysim/core/ipsec/suite.h"
#include "rekeysim/core/metrics/metrics.h"

namespace rekeysim::core {

/// The SAs that protect one kind of traffic with one peer: at most one outbound, and any number inbound.
/// This is all that a protocol touches of IPsec.
class SecureChannel {
  public:
    /// Only data enters the packet ledger.
    enum class Kind : std::uint8_t { data, control };

    /// `metrics` is the view of the direction that sends on it.
    SecureChannel(Kind kind, Address peer, const Suite& suite, std::uint32_t replayWindow,
                  SaDatabase& inbound, Metrics& metrics)
        : kind_(kind),
          peer_(peer),
          suite_(suite),
          replayWindow_(suite.format.numbersPackets ? replayWindow : 0),
          inbound_(inbound),
          metrics_(metrics),
          usage_(suite, metrics) {
        if (carriesData()) {
            metrics.addSender([this](Time end) { return usage_.exposure(end); });
        }
    }
    SecureChannel(const SecureChannel&) = delete;
    SecureChannel& operator=(const SecureChannel&) = delete;

    bool carriesData() const { return kind_ == Kind::data; }
    const Suite& suite() const { return suite_; }
    const std::optional<OutboundSa>& outbound() const { return outbound_; }

    /// Sequence numbers never wrap (RFC 4303 section 3.3.3), so an SA is of no more use after this one.
    std::uint64_t highestSequence() const { return highestSequence_; }
    /// RFC 4303 section 2.2.1. No run can use up 63 bits, which leaves room to add to a number.
    void extendSequenceNumbers() { highestSequence_ = std::numeric_limits<std::int64_t>::max(); }

    /// The sequence number of the last packet that left, which outlasts `removeOutbound`.
    std::uint64_t lastSequence() const { return outbound_ ? outbound_->lastSequence : removedAtSequence_; }

    /// Replaces the outbound SA. With the same SPI and `lastSequence()`, it changes only the SA's key.
    void installOutbound(Time now, Spi spi, const Key& key, std::uint64_t lastSequence = 0) {
        if (carriesData() && !outbound_) {
            metrics_.senderKeyed(now, true);
        }
        outbound_ = OutboundSa{spi, key.fingerprint(), key.position, now, kept(key), lastSequence};
        usage_.changeKey(now, key.fromQkd);
        noteKeyInUse(*outbound_);
        payForInstalling();
    }

    /// An outbound SA as it is now, to go on with it after another has sent. Its key keeps its age and usage.
    using PausedSa = std::pair<OutboundSa, KeyUsage::CurrentKey>;
    PausedSa pausedOutbound() const { return {outbound_.value(), usage_.currentKey()}; }
    void resumeOutbound(Time now, const PausedSa& paused) {
        if (carriesData() && !outbound_) {
            metrics_.senderKeyed(now, true);
        }
        outbound_ = paused.first;
        usage_.resumeKey(now, paused.second);
        noteKeyInUse(paused.first);
    }

    void removeOutbound(Time now) {
        if (carriesData() && outbound_) {
            metrics_.senderKeyed(now, false);
            metrics_.course().keyRemoved();
        }
        removedAtSequence_ = lastSequence();
        outbound_.reset();
    }

    void installInbound(Spi spi, const Key& key) {
        inbound_.install(peer_, spi, *this, inboundKey(key), replayWindow_);
        metrics_.course().log("accepts key ", key.position, ", ", ShownSpi{spi});
        payForInstalling();
    }

    /// Gives an installed inbound SA another key for the packets from `firstSequence` on. An earlier key is
    /// erased once its packets lie behind the anti-replay window.
    void addInboundKey(Spi spi, std::uint64_t firstSequence, const Key& key) {
        InboundSa& sa = *inbound_.find(peer_, spi);
        if (!sa.windows) {
            sa.windows = std::make_shared<KeyWindows>();
            sa.windows->append(1, std::move(sa.key));
        }
        sa.windows->append(firstSequence, inboundKey(key));
        metrics_.course().log("accepts key ", key.position, ", ", ShownSpi{spi}, ", from packet ",
                              firstSequence);
        payForInstalling();
    }

    void removeInbound(Spi spi) {
        if (inbound_.remove(peer_, spi)) {
            metrics_.course().log("no longer accepts ", ShownSpi{spi});
        }
    }

    /// Removes all SAs and observers, as a crash does.
    void clear(Time now) {
        removeOutbound(now);
        removedAtSequence_ = 0;
        inbound_.removeAll(peer_, *this);
        offerObserver_ = nullptr;
        outboundObserver_ = nullptr;
        observer_ = nullptr;
        inboundObserver_ = nullptr;
        outboundAllowance_ = inboundAllowance_ = nullptr;
    }

    /// `observer` gets the SPI and key position of every authentic inbound packet. It may change the SAs.
    void observeAuthentic(std::function<void(Spi, std::uint64_t)> observer) {
        observer_ = std::move(observer);
    }

    /// Observers hear of a train at once. So that they hear in time, one that counts says how many packets of
    /// a given length may pass before it must act, on the last of them.
    using Allowance = std::function<double(int bytes)>;
    static constexpr double unlimited = std::numeric_limits<double>::infinity();

    /// `observer` gets the SPI of such packets, their payload length with the padding, and their number.
    void observeInboundBytes(std::function<void(Spi, int, std::int64_t)> observer, Allowance allowance) {
        inboundObserver_ = std::move(observer);
        inboundAllowance_ = std::move(allowance);
    }

    /// `observer` gets the payload length of outbound packets, and their number. It must not change the SAs.
    void observeProtected(std::function<void(int, std::int64_t)> observer, Allowance allowance) {
        outboundObserver_ = std::move(observer);
        outboundAllowance_ = std::move(allowance);
    }

    /// `observer` runs before outbound packets, whether or not there is an SA, and may change the SAs. It
    /// gets them, and whether they are new, or the rest of a train that it has had.
    void observeOffered(std::function<void(const Train&, bool)> observer) {
        offerObserver_ = std::move(observer);
    }

    /// For whoever sends packets under the outbound SA.
    void noteProtected(const Train& train, int payloadBytes) {
        if (carriesData()) {
            usage_.addPacket(train.first, payloadBytes, train.count);
            metrics_.packetsProtected(train, payloadBytes, outbound_.value().installedAt);
        }
        if (outboundObserver_) {
            outboundObserver_(payloadBytes, train.count);
        }
    }

    /// For an observer: when the packets that it hears of came, which for a train is in the past.
    Time lastArrival() const { return lastArrival_; }

    /// What an engine asks in order to time its trains. The second takes the length of the ESP or AH packet.
    double mayLeave(int payloadBytes) const {
        if (!canSend()) {
            return unlimited;
        }
        const double allowed = outboundAllowance_ ? outboundAllowance_(payloadBytes) : unlimited;
        return suite_.format.numbersPackets
                   ? std::min(allowed, static_cast<double>(highestSequence_ - lastSequence()))
                   : allowed;
    }
    double mayArrive(int bytes) const {
        return inboundAllowance_ ? inboundAllowance_(suite_.longestPayload(bytes)) : unlimited;
    }
    bool awaitsOffers() const { return offerObserver_ && !canSend(); }
    bool observesArrivals() const { return observer_ || inboundObserver_; }

  private:
    friend class Ipsec;

    bool wrapsWholePackets() const { return tunnelSource_ != 0 || suite_.format.alwaysWraps; }
    bool canSend() const {
        return outbound_ && (outbound_->lastSequence < highestSequence_ || !suite_.format.numbersPackets);
    }

    void noteKeyInUse(const OutboundSa& sa) const {
        if (carriesData()) {
            metrics_.course().keyUsed(sa.keyPosition, sa.spi, sa.installedAt);
        }
    }

    void payForInstalling() const {
        if (installCost_) {
            installCost_();
        }
    }

    InboundKey inboundKey(const Key& key) const { return {key.fingerprint(), key.position, kept(key)}; }

    std::shared_ptr<const Key> kept(const Key& key) const {
        return keepsKeys_ ? std::make_shared<const Key>(key) : nullptr;
    }

    Kind kind_;
    Address peer_;
    const Suite& suite_;
    std::uint32_t replayWindow_;
    SaDatabase& inbound_;
    Metrics& metrics_;
    Address tunnelSource_ = 0;
    bool keepsKeys_ = false;
    std::optional<OutboundSa> outbound_;
    std::uint64_t removedAtSequence_ = 0;
    std::uint64_t highestSequence_ = std::numeric_limits<std::uint32_t>::max();
    Time lastArrival_{0};
    KeyUsage usage_;
    /// Null where installing takes no time.
    std::function<void()> installCost_;
    std::function<void(const Train&, bool)> offerObserver_;
    std::function<void(int, std::int64_t)> outboundObserver_;
    std::function<void(Spi, int, std::int64_t)> inboundObserver_;
    std::function<void(Spi, std::uint64_t)> observer_;
    Allowance outboundAllowance_;
    Allowance inboundAllowance_;
};

}  // namespace rekeysim::core
