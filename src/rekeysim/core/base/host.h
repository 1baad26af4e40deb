#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <typeindex>
#include <utility>

#include "rekeysim/core/base/address.h"
#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/base/log.h"
#include "rekeysim/core/base/time.h"

namespace rekeysim::core {

using SignalId = int;
using SocketId = int;
using TimerId = int;

/// What `Recorder::signal` may give for a time series that nobody wants. Recording it does nothing.
inline constexpr SignalId unrecorded = -1;

/// Takes the time series and the log of one module. The names are those of its NED `@signal` properties.
class Recorder {
  public:
    virtual ~Recorder() = default;
    virtual SignalId signal(const char* name) = 0;
    virtual void record(SignalId signal, double value) = 0;

    /// Writes the parts as one line, which reads on from the module's name: "installs key 5". The line goes
    /// to OMNeT++'s `EV` and to the run's trace. If nobody reads it, the parts are not formatted.
    template <typename... Parts>
    void log(const Parts&... parts) {
        if (log_ != nullptr) {
            writeLine(parts...);
        }
    }

  protected:
    /// Null for none.
    void logTo(Log* log) { log_ = log; }
    void logLike(const Recorder& other) { log_ = other.log_; }

  private:
    template <typename... Parts>
    [[gnu::cold, gnu::noinline]] void writeLine(const Parts&... parts) {
        if (log_->wanted()) {
            std::ostringstream line;
            (line << ... << parts);
            log_->write(line.str());
        }
    }

    Log* log_ = nullptr;
};

/// Hears from sockets. A host never calls it from inside one of the `Host` methods.
class SocketListener {
  public:
    virtual ~SocketListener() = default;
    /// A TCP connection, opened or accepted, is established.
    virtual void connected(SocketId socket) = 0;
    /// One UDP datagram, or the next bytes of a TCP stream.
    virtual void received(SocketId socket, const Bytes& bytes) = 0;
    /// A TCP connection failed or was reset, and its socket is gone.
    virtual void closed(SocketId socket) = 0;
};

/// All that a protocol or service needs from an engine.
class Host : public Recorder {
  public:
    virtual Time now() const = 0;

    /// Uniform on [0, 1).
    virtual double random() = 0;

    virtual TimerId createTimer(std::function<void()> action) = 0;
    /// Replaces the timer's deadline; `never` stops it.
    virtual void setTimer(TimerId timer, Time deadline) = 0;

    /// Opens a UDP port that hears `remote` alone. Tunnels to different peers may open the same port, here
    /// and below: see transport/shared_port.h.
    virtual SocketId openUdp(Port localPort, Endpoint remote, SocketListener& listener) = 0;
    /// Opens a UDP port to anyone. Each remote endpoint has a socket of its own for the rest of the run, on
    /// which its datagrams arrive and `send` replies.
    virtual void serveUdp(Port localPort, SocketListener& listener) = 0;
    /// The socket of `remote` on a port that this host serves, whether or not `remote` has sent yet.
    virtual SocketId udpSocketTo(Port localPort, Endpoint remote) = 0;
    /// The other end of a UDP socket, or of a TCP socket that is connected.
    virtual Endpoint remoteOf(SocketId socket) = 0;
    virtual void listenTcp(Port localPort, SocketListener& listener) = 0;
    virtual SocketId connectTcp(Endpoint remote, SocketListener& listener) = 0;
    /// `name` is a literal such as "keyChangeRequest". It names the packet on INET, and the log has it with
    /// the `details`.
    template <typename... Parts>
    void send(SocketId socket, const Bytes& bytes, const char* name = "control", const Parts&... details) {
        log("sends ", name, details...);
        transmit(socket, bytes, name);
    }
    /// The same without a line in the log.
    virtual void transmit(SocketId socket, const Bytes& bytes, const char* name) = 0;
    /// Resets a TCP connection. The listener hears no more of the socket.
    virtual void abort(SocketId socket) = 0;
    /// Ends a TCP connection without a word, as a crash does. The listener hears no more of the socket.
    virtual void forget(SocketId socket) = 0;

    /// Whether the program has crashed before. See protocols/restartable.h.
    virtual bool restarted() const { return false; }
    /// `action` runs if the program crashes, to close its measurements. It must send nothing. The last to be
    /// added runs first.
    virtual void atCrash(std::function<void()> /*action*/) {}  // NOLINT(performance-unnecessary-value-param)
    /// A value that outlasts a crash, as a file would. The first call makes it from `arguments`.
    template <typename Value, typename... Arguments>
    Value& stored(const std::string& name, Arguments&&... arguments) {
        std::shared_ptr<void>& value = storage_[{typeid(Value), name}];
        if (!value) {
            value = std::make_shared<Value>(std::forward<Arguments>(arguments)...);
        }
        return *static_cast<Value*>(value.get());
    }

  private:
    std::map<std::pair<std::type_index, std::string>, std::shared_ptr<void>> storage_;
};

/// A one-shot timer of a host.
class Timer {
  public:
    Timer(Host& host, std::function<void()> action)
        : host_(host), action_(std::move(action)), id_(host.createTimer([this] { fire(); })) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;

    bool running() const { return deadline_ != never; }
    void startAfter(Time span) { startAt(after(host_.now(), span)); }
    void stop() { startAt(never); }

    void startAt(Time deadline) {
        if (deadline != deadline_) {
            deadline_ = deadline;
            host_.setTimer(id_, deadline);
        }
    }

  private:
    void fire() {
        deadline_ = never;
        action_();
    }

    Host& host_;
    std::function<void()> action_;
    TimerId id_;
    Time deadline_ = never;
};

}  // namespace rekeysim::core
