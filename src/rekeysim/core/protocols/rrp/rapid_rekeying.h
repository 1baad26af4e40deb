#pragma once

#include <cstdint>
#include <string>

#include "rekeysim/core/protocols/protocol.h"
#include "rekeysim/core/protocols/rrp/connection_setup.h"
#include "rekeysim/core/protocols/rrp/master.h"
#include "rekeysim/core/protocols/rrp/settings.h"
#include "rekeysim/core/protocols/rrp/slave.h"

namespace rekeysim::core::rrp {

/// One peer: the master of the direction it sends in, and the slave of the other.
class RapidRekeying : public Protocol, private ConnectionSetup::Owner {
  public:
    explicit RapidRekeying(const ProtocolContext& context);

    void start() override;
    void expectRestarts() override { setup_.listen(); }
    std::string status() const override;

  private:
    ConnectionSetup::Standing halt() override;
    void resume(const ConnectionSetup::Standing& agreed) override;
    void connectOnceKeyed();
    void resetFailed(std::int64_t inARow);

    Settings settings_;
    Host& host_;
    Master master_;
    Slave slave_;
    ConnectionSetup setup_;
    std::int64_t maxFailedResets_;
    Time suspensionTime_;
    Timer resumeTimer_;
    /// Null where the peer never suspends.
    Tally* suspensions_;
    bool connected_ = false;
    bool suspended_ = false;
    /// The control keys are those of a `ConnectionSetup`, and not the first.
    bool setUpAnew_ = false;
};

}  // namespace rekeysim::core::rrp
