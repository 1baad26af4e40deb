#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "rekeysim/embedded/packet.h"
#include "rekeysim/embedded/scheduler.h"

namespace rekeysim::embedded {

/// One TCP connection, of either kind. It has no orderly close, as protocols only ever abort.
class TcpConnection {
  public:
    struct Context {
        Scheduler& scheduler;
        PacketSink& ip;
        core::SocketListener& listener;
        core::SocketId socket;
        /// From this end to the other.
        core::Flow flow;
        /// Runs when the connection has closed and may be destroyed after the present event.
        std::function<void()> retire;
    };

    explicit TcpConnection(Context context) : context_(std::move(context)) {}
    virtual ~TcpConnection() = default;

    core::SocketId socket() const { return context_.socket; }
    const core::Flow& flow() const { return context_.flow; }

    virtual void connect() = 0;
    virtual void accept(const TcpHeader& syn) = 0;
    virtual void receive(Packet&& segment) = 0;
    virtual void send(const core::Bytes& bytes) = 0;
    /// Sends so many zeros without storing them. No `send` may follow.
    virtual void sendZeros(std::int64_t count) = 0;
    virtual void abort() = 0;
    /// Ends it without a word to the peer or the listener.
    virtual void close() = 0;

  protected:
    const Context& context() const { return context_; }

  private:
    Context context_;
};

}  // namespace rekeysim::embedded
