#pragma once

#include <any>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/crypto/key.h"
#include "rekeysim/core/keys/key_source.h"
#include "rekeysim/core/keys/key_store.h"
#include "rekeysim/core/metrics/metrics.h"
#include "rekeysim/core/base/ring.h"

namespace rekeysim::core {

/// The master of a stream sends under its keys, and the slave receives.
enum class Role : std::uint8_t { master, slave };

/// Both ends open a stream under the same name.
struct StreamName {
    Address master;
    Address slave;
    std::string purpose;

    bool operator<(const StreamName& other) const {
        return std::tie(master, slave, purpose) < std::tie(other.master, other.slave, other.purpose);
    }
};

class KeyReader;

/// The key stores at both ends of a QKD link, which the link keeps equal by its own means.
///
/// They hand out streams of numbered keys. A position in a stream gives both ends the same bytes, and
/// no bytes appear twice. Which position is in use is for the protocols to agree on.
class KeySupply {
  public:
    /// `random` is uniform on [0, 1) and decides the bytes of the keys and the jitter of the blocks.
    KeySupply(std::unique_ptr<KeySource> source, const std::function<double()>& random, Metrics& metrics);
    KeySupply(const KeySupply&) = delete;
    KeySupply& operator=(const KeySupply&) = delete;

    /// Opens one end of a stream. Gives nothing if the other end opened it for another algorithm.
    std::optional<KeyReader> open(const StreamName& name, Role role, std::string_view algorithm,
                                  std::size_t keyBytes);

    /// Notes one end's value of a setting. False if the other end has noted another under that name.
    bool agree(const StreamName& name, const std::string& value) {
        return agreed_.emplace(name, value).first->second == value;
    }

    /// Books room for the SAs or keys that a setting makes one tunnel end hold. Memory is what all ends ask
    /// for together, so this rejects the setting once their sum passes `mostHeld`.
    void reserve(const Parameters& parameters, const char* setting);
    static constexpr std::int64_t mostHeld = 10'000'000;

    /// The secret bit/s that all streams together can draw at present. Infinite if key is unlimited.
    double meanRate(Time now) const { return store_.rateAt(now); }

    /// The bits that no stream has claimed, as of the last request.
    std::int64_t unclaimedBits() const { return store_.unclaimedBits(); }

  private:
    friend class KeyReader;

    struct ClaimedKey {
        std::uint64_t serial;
        /// When the master and the slave can have it.
        EndTimes offeredAt;
    };

    struct Stream {
        std::string algorithm;
        std::size_t keyBytes = 0;
        /// The link's first end is the peer with the lower address.
        bool masterIsFirstEnd = true;
        /// The keys from `firstPosition` on, which one end or both have yet to read.
        Ring<ClaimedKey> keys;
        std::uint64_t firstPosition = 0;
        std::array<std::uint64_t, 2> nextPosition{};
        /// When each end gets its next key, once it has asked for it.
        std::array<std::optional<Time>, 2> dueAt;
        std::array<bool, 2> opened{};
        std::any memo;
        /// Where the stream's last key of the warm-up begins among the bits consumed.
        std::optional<std::int64_t> inUseAtWarmup;

        std::int64_t keyBits() const { return 8 * static_cast<std::int64_t>(keyBytes); }
        std::uint64_t endPosition() const { return firstPosition + keys.size(); }
        void forgetRead();
    };

    /// When an end of a stream gets its next key. A stream has one request open at most, so that scarce
    /// key goes round.
    Time ask(Stream& stream, Role role, Time now);
    void request(Stream& stream, Time now);
    bool hasCome(Stream& stream, Role role, Time now);
    std::int64_t storedBits(Time now);
    void noteConsumed(Stream& stream, Time now);
    double epsilon() const;

    std::unique_ptr<KeySource> source_;
    Metrics& metrics_;
    std::int64_t bitsConsumed_ = 0;
    std::int64_t bitsConsumedInWarmup_ = 0;
    std::uint64_t seed_;
    KeyStore store_;
    /// Key is unlimited, and no interface delays it.
    bool comesAtOnce_;
    std::uint64_t nextSerial_ = 0;
    std::map<StreamName, Stream> streams_;
    std::map<StreamName, std::string> agreed_;
    std::map<std::string, std::int64_t> reserved_;
    /// What one request of each stream fetches.
    std::int64_t keysInRequests_ = 0;
};

/// One end of a key stream. It only moves forward, so it gives no key twice.
///
/// A key enters the ledger once, for what the master does with it: the master's reader must be told.
class KeyReader {
  public:
    std::uint64_t position() const { return stream_->nextPosition[static_cast<int>(role_)]; }
    std::int64_t keyBits() const { return stream_->keyBits(); }
    Role role() const { return role_; }
    /// A place that both ends see, for what each would otherwise compute from the same keys. It saves the
    /// simulator time, and must tell an end nothing that it could not work out alone.
    std::any& memo() { return stream_->memo; }

    /// The next key. If it has not come yet, ask again at `retryAt`.
    std::optional<Key> take(Time now);
    /// The same without the bytes. False if the key has not come yet.
    bool takeRef(KeyRef& key, Time now);
    Time retryAt() const { return stream_->dueAt[static_cast<int>(role_)].value(); }

    /// Discards the keys before `position`, which is the position of this end or of the other.
    void skipTo(std::uint64_t position);

    void noteConsumed(Time now);
    void noteDiscarded(std::size_t keys);

  private:
    friend class KeySupply;
    KeyReader(KeySupply& supply, KeySupply::Stream& stream, Role role)
        : supply_(&supply), stream_(&stream), role_(role) {}
    void moveTo(std::uint64_t position);

    KeySupply* supply_;
    KeySupply::Stream* stream_;
    Role role_;
};

}  // namespace rekeysim::core
