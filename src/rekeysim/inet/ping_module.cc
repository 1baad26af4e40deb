#include <inet/common/ProtocolTag_m.h>
#include <inet/common/TimeTag_m.h>
#include <inet/common/packet/chunk/ByteCountChunk.h>
#include <inet/networklayer/contract/ipv4/Ipv4Socket.h>
#include <inet/networklayer/ipv4/Icmp.h>

#include <memory>
#include <string>

#include "rekeysim/core/traffic/traffic.h"
#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/checksums.h"
#include "rekeysim/inet/metrics_module.h"
#include "rekeysim/inet/source_module.h"

namespace rekeysim {

/// See PingSource.ned.
class PingSourceModule : public SourceModule {
  public:
    ~PingSourceModule() override { cancelAndDelete(timer_); }

  private:
    void initialize(int stage) override {
        if (stage != inet::INITSTAGE_APPLICATION_LAYER) {
            return;
        }
        const NedParameters parameters(*this);
        destination_ = inet::Ipv4Address(core::addressParameter(parameters, "destAddress", inetHosts()));
        pattern_ = std::make_unique<core::PingPattern>(parameters);
        ledger_ = MetricsModule::of(*this).ledger();
        ledger_->metrics.addPingSource();
        powerOn();
        timer_ = new omnetpp::cMessage("ping");
        sendAt(pattern_->first());
        WATCH(sent_);
        WATCH(answered_);
    }

    void comeUp() override {
        socket_ = std::make_unique<inet::Ipv4Socket>();
        socket_->setOutputGate(gate("socketOut"));
        socket_->bind(&inet::Protocol::icmpv4, inet::Ipv4Address());
    }

    void handleMessage(omnetpp::cMessage* message) override {
        if (message == timer_) {
            if (const int bytes = pattern_->takePayloadBytes(); up()) {
                sendRequest(bytes);
            }
            sendAt(pattern_->next(toCore(omnetpp::simTime())));
            return;
        }
        const std::unique_ptr<omnetpp::cMessage> owned(message);
        if (auto* packet = dynamic_cast<inet::Packet*>(message)) {
            receive(*packet);
        }
    }

    void sendRequest(int bytes) {
        // The reply echoes this tag with the payload. Sequence numbers would wrap.
        const auto payload = inet::makeShared<inet::ByteCountChunk>(inet::B(bytes));
        payload->addTag<inet::CreationTimeTag>()->setCreationTime(omnetpp::simTime());
        auto* packet = new inet::Packet("ping", payload);
        const auto request = inet::makeShared<inet::IcmpEchoRequest>();
        request->setIdentifier(identifier());
        request->setSeqNumber(static_cast<std::uint16_t>(sent_++));
        checksums::insert(request, packet);
        packet->insertAtFront(request);
        packet->addTag<inet::PacketProtocolTag>()->setProtocol(&inet::Protocol::icmpv4);
        socket_->sendTo(packet, destination_);
        ledger_->metrics.pingSent(toCore(omnetpp::simTime()));
    }

    void receive(inet::Packet& packet) {
        const auto reply =
            inet::dynamicPtrCast<const inet::IcmpEchoReply>(packet.popAtFront<inet::IcmpHeader>());
        if (reply && reply->getIdentifier() == identifier()) {
            const auto stamps = packet.peekData()->getAllTags<inet::CreationTimeTag>();
            ledger_->metrics.pingAnswered(toCore(stamps.at(0).getTag()->getCreationTime()),
                                          toCore(omnetpp::simTime()));
            ++answered_;
        }
    }

    void sendAt(core::Time time) {
        if (time != core::never) {
            scheduleAt(toSimTime(time), timer_);
        }
    }

    int identifier() const { return getId() % 65536; }

    void refreshDisplay() const override {
        const std::string text = std::to_string(answered_) + " of " + std::to_string(sent_) + " answered";
        getDisplayString().setTagArg("t", 0, text.c_str());
    }

    std::shared_ptr<Ledger> ledger_;
    std::unique_ptr<inet::Ipv4Socket> socket_;
    inet::Ipv4Address destination_;
    std::unique_ptr<core::PingPattern> pattern_;
    omnetpp::cMessage* timer_ = nullptr;
    long sent_ = 0;
    long answered_ = 0;
};

Define_Module(PingSourceModule);

}  // namespace rekeysim
