#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "rekeysim/core/base/flat_map.h"
#include "rekeysim/core/ipsec/ipsec.h"
#include "rekeysim/embedded/digest.h"
#include "rekeysim/embedded/interface.h"
#include "rekeysim/embedded/plain_fragments.h"
#include "rekeysim/embedded/scheduler.h"

namespace rekeysim::embedded {

/// IPv4 for one node, with IPsec where INET's hooks have it. `take` is for the packets of its own transports.
///
/// Where INET would answer with an ICMP error other than that of reassembly, this ends the run.
class IpLayer : public PacketSink {
  public:
    struct Settings {
        /// The node's, for errors.
        std::string name;
        /// Null on a node without it.
        core::Ipsec* ipsec;
        bool forwards;
        /// The index of the interface that leads to an address. It is asked once for each, and throws if
        /// there is none.
        std::function<std::size_t(core::Address)> route;
    };

    /// Every packet that arrives enters `digest`, unless it comes in the clear from behind a gateway.
    IpLayer(Scheduler& scheduler, Settings settings, Transit& transit, Digest& digest);

    void connect(PacketSink& udp, PacketSink* tcp, PacketSink* icmp = nullptr);
    Interface& addInterface(core::Address address, int mtu, PacketSink& link);
    Interface& interface(std::size_t index) { return interfaces_.at(index); }
    /// What this node sends to `peer` comes from `local`, unless a socket says otherwise.
    void preferSource(core::Address peer, core::Address local);
    core::Address sourceFor(core::Address destination) {
        const core::Address preferred = sources_.size() == 0 ? anyAddress : sources_.find(destination);
        return preferred == anyAddress ? wayTo(destination).address : preferred;
    }

    /// Where an interface's link ends.
    PacketSink& entrance(const Interface& interface);
    void take(Packet&& packet) override;

    /// Those that the IPsec processor has.
    template <typename Visit>
    void forEachPacket(const Visit& visit) const {
        for (const InProcess& waiting : inProcess_) {
            visit(waiting.packet);
        }
    }

  private:
    template <void (IpLayer::*Step)(Packet&&)>
    struct Entrance final : PacketSink {
        explicit Entrance(IpLayer& ip) : ip(ip) {}
        void take(Packet&& packet) override { (ip.*Step)(std::move(packet)); }
        IpLayer& ip;
    };

    /// What is next for a packet once the processor is done with it.
    enum class Next : std::uint8_t { leave, check, accept };

    struct InProcess {
        Time readyAt;
        Next next;
        Packet packet;
    };

    bool isOwn(core::Address address) const {
        return address == firstAddress_ || (hasOtherAddresses_ && otherAddresses_.find(address) != nullptr);
    }
    Interface& wayTo(core::Address destination) {
        return destination == lastDestination_ ? *lastWay_ : findWay(destination);
    }
    Interface& findWay(core::Address destination);
    void loop(Packet&& packet);
    void loopBack();
    void send(Interface& way, Packet&& packet);
    void sendOutside(Interface& way, Packet&& packet);
    void passOutside(Interface& way, Packet&& packet);
    bool takesShortCut(Packet& packet);
    void noteArrival(const Packet& packet, int bytes, bool admitted);
    void receiveOutside(Packet&& packet);
    void receiveInside(Packet&& packet);
    void unprotect(Packet&& packet);
    void check(Packet&& packet);
    void admit(std::optional<Time> readyAt, int bytes, Packet&& packet);
    void accept(Packet&& packet);
    void forward(Packet&& packet);
    bool isWhole(Packet& packet) { return !packet.inner.isCut() || completes(packet); }
    bool completes(Packet& packet);
    void process(Time readyAt, Next next, Packet&& packet);
    void processed();
    [[noreturn]] void fail(const Packet& packet, const std::string& problem) const;

    Entrance<&IpLayer::receiveOutside> fromOutside_{*this};
    Entrance<&IpLayer::receiveInside> fromInside_{*this};
    Scheduler& scheduler_;
    core::Ipsec* ipsec_;
    Digest& digest_;
    core::Address firstAddress_ = 0;
    /// At first the node's own address, for which no way is sought.
    core::Address lastDestination_ = 0;
    Interface* lastWay_ = nullptr;
    bool forwards_;
    bool hasOtherAddresses_ = false;
    std::uint32_t lastIdentification_ = 0;
    PacketSink* udp_ = nullptr;
    PacketSink* tcp_ = nullptr;
    PacketSink* icmp_ = nullptr;
    core::FlatPointers<Interface> otherAddresses_;
    core::FlatPointers<Interface> ways_;
    /// The ways of other nodes' ESP and of their AH, by source and destination. The policies are asked once.
    std::array<core::FlatPointers<Interface>, 2> shortCuts_;
    /// By destination, where it is not the address of the way out.
    core::FlatMap<core::Address, anyAddress> sources_;
    std::deque<Interface> interfaces_;
    std::string name_;
    std::function<std::size_t(core::Address)> route_;
    Transit& transit_;
    PlainFragments fragments_;
    std::deque<InProcess> inProcess_;
    Alarm processedAlarm_;
    /// What this node has sent to itself.
    std::deque<Packet> looped_;
    Alarm loopAlarm_;
};

}  // namespace rekeysim::embedded
