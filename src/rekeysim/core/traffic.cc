#include "rekeysim/core/traffic.h"

#include <cmath>
#include <string>
#include <utility>

namespace rekeysim::core {

TrafficPattern::TrafficPattern(const Parameters& parameters, std::function<double()> random)
    : parameters_(parameters),
      random_(std::move(random)),
      onSeconds_(parameters.sampler("onDuration")),
      offSeconds_(parameters.sampler("offDuration")),
      payloadBytes_(static_cast<int>(parameters.integer("messageLength"))),
      gapSeconds_(8.0 * payloadBytes_ / parameters.number("dataRate")),
      gap_(fromSeconds(gapSeconds_)),
      start_(parameters.duration("startTime")),
      stop_(parameters.number("stopTime") < 0 ? never : parameters.duration("stopTime")) {
    const std::string pattern = parameters.text("pattern");
    if (pattern == "poisson") {
        kind_ = Kind::poisson;
    } else if (pattern == "onOff") {
        kind_ = Kind::onOff;
    } else if (pattern != "constant") {
        parameters.reject("pattern", R"(unknown pattern. Use "constant", "poisson" or "onOff".)");
    }
}

Time TrafficPattern::first() {
    if (gap_ == never) {
        return never;
    }
    if (kind_ == Kind::poisson) {
        return next(start_);
    }
    if (kind_ == Kind::onOff) {
        onUntil_ = after(start_, fromSeconds(onSeconds_()));
        return beforeStop(skipOffPeriods(start_));
    }
    return beforeStop(start_);
}

Time TrafficPattern::next(Time previous) {
    return kind_ == Kind::constant ? beforeStop(after(previous, gap_)) : nextAtRandom(previous);
}

[[gnu::noinline]] Time TrafficPattern::nextAtRandom(Time previous) {
    if (kind_ == Kind::poisson) {
        return beforeStop(after(previous, fromSeconds(-gapSeconds_ * std::log(1 - random_()))));
    }
    return beforeStop(skipOffPeriods(after(previous, gap_)));
}

// The gap between datagrams elapses only while on. Starting each on period with a datagram instead
// would raise the mean rate above dataRate * on / (on + off).
Time TrafficPattern::skipOffPeriods(Time time) {
    constexpr int maxEmptyPeriods = 1000000;
    for (int periods = 0; time >= onUntil_ && time < stop_; ++periods) {
        if (periods == maxEmptyPeriods) {
            parameters_.reject("onDuration",
                               "a million on periods passed without a datagram. Make them longer.");
        }
        const Time off = fromSeconds(offSeconds_());
        time = after(time, off);
        onUntil_ = after(after(onUntil_, off), fromSeconds(onSeconds_()));
    }
    return time;
}

}  // namespace rekeysim::core
