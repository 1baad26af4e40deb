#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/Simsignals.h>
#include <inet/linklayer/ethernet/common/EthernetMacHeader_m.h>
#include <inet/queueing/contract/IPacketCollection.h>

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rekeysim/core/protocols/encryptor/encryptor.h"
#include "rekeysim/inet/core_module.h"
#include "rekeysim/inet/drops.h"
#include "rekeysim/inet/encrypted_frame.h"
#include "rekeysim/inet/key_source_module.h"
#include "rekeysim/inet/metrics_module.h"
#include "rekeysim/inet/node_display.h"
#include "rekeysim/inet/packet_tools.h"

namespace rekeysim {

class EncryptorModule : public CoreModule {
  private:
    using Action = core::encryptor::Verdict::Action;

    struct Port {
        omnetpp::cGate* out = nullptr;
        const inet::queueing::IPacketCollection* queue = nullptr;

        std::size_t waiting() const { return static_cast<std::size_t>(queue->getNumPackets()); }
    };

    bool isTunnelEnd() const override { return true; }

    void refreshDisplay() const override {
        CoreModule::refreshDisplay();
        if (display_) {
            display_->refresh();
        }
    }

    core::Address localAddress(const core::Parameters& /*parameters*/) override {
        return static_cast<core::Address>(getId());
    }

    std::unique_ptr<core::Restartable> make(const core::Parameters& /*parameters*/,
                                            core::Address local) override {
        const NedParameters& parameters = nodeParameters_.emplace(*getParentModule());
        parameters.checkRanges();
        peer_ = namedPeer();
        if (peer_ == nullptr) {
            parameters.reject("peer", "no Encryptor has this name. Name the other one of the pair.");
        }
        if (peer_->namedPeer() != this) {
            parameters.reject("peer", "that encryptor has another peer. Let the two name each other.");
        }
        const auto keys = keysOf(*getParentModule());
        if (keysOf(*peer_->getParentModule()).origin != keys.origin) {
            parameters.reject("keySourceModule", "the peer has another key source. Give both the same one.");
        }
        ledger_ = MetricsModule::of(*getParentModule()).ledger();
        if (hasGUI()) {
            display_.emplace(*getParentModule());
        }
        plain_ = port("plainOut", 0);
        cipher_ = port("cipherOut", 1);
        registerEncryptedFrames();
        const auto peer = static_cast<core::Address>(peer_->getId());
        core::Metrics& metrics =
            ledger_->metrics.addDirection({pathInNetwork(*this), pathInNetwork(*getParentModule()),
                                           parameters.text("peer"), local, peer, 0, /*carriesFlows=*/false});
        direction_ = metrics.direction();
        core::Host& host = *this;
        auto made = std::make_unique<core::Restartable>(
            host, metrics, nullptr, [this, &parameters, &metrics, keys, local, peer](core::Host& life) {
                auto encryptor = std::make_unique<core::encryptor::Encryptor>(
                    core::encryptor::Context{parameters, life, keys.manager, metrics, local, peer,
                                             [this](core::encryptor::Note note) { peer_->hear(note); }});
                encryptor_ = encryptor.get();
                return encryptor;
            });
        made->planRestart(parameters);
        delay_ = toSimTime(encryptor_->delay());
        return made;
    }

    void hear(core::encryptor::Note note) {
        if (!programIsDown()) {
            encryptor_->fromManagement(note);
        }
    }

    EncryptorModule* namedPeer() const {
        const std::string name = getParentModule()->par("peer").stdstringValue();
        try {
            const omnetpp::cModule* node = getParentModule()->findModuleByPath(("^." + name).c_str());
            if (node == nullptr) {
                node = getParentModule()->findModuleByPath(name.c_str());
            }
            return node == nullptr ? nullptr : dynamic_cast<EncryptorModule*>(node->getSubmodule("unit"));
        } catch (const omnetpp::cRuntimeError&) {
            return nullptr;  // a malformed path, for which the caller blames the parameter
        }
    }

    Port port(const char* gateName, int index) {
        return {gate(gateName), omnetpp::check_and_cast<inet::queueing::IPacketCollection*>(
                                    getParentModule()->getSubmodule("eth", index)->getSubmodule("queue"))};
    }

