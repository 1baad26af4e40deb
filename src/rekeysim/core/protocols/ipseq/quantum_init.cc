#include "rekeysim/core/protocols/ipseq/quantum_init.h"

#include <algorithm>
#include <utility>

namespace rekeysim::core::ipseq {

Bytes quantumOffer(const Bytes& firstId, const Bytes& secondId) {
    return joined({twoBytes(firstId.size()), firstId, secondId});
}

void QuantumInit::offer(const Attempt& attempt, Answer answer) {
    const Fetch fresh = [this](auto then) { keys_.fetchNew(std::move(then)); };
    fetchBoth(attempt, fresh, fresh, std::move(answer));
}

bool QuantumInit::admits(Time now) {
    if (rateLimit_ <= 0) {
        return true;
    }
    const Time fullAt = after(std::max(bucketFullAt_, now), fromSeconds(1 / rateLimit_));
    if (bucketFullAt_ > now && fullAt - now > std::chrono::seconds(1)) {
        return false;
    }
    bucketFullAt_ = fullAt;
    return true;
}

void QuantumInit::accept(const Attempt& attempt, const Bytes& offer, Answer answer) {
    const auto byId = [this](const Bytes& id) -> Fetch {
        return [this, id](auto then) { keys_.fetch(id, std::move(then)); };
    };
    const std::size_t firstBytes = numberAt<std::uint16_t>(offer, 0);
    fetchBoth(attempt, byId(slice(offer, 2, firstBytes)), byId(slice(offer, 2 + firstBytes)),
              std::move(answer));
}

void QuantumInit::fetchBoth(const Attempt& attempt, const Fetch& first, Fetch second, Answer answer) {
    using MaybeKey = std::optional<ike::SharedKey>;
    first([attempt, second = std::move(second), answer = std::move(answer)](const MaybeKey& qkey1) {
        if (!qkey1 || attempt.expired()) {
            answer(std::nullopt);
            return;
        }
        second([answer, qkey1 = *qkey1](const MaybeKey& qkey2) {
            if (!qkey2) {
                answer(std::nullopt);
                return;
            }
            const auto qpsk = [secret = qkey2->secret](Prf function, const Bytes& psk) {
                return prf(function, secret, psk);
            };
            answer(Secrets{quantumOffer(qkey1.id, qkey2->id), qkey1, qpsk});
        });
    });
}

}  // namespace rekeysim::core::ipseq
