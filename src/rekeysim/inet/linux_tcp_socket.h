#pragma once

#include <inet/common/packet/ChunkQueue.h>
#include <inet/common/packet/Packet.h>
#include <inet/common/packet/ReorderBuffer.h>
#include <inet/transportlayer/contract/tcp/TcpCommand_m.h>

#include <cstdint>
#include <optional>

#include "rekeysim/core/transport/tcp/connection.h"
#include "rekeysim/inet/checksums.h"

namespace rekeysim {

/// Where a socket's segments go, and with which fields of the IP header. Those below 0 are left to IP.
struct TcpPath {
    inet::L3Address local;
    inet::L3Address remote;
    int localPort = -1;
    int remotePort = -1;
    int ttl = -1;
    int dscp = -1;
    int tos = -1;

    /// Adds the header to a payload, and the tags that IP needs.
    inet::Packet* wrap(const core::tcp::Header& header, checksums::Mode mode,
                       const inet::Ptr<const inet::Chunk>& payload = nullptr) const;
};

/// A connection of the core, with its bytes as INET's chunks, and all that INET's applications hear of it.
class LinuxTcpSocket {
  public:
    /// `listenerId` names the socket that offers it to the application, if it is not the application's own.
    LinuxTcpSocket(omnetpp::cSimpleModule& module, const core::tcp::Settings& settings, checksums::Mode mode,
                   int id, const TcpPath& path, bool autoRead, std::optional<int> listenerId = {});
    LinuxTcpSocket(const LinuxTcpSocket&) = delete;
    LinuxTcpSocket& operator=(const LinuxTcpSocket&) = delete;
    ~LinuxTcpSocket() { module_.cancelAndDelete(timer_); }

    static void indicate(omnetpp::cSimpleModule& module, int socketId, inet::TcpStatusInd kind,
                         inet::TcpCommand* details = new inet::TcpCommand());

    core::tcp::Connection& connection() { return connection_; }
    void receive(const core::tcp::Header& header, const inet::Packet& payload);
    void write(const inet::Packet& data);
    void accept() { listenerId_.reset(); }
    void requestRead(std::int64_t most) { readLimit_ = most; }
    void reportStatus() const;

    /// Follows each event. It tells the application what is new, and sets the timer, whose context pointer is
    /// the socket. False once the socket has nothing more to do.
    bool settle();

    const int id;
    TcpPath path;

  private:
    template <typename Info>
    Info* described() const;
    void deliver();

    omnetpp::cSimpleModule& module_;
    bool autoRead_;
    std::optional<int> listenerId_;
    core::tcp::Connection connection_;
    omnetpp::cMessage* timer_ = new omnetpp::cMessage("timer");
    core::Time deadline_ = core::never;
    inet::ChunkQueue sent_;
    inet::ReorderBuffer received_{inet::b(0)};
    std::int64_t readLimit_ = 0;
    bool toldAvailable_ = false;
    bool toldOpen_ = false;
    bool toldPeerClosed_ = false;
    bool toldEnding_ = false;
};

}  // namespace rekeysim
