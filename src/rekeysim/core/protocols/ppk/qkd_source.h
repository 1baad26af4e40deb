#pragma once

#include <memory>

#include "rekeysim/core/protocols/ike/extensions.h"
#include "rekeysim/core/protocols/protocol.h"

namespace rekeysim::core::ppk {

/// PPKs from the key manager. Each end is master of the stream for the exchanges that it starts. A key is
/// consumed when its master takes it, whatever becomes of the exchange.
class QkdSource : public ike::SharedKeySource {
  public:
    explicit QkdSource(const ProtocolContext& context);

    void fetchNew(Answer answer) override;
    void fetch(const Bytes& id, Answer answer) override;

  private:
    Time timeout_;
    bool lowerEnd_;
    std::unique_ptr<KeyStream> own_;
    std::unique_ptr<KeyStream> peers_;
};

}  // namespace rekeysim::core::ppk
