#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "rekeysim/core/base/rate_profile.h"
#include "rekeysim/core/protocols/ppk/broker_keys.h"
#include "rekeysim/core/protocols/service.h"

namespace rekeysim::core::ppk {

/// The broker of KeyBroker.ned: one server with a queue, in front of `BrokerKeys`.
class Broker : public Service, private SocketListener {
  public:
    explicit Broker(const ServiceContext& context);

    void start() override;
    std::string status() const override;

  private:
    struct Job {
        SocketId socket;
        Bytes request;
        Time arrivedAt;
    };

    void connected(SocketId /*socket*/) override {}
    void received(SocketId socket, const Bytes& bytes) override;
    void closed(SocketId /*socket*/) override {}

    bool down() const;
    void serveNext();
    void finishJob();
    void awaitOutage();
    void fail();
    /// Call it before the queue changes.
    void accrueBusyTime();
    void closeWindow();

    Host& host_;
    Metrics& metrics_;
    /// IPsec counts the control traffic of a node that has it.
    bool countsOwnBytes_;
    Port port_;
    std::function<double()> serviceTime_;
    std::size_t capacity_;
    std::vector<Period> outages_;
    BrokerKeys& keys_;
    /// The first is in service.
    std::deque<Job> jobs_;
    Timer serviceTimer_;
    Timer outageTimer_;
    Timer windowTimer_;
    Time busyInWindow_{0};
    Time accruedTo_{0};
    Tally& requests_;
    Tally& dropped_;
    Tally& wait_;
    Tally& utilization_;
};

}  // namespace rekeysim::core::ppk
