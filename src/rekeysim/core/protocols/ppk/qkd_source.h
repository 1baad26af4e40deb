#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "rekeysim/core/protocols/ike/shared_keys.h"
#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::ppk {

/// PPKs from the key supply. Each end is master of the stream for the exchanges that it starts. A key is
/// consumed when its master takes it, whatever becomes of the exchange.
class QkdSource : public ike::SharedKeySource {
  public:
    explicit QkdSource(const ProtocolContext& context);

    bool givesQkdKeys() const override { return true; }
    void fetchNew(Answer answer) override;
    void fetch(const Bytes& id, Answer answer) override;

  private:
    struct Request {
        Time deadline;
        Answer answer;
    };

    void serveOwn();
    void servePeers();

    Host& host_;
    Time timeout_;
    bool lowerEnd_;
    KeyReader own_;
    KeyReader peers_;
    /// Never read. Its position tells which identifiers the stores have issued, as a real store knows.
    KeyReader issued_;
    std::deque<Request> ownRequests_;
    /// By position, as a stream only moves forward.
    std::multimap<std::uint64_t, Request> peersRequests_;
    Timer ownTimer_;
    Timer peersTimer_;
};

}  // namespace rekeysim::core::ppk
