#include "rekeysim/embedded/expression.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace rekeysim::embedded {
namespace {

using X = const std::array<double, 3>&;
using R = RandomStream&;

void require(bool condition, const char* need) {
    if (!condition) {
        throw std::domain_error(need);
    }
}

double exponential(double mean, R random) { return -mean * std::log(1 - random.uniform()); }

// Box and Muller's method.
double normal(X x, R random) {
    constexpr double pi = 3.14159265358979323846;
    const double u = 1 - random.uniform();
    const double v = 1 - random.uniform();
    return x[0] + (x[1] * std::sqrt(-2 * std::log(u)) * std::cos(2 * pi * v));
}

double truncatedNormal(X x, R random) {
    require(x[0] >= -5 * std::fabs(x[1]), "truncnormal() needs a mean less than five deviations below zero.");
    for (;;) {
        const double value = normal(x, random);
        if (value >= 0) {
            return value;
        }
    }
}

double uniform(X x, R random) {
    require(x[0] <= x[1], "uniform(a, b) needs a <= b.");
    return x[0] + (random.uniform() * (x[1] - x[0]));
}

double integerUniform(X x, R random) {
    require(x[0] <= x[1] && x[1] - x[0] < 4294967296.0, "intuniform(a, b) needs a <= b < a + 2^32.");
    return x[0] + random.upTo(static_cast<std::uint32_t>(x[1] - x[0]));
}

double bernoulli(X x, R random) {
    require(x[0] >= 0 && x[0] <= 1, "bernoulli(p) needs p from 0 to 1.");
    return random.uniform() < x[0] ? 1 : 0;
}

double weibull(X x, R random) {
    require(x[0] > 0 && x[1] > 0, "weibull(a, b) needs a > 0 and b > 0.");
    return x[0] * std::pow(exponential(1, random), 1 / x[1]);
}

double triangular(X x, R random) {
    const auto [least, mode, most] = x;
    require(least <= mode && mode <= most && least < most, "triang(a, b, c) needs a <= b <= c and a < c.");
    const double u = random.uniform();
    const double peak = (mode - least) / (most - least);
    return least + ((most - least) * (u < peak ? std::sqrt(peak * u) : 1 - std::sqrt((1 - peak) * (1 - u))));
}

double shiftedPareto(X x, R random) {
    require(x[0] != 0, "pareto_shifted(a, b, c) needs an a other than 0.");
    return (x[1] / std::pow(1 - random.uniform(), 1 / x[0])) - x[2];
}

struct Operator {
    std::string_view token;
    int operands;
    double (*function)(X, R);
};

constexpr Operator operators[] = {
    {"neg", 1, [](X x, R) { return -x[0]; }},
    {"!", 1, [](X x, R) { return x[0] == 0 ? 1.0 : 0.0; }},
    {"fabs", 1, [](X x, R) { return std::fabs(x[0]); }},
    {"floor", 1, [](X x, R) { return std::floor(x[0]); }},
    {"ceil", 1, [](X x, R) { return std::ceil(x[0]); }},
    {"trunc", 1, [](X x, R) { return std::trunc(x[0]); }},
    {"sqrt", 1, [](X x, R) { return std::sqrt(x[0]); }},
    {"exp", 1, [](X x, R) { return std::exp(x[0]); }},
    {"log", 1, [](X x, R) { return std::log(x[0]); }},
    {"log10", 1, [](X x, R) { return std::log10(x[0]); }},
    {"sin", 1, [](X x, R) { return std::sin(x[0]); }},
    {"cos", 1, [](X x, R) { return std::cos(x[0]); }},
    {"+", 2, [](X x, R) { return x[0] + x[1]; }},
    {"-", 2, [](X x, R) { return x[0] - x[1]; }},
    {"*", 2, [](X x, R) { return x[0] * x[1]; }},
    {"/", 2, [](X x, R) { return x[0] / x[1]; }},
    {"%", 2, [](X x, R) { return std::fmod(x[0], x[1]); }},
    {"^", 2, [](X x, R) { return std::pow(x[0], x[1]); }},
    {"<", 2, [](X x, R) { return x[0] < x[1] ? 1.0 : 0.0; }},
    {"<=", 2, [](X x, R) { return x[0] <= x[1] ? 1.0 : 0.0; }},
    {">", 2, [](X x, R) { return x[0] > x[1] ? 1.0 : 0.0; }},
    {">=", 2, [](X x, R) { return x[0] >= x[1] ? 1.0 : 0.0; }},
    {"==", 2, [](X x, R) { return x[0] == x[1] ? 1.0 : 0.0; }},
    {"!=", 2, [](X x, R) { return x[0] != x[1] ? 1.0 : 0.0; }},
    {"min", 2, [](X x, R) { return std::min(x[0], x[1]); }},
    {"max", 2, [](X x, R) { return std::max(x[0], x[1]); }},
    {"exponential", 1, [](X x, R random) { return exponential(x[0], random); }},
    {"bernoulli", 1, bernoulli},
    {"uniform", 2, uniform},
    {"intuniform", 2, integerUniform},
    {"normal", 2, normal},
    {"truncnormal", 2, truncatedNormal},
    {"lognormal", 2, [](X x, R random) { return std::exp(normal(x, random)); }},
    {"weibull", 2, weibull},
    {"triang", 3, triangular},
    {"pareto_shifted", 3, shiftedPareto},
    {"&&", 2, nullptr},
    {"||", 2, nullptr},
    {"?", 3, nullptr},
};

}  // namespace

Expression::Expression(const std::string& text, const Resolver& resolver) {
    std::istringstream tokens(text);
    read(tokens, resolver);
    if (std::string rest; tokens >> rest) {
        throw std::invalid_argument("The expression goes on after its end: " + text);
    }
}

void Expression::read(std::istream& tokens, const Resolver& resolver) {
    std::string token;
    if (!(tokens >> token)) {
        throw std::invalid_argument("An expression lacks an operand");
    }
    const auto* found = std::find_if(std::begin(operators), std::end(operators),
                                     [&](const Operator& candidate) { return candidate.token == token; });
    if (found != std::end(operators)) {
        function_ = found->function;
        skipping_ = function_ == nullptr ? token[0] : '\0';
        for (int i = 0; i < found->operands; ++i) {
            operands_.push_back(Expression());
            operands_.back().read(tokens, resolver);
        }
    } else if (token == "simTime") {
        reference_ = core::toSeconds;
    } else if (token[0] == '@') {
        const auto colon = token.rfind(':');
        reference_ = resolver(token.substr(1, colon - 1), token.substr(colon + 1));
    } else {
        char* end = nullptr;
        constant_ = std::strtod(token.c_str(), &end);
        if (*end != '\0') {
            throw std::invalid_argument("Unknown token in an expression: " + token);
        }
    }
}

double Expression::evaluate(core::Time now, RandomStream& random) const {
    if (operands_.empty()) {
        return reference_ ? reference_(now) : constant_;
    }
    if (skipping_ != 0) {
        const double first = operands_[0].evaluate(now, random);
        if (skipping_ == '?') {
            return operands_[first != 0 ? 1 : 2].evaluate(now, random);
        }
        const bool decides = (first != 0) == (skipping_ == '|');
        return decides ? first : operands_[1].evaluate(now, random);
    }
    Operands values{};
    for (std::size_t i = 0; i < operands_.size(); ++i) {
        values[i] = operands_[i].evaluate(now, random);
    }
    return function_(values, random);
}

}  // namespace rekeysim::embedded
