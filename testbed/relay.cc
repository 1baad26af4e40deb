// The link between two TUN devices: a fixed delay, independent loss, no rate limit and no reordering.
//
// relay TUN_FD TUN_FD DELAY_SECONDS LOSS log|quiet
//
// It runs until its standard input is closed. With `log`, it writes a Record for each packet that
// a host sends, whether it is then lost or not.

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <iostream>
#include <random>
#include <stdexcept>
#include <vector>

#include "system.h"

namespace testbed {
namespace {

// PACKET in network.py reads this.
struct Record {
    double time;
    std::array<std::uint8_t, 64> head;
};

struct Packet {
    Clock::time_point due;
    int to;
    std::vector<std::uint8_t> bytes;
};

class Relay {
  public:
    Relay(double delaySeconds, double loss, bool logs)
        : delay(fromSeconds(delaySeconds)), lost(loss), logs(logs) {}

    void run(int a, int b) {
        std::array<pollfd, 3> fds{{{a, POLLIN, 0}, {b, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
        while (fds[2].revents == 0) {
            timespec wait{};
            if (!inFlight.empty())
                wait = toTimespec(std::max(inFlight.front().due - Clock::now(), Clock::duration::zero()));
            checked(ppoll(fds.data(), fds.size(), inFlight.empty() ? nullptr : &wait, nullptr), "ppoll");
            if (fds[0].revents != 0)
                take(a, b);
            if (fds[1].revents != 0)
                take(b, a);
            deliver();
        }
    }

  private:
    void take(int from, int to) {
        const auto size = checked(read(from, buffer.data(), buffer.size()), "read");
        const auto now = Clock::now();
        if (logs) {
            Record record{toSeconds(now), {}};
            std::copy_n(buffer.begin(), std::min<std::size_t>(size, record.head.size()), record.head.begin());
            output(record);
        }
        if (!lost(random))
            inFlight.push_back({now + delay, to, {buffer.begin(), buffer.begin() + size}});
    }

    // One packet a turn, so that an answer is taken, and timed, before the next packet is delivered.
    void deliver() {
        if (inFlight.empty() || inFlight.front().due > Clock::now())
            return;
        const Packet& packet = inFlight.front();
        checked(write(packet.to, packet.bytes.data(), packet.bytes.size()), "write");
        inFlight.pop_front();
    }

    Clock::duration delay;
    std::bernoulli_distribution lost;
    bool logs;
    std::mt19937_64 random{std::random_device{}()};
    std::deque<Packet> inFlight;
    std::array<std::uint8_t, 2048> buffer{};
};

}  // namespace
}  // namespace testbed

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() != 5)
        throw std::invalid_argument("expected TUN_FD TUN_FD DELAY_SECONDS LOSS log|quiet");
    testbed::Relay(std::stod(arguments[2]), std::stod(arguments[3]), arguments[4] == "log")
        .run(std::stoi(arguments[0]), std::stoi(arguments[1]));
    return 0;
} catch (const std::exception& error) {
    std::cerr << "relay: " << error.what() << '\n';
    return 1;
}