    void handleMessage(omnetpp::cMessage* message) override {
        if (message->isSelfMessage()) {
            CoreModule::handleMessage(message);
            return;
        }
        const std::unique_ptr<inet::Packet> frame(omnetpp::check_and_cast<inet::Packet*>(message));
        const Action action = frame->getArrivalGate()->isName("plainIn") ? encrypt(*frame) : decrypt(*frame);
        if (action != Action::forward) {
            inet::PacketDropDetails details;
            details.setReason(action == Action::queueFull ? inet::QUEUE_OVERFLOW : inet::OTHER_PACKET_DROP);
            emit(inet::packetDroppedSignal, frame.get(), &details);
        }
    }

    Action encrypt(const inet::Packet& frame) {
        const auto [action, seal] =
            encryptor_->fromPlain(static_cast<int>(frame.getByteLength()), cipher_.waiting());
        if (action != Action::forward) {
            return action;
        }
        const auto body = inet::makeShared<EncryptedFrame>();
        body->setChunkLength(inet::B(seal.frameBytes - core::encryptor::framingBytes));
        body->seal = seal;
        body->envelope.isData = true;
        body->envelope.keyPosition = seal.keyPosition;
        body->envelope.sequence = seal.counter;
        body->senderId = getId();
        body->payload = frame.peekData();
        if (ledger_->metrics.measures(seal.sentAt)) {
            body->journey = std::make_shared<Journey>(ledger_, direction_);
        }
        const auto header =
            inet::makeShared<inet::EthernetMacHeader>(*frame.peekAtFront<inet::EthernetMacHeader>());
        header->setTypeOrLength(encryptedEtherType);
        const auto fcs = inet::makeShared<inet::EthernetFcs>();
        fcs->setFcsMode(inet::FCS_DECLARED_CORRECT);
        auto* encrypted = new inet::Packet(frame.getName(), header);
        encrypted->insertAtBack(body);
        encrypted->insertAtBack(fcs);
        forward(encrypted, cipher_);
        return action;
    }

    Action decrypt(const inet::Packet& frame) {
        const auto header = frame.peekAtFront<inet::EthernetMacHeader>();
        const inet::b bodyLength = frame.getDataLength() - inet::B(core::encryptor::framingBytes);
        const auto body = inet::dynamicPtrCast<const EncryptedFrame>(
            frame.peekDataAt(header->getChunkLength(), bodyLength));
        if (body == nullptr || body->senderId != peer_->getId()) {
            encryptor_->fromStranger();
            return Action::drop;
        }
        const bool firstCopy = body->journey && body->journey->arrive();
        const Action action = encryptor_->fromPeer(body->seal, plain_.waiting(), firstCopy);
        if (display_) {
            display_->noteDataArrival(encryptor_->isOutOfSync());
        }
        if (action == Action::forward) {
            forward(new inet::Packet(frame.getName(), body->payload), plain_);
        }
        return action;
    }

    void forward(inet::Packet* frame, const Port& to) {
        frame->addTag<inet::PacketProtocolTag>()->setProtocol(&inet::Protocol::ethernetMac);
        sendDelayed(frame, delay_, to.out);
        forgetProcessed();
        inProcess_.emplace_back(frame->getArrivalTime(), frame);
    }

    void forgetProcessed() {
        while (!inProcess_.empty() && inProcess_.front().first <= omnetpp::simTime()) {
            inProcess_.pop_front();
        }
    }

    // A port that is down takes no frame.
    void goDown() override {
        CoreModule::goDown();
        forgetProcessed();
        for (const auto& [doneAt, frame] : std::exchange(inProcess_, {})) {
            noteDrop(frame, core::Fate::lostOnLink);
            delete getSimulation()->getFES()->remove(frame);
        }
    }

    std::optional<NedParameters> nodeParameters_;
    /// Frames on their way to a port, with the time at which they are no longer this module's.
    std::deque<std::pair<omnetpp::SimTime, inet::Packet*>> inProcess_;
    std::shared_ptr<Ledger> ledger_;
    core::DirectionId direction_ = 0;
    core::encryptor::Encryptor* encryptor_ = nullptr;
    EncryptorModule* peer_ = nullptr;
    omnetpp::SimTime delay_;
    std::optional<NodeDisplay> display_;
    Port plain_;
    Port cipher_;
};

Define_Module(EncryptorModule);

}  // namespace rekeysim
