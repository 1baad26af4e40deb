#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rekeysim/core/ipsec/secure_channel.h"
#include "rekeysim/core/keys/key_manager.h"
#include "rekeysim/core/protocols/encryptor/frame.h"
#include "rekeysim/core/protocols/starvation.h"

namespace rekeysim::core::encryptor {

/// AES-256 in counter mode. An 8-byte shim leaves no room for a tag.
inline constexpr Suite cipherSuite{"aes256ctr", IpProtocol::esp, 0, 1, 0, 32};

/// The sending end of one direction: it rotates the key, and numbers the frames.
///
/// It fetches one key ahead, and uses a key only after the receiver has confirmed it.
class Sender {
  public:
    /// What the metrics follow over the whole run, and so outlasts a crash.
    struct Line {
        explicit Line(Metrics& metrics)
            : metrics(metrics), channel(SecureChannel::Kind::data, 0, cipherSuite, 0, noInbound, metrics) {}

        Metrics& metrics;
        SaDatabase noInbound;
        /// It holds the key in use, for `Starvation`.
        SecureChannel channel;
        bool everKeyed = false;
    };

    Sender(const Parameters& parameters, Host& host, Line& line, std::unique_ptr<KeyStream> keys,
           std::function<void(Note)> tellPeer);

    void start();
    /// The receiver has the key that was named to it, or its key manager lacks it.
    void keyAnswered(bool fetched);
    /// The receiver has lost its keys, so a new one is due at once.
    void peerRestarted();

    bool hasKey() const { return channel_.outbound().has_value(); }
    int shimBytes() const { return shimBytes_; }
    /// Encrypts a frame. There must be a key.
    Seal seal(Time now, int frameBytes);

    std::string status() const;

  private:
    void fetchKey();
    void changeDue();
    void installKey();

    Host& host_;
    Metrics& metrics_;
    std::unique_ptr<KeyStream> keys_;
    std::function<void(Note)> tellPeer_;
    std::uint64_t shimRate_;
    int shimBytes_;
    std::function<double()> intervalSeconds_;
    Tally& shimBytesSent_;
    SignalId keySignal_;
    SecureChannel& channel_;
    bool& everKeyed_;
    Starvation starvation_;
    Timer retryTimer_;
    Timer changeTimer_;
    std::optional<Key> nextKey_;
    bool nextKeyConfirmed_ = false;
    std::uint64_t counter_ = 0;
};

}  // namespace rekeysim::core::encryptor
