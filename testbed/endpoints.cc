// Both ends of some flows, on connected, non-blocking sockets that it inherits.
//
// endpoints SECONDS [KIND SENDER_FD RECEIVER_FD BYTES INTERVAL_SECONDS OFFSET_SECONDS]...
//
// At the end it writes a Record for each interval of each flow. The kinds are those of traffic.py.

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <memory>
#include <queue>
#include <stdexcept>
#include <utility>
#include <vector>

#include "system.h"

namespace testbed {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// MESSAGE in traffic.py reads this.
struct Record {
    std::uint64_t flow;
    std::uint64_t bytesDelivered;  // by a bulk flow, before this interval
    double sent;
    double delivered = never;
    double answered = never;
};

enum Side : std::uint8_t { Sender, Receiver };

class Flow {
  public:
    Flow(std::array<int, 2> sockets, std::size_t bytes) : sockets(sockets), message(bytes) {}
    virtual ~Flow() = default;

    virtual void tick() = 0;
    virtual void ready(Side side) = 0;

    std::vector<Record> records;

  protected:
    void stamp(Side side, std::size_t index) {
        Record& record = records.at(index);
        (side == Receiver ? record.delivered : record.answered) = toSeconds(Clock::now());
    }

    std::array<int, 2> sockets;
    std::vector<char> message;
};

// A message is one write. The receiver writes a reply for each, as soon as it has read it.
class Requests : public Flow {
  public:
    using Flow::Flow;

    void tick() override { write(Sender, message.size()); }

    void ready(Side side) override {
        write(side, 0);
        while (const std::size_t size = read(side)) {
            const std::size_t first = received.at(side) / message.size();
            received.at(side) += size;
            for (std::size_t index = first; index < received.at(side) / message.size(); ++index)
                arrived(side, index);
        }
    }

  protected:
    virtual void arrived(Side side, std::size_t index) {
        stamp(side, index);
        if (side == Receiver)
            write(Receiver, message.size());
    }

    // What a full send buffer refuses waits for the next call.
    void write(Side side, std::size_t bytes) {
        std::size_t& left = unwritten.at(side);
        left += bytes;
        while (left > 0) {
            const auto size =
                send(sockets.at(side), message.data(), std::min(left, message.size()), MSG_NOSIGNAL);
            if (size < 0 && errno == EAGAIN)
                return;
            left -= checked(size, "send");
        }
    }

    std::array<std::size_t, 2> received{};

  private:
    std::size_t read(Side side) {
        // With MSG_TRUNC, TCP discards the bytes instead of copying them.
        const auto size = recv(sockets.at(side), nullptr, std::numeric_limits<int>::max(), MSG_TRUNC);
        return size < 0 && errno == EAGAIN ? 0 : checked(size, "recv");
    }

    std::array<std::size_t, 2> unwritten{};
};

// The sender keeps its buffer full, and nothing is answered.
class Bulk : public Requests {
  public:
    using Requests::Requests;

    void tick() override {
        records.back().bytesDelivered = received[Receiver];
        if (records.size() == 1)
            write(Sender, std::numeric_limits<std::size_t>::max());
    }

  private:
    void arrived(Side /*side*/, std::size_t /*index*/) override {}
};

// A datagram carries its index. One that the host refuses, as it does while a tunnel has no route, is lost.
class Datagrams : public Flow {
  public:
    Datagrams(std::array<int, 2> sockets, std::size_t bytes, bool echoes)
        : Flow(sockets, std::max(bytes, sizeof(std::size_t))), echoes(echoes) {}

    void tick() override {
        const std::size_t index = records.size() - 1;
        std::memcpy(message.data(), &index, sizeof index);
        send(sockets[Sender], message.data(), message.size(), 0);
    }

    void ready(Side side) override {
        while (recv(sockets.at(side), message.data(), message.size(), 0) > 0) {
            std::size_t index = 0;
            std::memcpy(&index, message.data(), sizeof index);
            stamp(side, index);
            if (echoes && side == Receiver)
                send(sockets[Receiver], message.data(), message.size(), 0);
        }
    }

  private:
    bool echoes;
};

std::unique_ptr<Flow> makeFlow(const std::string& kind, std::array<int, 2> sockets, std::size_t bytes) {
    if (kind == "requests")
        return std::make_unique<Requests>(sockets, bytes);
    if (kind == "bulk")
        return std::make_unique<Bulk>(sockets, bytes);
    if (kind == "datagrams" || kind == "echoes")
        return std::make_unique<Datagrams>(sockets, bytes, kind == "echoes");
    throw std::invalid_argument("unknown kind of flow: " + kind);
}

class Endpoints {
  public:
    Endpoints() { watch(timer, timerTag); }

    void add(const std::string& kind, std::array<int, 2> sockets, std::size_t bytes, double interval,
             double offset) {
        for (const Side side : {Sender, Receiver})
            watch(sockets.at(side), (2 * flows.size()) + side);
        ticks.emplace(start + fromSeconds(offset), flows.size());
        intervals.push_back(fromSeconds(interval));
        flows.push_back(makeFlow(kind, sockets, bytes));
    }

    void run(double seconds) {
        while (ticks.top().first < start + fromSeconds(seconds)) {
            const auto [time, index] = ticks.top();
            ticks.pop();
            ticks.emplace(time + intervals[index], index);
            serveUntil(time);
            flows[index]->records.push_back({index, 0, toSeconds(Clock::now())});
            flows[index]->tick();
        }
        for (const auto& flow : flows)
            for (const Record& record : flow->records)
                output(record);
    }

  private:
    using Tick = std::pair<Clock::time_point, std::size_t>;
    static constexpr std::uint64_t timerTag = std::numeric_limits<std::uint64_t>::max();

    void watch(int fd, std::uint64_t tag) const {
        epoll_event event{EPOLLIN | EPOLLOUT | EPOLLET, {}};
        event.data.u64 = tag;
        checked(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
    }

    void serveUntil(Clock::time_point time) {
        const itimerspec setting{{}, toTimespec(time.time_since_epoch())};
        checked(timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr), "timerfd_settime");
        for (;;) {
            epoll_event event{};
            checked(epoll_wait(poller, &event, 1, -1), "epoll_wait");
            const std::uint64_t tag = event.data.u64;
            if (tag == timerTag)
                return;
            flows[tag / 2]->ready(static_cast<Side>(tag % 2));
        }
    }

    int poller = checked(epoll_create1(0), "epoll_create1");
    int timer = checked(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create");
    Clock::time_point start = Clock::now();
    std::vector<std::unique_ptr<Flow>> flows;
    std::vector<Clock::duration> intervals;
    std::priority_queue<Tick, std::vector<Tick>, std::greater<>> ticks;
};

}  // namespace
}  // namespace testbed

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    constexpr std::size_t wordsPerFlow = 6;
    if (words.size() <= wordsPerFlow || words.size() % wordsPerFlow != 1)
        throw std::invalid_argument("expected SECONDS, then KIND FD FD BYTES INTERVAL OFFSET for each flow");
    testbed::Endpoints endpoints;
    for (std::size_t i = 1; i < words.size(); i += wordsPerFlow)
        endpoints.add(words[i], {std::stoi(words[i + 1]), std::stoi(words[i + 2])}, std::stoul(words[i + 3]),
                      std::stod(words[i + 4]), std::stod(words[i + 5]));
    endpoints.run(std::stod(words[0]));
    return 0;
} catch (const std::exception& error) {
    std::cerr << "endpoints: " << error.what() << '\n';
    return 1;
}
