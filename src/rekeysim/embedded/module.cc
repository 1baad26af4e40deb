#include "rekeysim/embedded/module.h"

namespace rekeysim::embedded {

void Module::setNumber(const std::string& name, Expression value, bool isVolatile, double least,
                       double most) {
    if (value.isConstant() && core::within(value.evaluate(clock_.now(), random_), least, most)) {
        isVolatile = false;
    }
    auto draw = [this, name, value = std::move(value), least, most](Time now) {
        double number = 0;
        try {
            number = value.evaluate(now, random_);
        } catch (const std::domain_error& error) {
            reject(name.c_str(), error.what());
        }
        if (!core::within(number, least, most)) {
            reject(name.c_str(), core::outOfRange(number, least, most));
        }
        return number;
    };
    if (isVolatile) {
        numbers_[name] = std::move(draw);
    } else {
        numbers_[name] = [number = draw(clock_.now())](Time /*now*/) { return number; };
    }
}

std::string Module::text(const char* name) const {
    const auto found = texts_.find(name);
    if (found == texts_.end()) {
        reject(name, "the NED type has no such string parameter. Declare it.");
    }
    return found->second;
}

std::function<double(Time)> Module::samplerAt(const std::string& name) const {
    const auto found = numbers_.find(name);
    if (found == numbers_.end()) {
        reject(name.c_str(), "the NED type has no such numeric parameter. Declare it.");
    }
    return found->second;
}

std::function<double()> Module::sampler(const char* name) const {
    return [&clock = clock_, draw = samplerAt(name)] { return draw(clock.now()); };
}

void Module::reject(const char* name, const std::string& problem) const {
    throw ParameterError(identity_.path, name, problem);
}

}  // namespace rekeysim::embedded
