#include "rekeysim/core/protocols/herald/herald.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "rekeysim/core/base/bytes.h"
#include "rekeysim/core/crypto/spi_chain.h"
#include "rekeysim/core/protocols/starvation.h"

namespace rekeysim::core::herald {
namespace {

class Herald : public Protocol, private SocketListener {
  public:
    explicit Herald(const ProtocolContext& context) : context_(context) {
        context.requireSameAtPeer("heraldPort", std::to_string(port_));
        const Selector::Side here{context.local, ~Address{0}, port_, port_};
        const Selector::Side there{context.peer, ~Address{0}, port_, port_};
        context.ipsec.addPlainControl({IpProtocol::udp, here, there});
    }

    void start() override {
        socket_ = host_.openUdp(port_, {context_.peer, port_}, *this);
        changeKey();
    }

    std::string status() const override { return std::to_string(ownKeys_.position()) + " keys used"; }

  private:
    void changeKey() {
        const Time now = host_.now();
        const bool isFirst = ownKeys_.position() == 0;
        const std::optional<Key> key = ownKeys_.take(now);
        if (!isFirst) {
            context_.metrics.count(now, key ? Event::keyChange : Event::keyChangePostponed);
        }
        if (!key) {
            starvation_.begin();
            changeTimer_.startAt(std::min(ownKeys_.retryAt(), after(now, keyInterval_)));
            return;
        }
        starvation_.end();
        announce(key->position);
        data_.installOutbound(now, spiOf(*key), *key);
        ownKeys_.noteConsumed(now);
        host_.record(keySignal_, static_cast<double>(key->position));
        changeTimer_.startAfter(keyInterval_);
    }

    void announce(std::uint64_t position) {
        Bytes message(sizeof position);
        writeBigEndian(position, message.data());
        for (std::int64_t i = 0; i < copies_; ++i) {
            host_.send(socket_, message);
        }
    }

    void received(SocketId /*socket*/, const Bytes& message) override {
        if (message.size() != sizeof(std::uint64_t)) {
            return;
        }
        const auto position = readBigEndian<std::uint64_t>(message.data());
        if (position < peerKeys_.position()) {
            return;  // a further copy, or one that was overtaken
        }
        keysMissed_.add(host_.now(), static_cast<double>(position - peerKeys_.position()));
        peerKeys_.skipTo(position);
        fetchKey();
    }

    void fetchKey() {
        const std::optional<Key> key = peerKeys_.take(host_.now());
        if (!key) {
            fetchTimer_.startAt(peerKeys_.retryAt());
            return;
        }
        fetchTimer_.stop();
        data_.removeInbound(inboundSpi_);
        inboundSpi_ = spiOf(*key);
        data_.installInbound(inboundSpi_, *key);
    }

    // Only TCP connects and closes.
    void connected(SocketId /*socket*/) override {}
    void closed(SocketId /*socket*/) override {}

    KeyReader openKeys(Role role) const {
        const Suite& suite = data_.suite();
        auto keys = context_.keys.open(context_.streamName(role, "data"), role, suite.name, suite.keyBytes);
        if (!keys) {
            parameters_.reject("dataSuite", "the peer uses another suite. Give both ends the same one.");
        }
        return *keys;
    }

    Spi spiOf(const Key& key) const {
        constexpr Spi reserved = 256;  // RFC 4303 section 2.1
        return spis_.base + reserved + static_cast<Spi>(key.position % (spis_.mask + 1 - reserved));
    }

    const ProtocolContext context_;
    const Parameters& parameters_ = context_.parameters;
    Host& host_ = context_.host;
    const Time keyInterval_ = parameters_.duration("keyInterval");
    const std::int64_t copies_ = parameters_.integer("copies");
    const Port port_ = static_cast<Port>(parameters_.integer("heraldPort"));

    SecureChannel& data_ = context_.addDataChannel();
    const rrp::SpiSpace spis_ = rrp::dataSpis.part(static_cast<Spi>(parameters_.integer("tunnelIndex")),
                                                   static_cast<Spi>(parameters_.integer("tunnelCount")));
    KeyReader ownKeys_ = openKeys(Role::master);
    KeyReader peerKeys_ = openKeys(Role::slave);
    Starvation starvation_{context_, data_};

    Timer changeTimer_{host_, [this] { changeKey(); }};
    Timer fetchTimer_{host_, [this] { fetchKey(); }};
    Tally& keysMissed_ = context_.metrics.tally("keysMissed");
    const SignalId keySignal_ = host_.signal("sendingKey");
    SocketId socket_ = 0;
    Spi inboundSpi_ = 0;
};

}  // namespace

std::unique_ptr<Protocol> makeHerald(const ProtocolContext& context) {
    return std::make_unique<Herald>(context);
}

}  // namespace rekeysim::core::herald
