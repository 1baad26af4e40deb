#include "rekeysim/embedded/linux_connection.h"

#include <utility>

namespace rekeysim::embedded {

LinuxConnection::LinuxConnection(Context surroundings, const core::tcp::Settings& settings)
    : TcpConnection(std::move(surroundings)),
      core_(settings, flow().source.address,
            [this](const TcpHeader& header, std::int64_t offset, int length) {
                context().ip.take(tcpSegment(flow(), header, sent_.slice(offset, length)));
            }),
      alarm_(context().scheduler, [this] {
          deadline_ = never;
          core_.wake(now());
          settle();
      }) {}

void LinuxConnection::connect() {
    listenerKnowsSocket_ = true;
    core_.connect(now());
    settle();
}

void LinuxConnection::accept(const TcpHeader& syn) {
    core_.accept(now(), syn);
    settle();
}

void LinuxConnection::receive(Packet&& segment) {
    const bool wasOpen = core_.hasOpened();
    if (const auto offset = core_.receive(now(), segment.tcp, static_cast<int>(segment.payload.size()))) {
        received_.insert(*offset, std::move(segment.payload));
    }
    sent_.forgetBefore(core_.delivered());
    core::Bytes inOrder;
    if (core_.unread() > 0) {
        inOrder = received_.read();
        core_.read(now(), core_.unread());
    }
    settle();
    if (!wasOpen && core_.hasOpened()) {
        listenerKnowsSocket_ = true;
        context().listener.connected(socket());
    }
    if (!inOrder.empty() && !closed_) {
        context().listener.received(socket(), inOrder);
    }
}

void LinuxConnection::send(const core::Bytes& bytes) {
    sent_.append(bytes);
    core_.write(now(), static_cast<std::int64_t>(bytes.size()));
    settle();
}

void LinuxConnection::sendZeros(std::int64_t count) {
    sent_.appendZeros(count);
    core_.write(now(), count);
    settle();
}

void LinuxConnection::abort() {
    core_.abort(now());
    close();
}

void LinuxConnection::close() {
    closed_ = true;
    alarm_.stop();
    context().retire();
}

void LinuxConnection::settle() {
    if (core_.isGone()) {
        close();
        if (listenerKnowsSocket_) {
            context().listener.closed(socket());
        }
    } else if (core_.deadline() != deadline_) {
        deadline_ = core_.deadline();
        alarm_.startAt(deadline_);
    }
}

}  // namespace rekeysim::embedded
