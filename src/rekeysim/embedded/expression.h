#pragma once

#include <array>
#include <functional>
#include <istream>
#include <string>
#include <vector>

#include "rekeysim/core/base/time.h"
#include "rekeysim/embedded/random_stream.h"

namespace rekeysim::embedded {

/// A parameter's value as a plan gives it, in prefix order with single spaces between the tokens:
/// `min(uniform(0, 1), 0.05)` is `min uniform 0 1 0.05`. A token is a number, `simTime`, another parameter as
/// `@PATH:NAME`, or an operator or function of expression.cc. Python has folded the constants and converted
/// the units. False is 0 and true is 1.
class Expression {
  public:
    using Reference = std::function<double(core::Time)>;
    /// Finds the parameter behind a token `@PATH:NAME`.
    using Resolver = std::function<Reference(const std::string& path, const std::string& name)>;

    /// Throws `std::invalid_argument` for what is no expression.
    Expression(const std::string& text, const Resolver& resolver);

    bool isConstant() const { return operands_.empty() && !reference_; }

    /// Throws `std::domain_error` if a distribution gets arguments that it cannot take.
    double evaluate(core::Time now, RandomStream& random) const;

  private:
    using Operands = std::array<double, 3>;
    using Function = double (*)(const Operands&, RandomStream&);

    Expression() = default;
    void read(std::istream& tokens, const Resolver& resolver);

    double constant_ = 0;
    Reference reference_;
    Function function_ = nullptr;
    /// `?`, `&` or `|` for an operator that skips an operand, which then neither draws nor fails.
    char skipping_ = 0;
    std::vector<Expression> operands_;
};

}  // namespace rekeysim::embedded
