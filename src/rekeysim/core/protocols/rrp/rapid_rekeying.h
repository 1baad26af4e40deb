#pragma once

#include <string>

#include "rekeysim/core/protocols/protocol.h"
#include "rekeysim/core/protocols/rrp/master.h"
#include "rekeysim/core/protocols/rrp/settings.h"
#include "rekeysim/core/protocols/rrp/slave.h"

namespace rekeysim::core::rrp {

/// One peer: the master of the direction it sends in, and the slave of the other.
class RapidRekeying : public Protocol {
  public:
    explicit RapidRekeying(const ProtocolContext& context)
        : settings_(context),
          master_(settings_, [this] { connectOnceKeyed(); }),
          slave_(settings_, [this] { connectOnceKeyed(); }) {}

    void start() override {
        slave_.start();
        master_.start();
    }

    std::string status() const override {
        return "master: " + master_.status() + "\nslave: " + slave_.status();
    }

  private:
    // Without a control key in each direction the first packets would be dropped, and TCP would back off.
    void connectOnceKeyed() {
        if (!connected_ && settings_.control.outbound() && slave_.hasControlKey()) {
            connected_ = true;
            master_.connect();
        }
    }

    Settings settings_;
    Master master_;
    Slave slave_;
    bool connected_ = false;
};

}  // namespace rekeysim::core::rrp
