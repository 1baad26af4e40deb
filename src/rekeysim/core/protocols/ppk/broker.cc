#include "rekeysim/core/protocols/ppk/broker.h"

#include <algorithm>
#include <utility>

#include "rekeysim/core/io/quantities.h"

namespace rekeysim::core::ppk {
namespace {

constexpr Time utilizationWindow = std::chrono::seconds(1);
constexpr int replyHeaderBytes = ipv4HeaderBytes + 8;

}  // namespace

Broker::Broker(const ServiceContext& context)
    : host_(context.host),
      metrics_(context.metrics),
      countsOwnBytes_(context.ipsec == nullptr),
      port_(static_cast<Port>(context.parameters.integer("localPort"))),
      serviceTime_(context.parameters.sampler("serviceTime")),
      capacity_(static_cast<std::size_t>(context.parameters.integer("queueCapacity"))),
      outages_(periodsIn(context.parameters, "outages")),
      keys_(host_.stored<BrokerKeys>("accounts", randomSecret(host_))),
      serviceTimer_(host_, [this] { finishJob(); }),
      outageTimer_(host_, [this] { fail(); }),
      windowTimer_(host_, [this] { closeWindow(); }),
      requests_(metrics_.tally("brokerRequests")),
      dropped_(metrics_.tally("brokerRequestsDropped")),
      wait_(metrics_.tally("brokerWait", Tally::Kind::mean)),
      utilization_(metrics_.tally("brokerUtilization", Tally::Kind::mean)) {
    if (context.ipsec != nullptr) {
        Selector own;
        own.protocol = IpProtocol::udp;
        own.local = {context.local, ~Address{0}, port_, port_};
        context.ipsec->addPlainControl(own);
    }
}

void Broker::start() {
    host_.serveUdp(port_, *this);
    host_.atCrash([this] { fail(); });
    windowTimer_.startAfter(utilizationWindow);
    awaitOutage();
}

std::string Broker::status() const { return down() ? "down" : std::to_string(jobs_.size()) + " requests"; }

bool Broker::down() const {
    const Time now = host_.now();
    const auto next = std::partition_point(outages_.begin(), outages_.end(),
                                           [now](const Period& outage) { return outage.end <= now; });
    return next != outages_.end() && next->start <= now;
}

void Broker::received(SocketId socket, const Bytes& bytes) {
    const Time now = host_.now();
    requests_.add(now);
    if (down() || jobs_.size() >= capacity_) {
        dropped_.add(now);
        return;
    }
    accrueBusyTime();
    jobs_.push_back({socket, bytes, now});
    if (jobs_.size() == 1) {
        serveNext();
    }
}

void Broker::serveNext() {
    wait_.add(host_.now(), toSeconds(host_.now() - jobs_.front().arrivedAt));
    serviceTimer_.startAfter(fromSeconds(serviceTime_()));
}

void Broker::finishJob() {
    accrueBusyTime();
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    if (std::optional<Bytes> reply = keys_.answer(job.request)) {
        if (countsOwnBytes_) {
            metrics_.controlPacketSent(host_.now(), replyHeaderBytes + static_cast<int>(reply->size()));
        }
        host_.send(job.socket, *reply, nameOf(readMessage(*reply).value().type));
    }
    if (!jobs_.empty()) {
        serveNext();
    }
}

void Broker::awaitOutage() {
    const auto next = std::partition_point(outages_.begin(), outages_.end(), [this](const Period& outage) {
        return outage.start <= host_.now();
    });
    outageTimer_.startAt(next == outages_.end() ? never : next->start);
}

// The accounts are in lasting storage, and the queue is not.
void Broker::fail() {
    accrueBusyTime();
    dropped_.add(host_.now(), static_cast<double>(jobs_.size()));
    jobs_.clear();
    serviceTimer_.stop();
    awaitOutage();
}

void Broker::accrueBusyTime() {
    const Time since = std::exchange(accruedTo_, host_.now());
    busyInWindow_ += jobs_.empty() ? Time(0) : accruedTo_ - since;
}

void Broker::closeWindow() {
    accrueBusyTime();
    const Time busy = std::exchange(busyInWindow_, Time(0));
    utilization_.add(host_.now() - utilizationWindow, toSeconds(busy) / toSeconds(utilizationWindow));
    windowTimer_.startAfter(utilizationWindow);
}

}  // namespace rekeysim::core::ppk
