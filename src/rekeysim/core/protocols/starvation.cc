#include "rekeysim/core/protocols/starvation.h"

#include <string>

namespace rekeysim::core {

Time readKeepUntilAge(const Parameters& parameters) {
    const std::string policy = parameters.text("starvationPolicy");
    if (policy != "keep" && policy != "hold") {
        parameters.reject("starvationPolicy", R"(unknown policy. Use "keep" or "hold".)");
    }
    return policy == "keep" ? parameters.duration("maxKeyAge") : Time(0);
}

Starvation::Starvation(const Parameters& parameters, Host& host, Metrics& metrics, SecureChannel& channel)
    : host_(host),
      metrics_(metrics),
      channel_(channel),
      keepUntilAge_(readKeepUntilAge(parameters)),
      expiryTimer_(host_, [this] { channel_.removeOutbound(host_.now()); }) {
    host.atCrash([this] { end(); });
}

bool Starvation::mayKeepKey() const {
    const auto& sa = channel_.outbound();
    return sa && after(sa->installedAt, keepUntilAge_) > host_.now();
}

void Starvation::begin() {
    if (active_) {
        return;
    }
    active_ = true;
    metrics_.senderStarved(host_.now(), true);
    if (const auto& sa = channel_.outbound()) {
        const Time expiry = after(sa->installedAt, keepUntilAge_);
        if (expiry > host_.now()) {
            expiryTimer_.startAt(expiry);
        } else {
            channel_.removeOutbound(host_.now());
        }
    }
}

void Starvation::end() {
    if (active_) {
        active_ = false;
        metrics_.senderStarved(host_.now(), false);
        expiryTimer_.stop();
    }
}

}  // namespace rekeysim::core
