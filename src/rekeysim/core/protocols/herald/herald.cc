#include "rekeysim/core/protocols/herald/herald.h"

#include <cstdint>
#include <string>
#include <utility>

#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/keys/key_feed.h"
#include "rekeysim/core/protocols/starvation.h"

namespace rekeysim::core::herald {
namespace {

class Herald : public Protocol, private SocketListener {
  public:
    explicit Herald(const ProtocolContext& context) : context_(context) {
        const Selector::Side here{context.local, ~Address{0}, port_, port_};
        const Selector::Side there{context.peer, ~Address{0}, port_, port_};
        context.ipsec.addPlainControl({IpProtocol::udp, here, there});
    }

    void start() override {
        socket_ = host_.openUdp(port_, {context_.peer, port_}, *this);
        changeKey();
    }

    std::string status() const override {
        return std::to_string(ownKeys_.stream().position()) + " keys used";
    }

  private:
    void changeKey() {
        const Time now = host_.now();
        const KeyReply* reply = ownKeys_.take();
        if (ownKeys_.stream().position() > (reply != nullptr ? 1 : 0)) {
            context_.metrics.count(now, reply != nullptr ? Event::keyChange : Event::keyChangePostponed);
        }
        if (reply != nullptr) {
            starvation_.end();
            announce(reply->key.position);
            data_.installOutbound(now, spis_.inTurn(reply->key.position), reply->key);
            ownKeys_.stream().noteConsumed();
            host_.record(keySignal_, static_cast<double>(reply->key.position));
        } else {
            starvation_.begin();
        }
        changeTimer_.startAfter(keyInterval_);
    }

    void announce(std::uint64_t position) {
        for (std::int64_t i = 0; i < copies_; ++i) {
            host_.send(socket_, bytesOf(position), "announcement", " of key ", position);
        }
    }

    void received(SocketId /*socket*/, const Bytes& message) override {
        if (message.size() != sizeof(std::uint64_t)) {
            return;
        }
        const auto position = readBigEndian<std::uint64_t>(message.data());
        if (position < firstUnheard_) {
            return;  // a further copy, or one that was overtaken
        }
        keysMissed_.add(host_.now(),
                        static_cast<double>(position - std::exchange(firstUnheard_, position + 1)));
        peerKeys_->fetch(position, [this](const KeyReply& reply) {
            if (reply.given()) {
                data_.removeInbound(inboundSpi_);
                inboundSpi_ = spis_.inTurn(reply.key.position);
                data_.installInbound(inboundSpi_, reply.key);
            }
        });
    }

    // Only TCP connects and closes.
    void connected(SocketId /*socket*/) override {}
    void closed(SocketId /*socket*/) override {}

    const ProtocolContext context_;
    const Parameters& parameters_ = context_.parameters;
    Host& host_ = context_.host;
    const Time keyInterval_ = parameters_.duration("keyInterval");
    const std::int64_t copies_ = parameters_.integer("copies");
    const Port port_ = static_cast<Port>(parameters_.integer("heraldPort"));

    SecureChannel& data_ = context_.addDataChannel();
    const SpiSpace spis_ = context_.spis();
    KeyFeed ownKeys_{context_.openKeys(Role::master, "data", data_.suite().keyBytes),
                     [this] { changeKey(); }};
    std::unique_ptr<KeyStream> peerKeys_ = context_.openKeys(Role::slave, "data", data_.suite().keyBytes);
    Starvation starvation_{context_, data_};

    Timer changeTimer_{host_, [this] { changeKey(); }};
    Tally& keysMissed_ = context_.metrics.tally("keysMissed");
    const SignalId keySignal_ = host_.signal("sendingKey");
    SocketId socket_ = 0;
    std::uint64_t firstUnheard_ = peerKeys_->position();
    Spi inboundSpi_ = 0;
};

}  // namespace

std::unique_ptr<Protocol> makeHerald(const ProtocolContext& context) {
    return std::make_unique<Herald>(context);
}

}  // namespace rekeysim::core::herald
