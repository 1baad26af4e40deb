#pragma once

#include <cstdint>

#include "rekeysim/core/transport/tcp/connection.h"
#include "rekeysim/embedded/tcp_connection.h"
#include "rekeysim/embedded/tcp_streams.h"

namespace rekeysim::embedded {

/// The core's LinuxTcp with its bytes, its timer and a listener that reads all that comes.
class LinuxConnection : public TcpConnection {
  public:
    LinuxConnection(Context surroundings, const core::tcp::Settings& settings);

    void connect() override;
    void accept(const TcpHeader& syn) override;
    void receive(Packet&& segment) override;
    void send(const core::Bytes& bytes) override;
    void sendZeros(std::int64_t count) override;
    void abort() override;
    void close() override;

  private:
    Time now() const { return context().scheduler.now(); }
    /// Follows each call of the core.
    void settle();

    SendStream sent_;
    TcpReassembly received_;
    core::tcp::Connection core_;
    Alarm alarm_;
    Time deadline_ = never;
    bool listenerKnowsSocket_ = false;
    bool closed_ = false;
};

}  // namespace rekeysim::embedded
