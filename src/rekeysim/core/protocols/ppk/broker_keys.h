#pragma once

#include <map>
#include <optional>
#include <utility>

#include "rekeysim/core/protocols/ppk/message.h"

namespace rekeysim::core::ppk {

/// All that the broker knows, and its answer to each request. It has no notion of time.
class BrokerKeys {
  public:
    /// `root` is the key in the broker's hardware security module.
    explicit BrokerKeys(Bytes root) : root_(std::move(root)) {}

    /// Gives nothing for a request that is malformed, stale or not authentic, and is not changed by it.
    std::optional<Bytes> answer(const Bytes& request);

  private:
    struct Account {
        Ratchet ratchet;
        /// Both are empty until the first authentication.
        Bytes sessionKey;
        Bytes lastAuthentication;
    };

    std::optional<Bytes> enrol(const Message& request);
    static std::optional<Bytes> authenticate(Account& account, const Message& request, const Bytes& bytes);
    Bytes intermediateKey(const Message& request) const;

    Bytes root_;
    std::map<Identity, Account> accounts_;
};

}  // namespace rekeysim::core::ppk
