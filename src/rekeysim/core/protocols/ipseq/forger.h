#pragma once

#include <cstdint>
#include <string>

#include "rekeysim/core/protocols/service.h"

namespace rekeysim::core::ipseq {

/// The attacker of the paper's section on denial of service. It starts IPSeQ handshakes with a simulated
/// responder at a fixed rate, and finishes none. Its parameters are those of HandshakeForger.ned.
class Forger : public Service, private SocketListener {
  public:
    explicit Forger(const ServiceContext& context);

    void start() override;
    std::string status() const override { return std::to_string(sent_) + " forged"; }

  private:
    void connected(SocketId /*socket*/) override {}
    void received(SocketId /*socket*/, const Bytes& /*bytes*/) override {}
    void closed(SocketId /*socket*/) override {}
    void forge();
    void scheduleAt(Time time);

    Host& host_;
    Tally& forged_;
    Port localPort_;
    Endpoint responder_;
    Time interval_;
    Time startTime_;
    Time stopTime_;
    Timer timer_;
    SocketId socket_ = 0;
    std::uint64_t& sent_ = host_.stored<std::uint64_t>("forged");
};

}  // namespace rekeysim::core::ipseq
