#include "rekeysim/core/keys/key_source.h"

#include <limits>
#include <stdexcept>

namespace rekeysim::core {
namespace {

class UnlimitedSource : public KeySource {
  public:
    std::int64_t collect(Time /*now*/, std::int64_t wantedBits) override { return wantedBits; }
    Time timeOf(std::int64_t /*bits*/) const override { return Time(0); }
    std::int64_t capacityBits() const override { return std::numeric_limits<std::int64_t>::max(); }
    double rateAt(Time /*now*/) const override { return std::numeric_limits<double>::infinity(); }
};

class ConstantRateSource : public KeySource {
  public:
    explicit ConstantRateSource(const Parameters& parameters)
        : bitsPerSecond_(parameters.number("keyRate")),
          initialBits_(parameters.integer("initialStock")),
          capacityBits_(parameters.integer("capacity")) {
        if (initialBits_ > capacityBits_) {
            parameters.reject("initialStock",
                              "it exceeds the store's capacity. Lower it, or raise capacity.");
        }
    }

    std::int64_t collect(Time now, std::int64_t /*wantedBits*/) override {
        const std::int64_t fresh = totalBy(now) - collectedBits_;
        collectedBits_ += fresh;
        return fresh;
    }

    Time timeOf(std::int64_t bits) const override {
        const std::int64_t total = collectedBits_ + bits;
        Time time = fromSeconds(static_cast<double>(total - initialBits_) / bitsPerSecond_);
        // Rounding may leave the last bit just short; a caller that woke then would wait for ever.
        for (Time step(1); time != never && totalBy(time) < total; step *= 2) {
            time = after(time, step);
        }
        return time;
    }

    std::int64_t capacityBits() const override { return capacityBits_; }
    double rateAt(Time /*now*/) const override { return bitsPerSecond_; }

  private:
    std::int64_t totalBy(Time time) const {
        return initialBits_ + static_cast<std::int64_t>(bitsPerSecond_ * toSeconds(time));
    }

    double bitsPerSecond_;
    std::int64_t initialBits_;
    std::int64_t capacityBits_;
    std::int64_t collectedBits_ = 0;
};

std::unique_ptr<KeySource> sourceNamed(const std::string& name, const Parameters& parameters) {
    if (name == "unlimited") {
        return std::make_unique<UnlimitedSource>();
    }
    if (name == "constantRate") {
        return std::make_unique<ConstantRateSource>(parameters);
    }
    throw std::invalid_argument("The core has no key source \"" + name +
                                "\"; check the NED type's @core property");
}

}  // namespace

std::unique_ptr<KeySource> makeKeySource(const std::string& name, const Parameters& parameters) {
    auto source = sourceNamed(name, parameters);
    source->epsilonPerBit = parameters.number("epsilon") / parameters.number("blockSize");
    return source;
}

}  // namespace rekeysim::core
