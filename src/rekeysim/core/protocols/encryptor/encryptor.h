#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "rekeysim/core/protocols/encryptor/pipeline.h"
#include "rekeysim/core/protocols/encryptor/receiver.h"
#include "rekeysim/core/protocols/encryptor/sender.h"
#include "rekeysim/core/protocols/service.h"

namespace rekeysim::core::encryptor {

/// What one encryptor works with. All that it refers to outlives its last event.
struct Context {
    const Parameters& parameters;
    Host& host;
    KeyManager& keys;
    Metrics& metrics;
    /// An encryptor has no address. Any two different numbers name the pair's key streams.
    Address local;
    Address peer;
    /// The management channel, on which keys are named and confirmed. It takes no time, and loses only what
    /// is for an encryptor that is down.
    std::function<void(Note)> tellPeer;
};

/// What becomes of a frame that enters an encryptor.
struct Verdict {
    enum class Action : std::uint8_t { forward, queueFull, drop };

    Action action = Action::drop;
    /// For a frame that goes on to the cipher side.
    Seal seal;
};

/// One of a pair of layer-2 encryptors. See Encryptor.ned.
///
/// A frame to forward reaches the other port after `delay()`. `waiting` counts the frames in that port's
/// queue.
class Encryptor : public Service {
  public:
    explicit Encryptor(const Context& context);

    void start() override;
    std::string status() const override { return sender_.status(); }

    Time delay() const { return outbound_.delay(); }
    /// Whether the peer's last frame came out of sync.
    bool isOutOfSync() const { return isOutOfSync_; }
    std::size_t inboundKeys() const { return receiver_.keysHeld(); }

    Verdict fromPlain(int frameBytes, std::size_t waiting);
    /// A frame of the peer. Only the first copy of a frame enters the ledger.
    Verdict::Action fromPeer(const Seal& seal, std::size_t waiting, bool firstCopy = true);
    void fromManagement(Note note);
    /// Discards a frame on the cipher side that is cleartext, or another pair's.
    void fromStranger() { metrics_.count(host_.now(), Event::discardedByPolicy); }

  private:
    Host& host_;
    Metrics& metrics_;
    std::function<void(Note)> tellPeer_;
    Sender sender_;
    Receiver receiver_;
    Pipeline outbound_;
    Pipeline inbound_;
    int longestPlainBytes_;
    Tally& framesTooLong_;
    bool isOutOfSync_ = false;
};

}  // namespace rekeysim::core::encryptor
