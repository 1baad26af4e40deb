"""The functions and distributions that expressions may call."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from . import units
from .entries import Fault, Unsupported, suggestion
from .operators import constant, derive, power
from .values import Kind, Span, Value, alike, as_double, require

_REALS = (-math.inf, math.inf)
_POSITIVE = (0, math.inf)


@dataclass(frozen=True)
class _Distribution:
    """``signature`` has a letter for each argument: q for a quantity, i for a whole one, n for a number.
    ``support`` takes the arguments if they are constant, and ``allows`` tests them."""

    signature: str
    kind: Kind
    support: Callable[..., Span | None]
    allows: Callable[..., bool] = lambda *_: True
    rule: str = ""


_DISTRIBUTIONS = {
    "uniform": _Distribution("qq", "double", lambda a, b: (a, b), lambda a, b: a <= b, "a <= b"),
    "intuniform": _Distribution("ii", "int", lambda a, b: (a, b), lambda a, b: a <= b, "a <= b"),
    "exponential": _Distribution(
        "q", "double", lambda mean: (-math.inf if mean < 0 else 0, math.inf if mean > 0 else 0)
    ),
    "normal": _Distribution("qq", "double", lambda mean, deviation: _REALS if deviation else (mean, mean)),
    # A draw is repeated until it is not negative, which would take for ever far out in the tail.
    "truncnormal": _Distribution(
        "qq",
        "double",
        lambda mean, deviation: _POSITIVE if deviation else (mean, mean),
        lambda mean, deviation: mean >= -5 * abs(deviation),
        "a mean that is at most 5 deviations below zero",
    ),
    "lognormal": _Distribution("nn", "double", lambda *_: _POSITIVE),
    "weibull": _Distribution(
        "qq", "double", lambda *_: _POSITIVE, lambda a, b: min(a, b) > 0, "a > 0, b > 0"
    ),
    "bernoulli": _Distribution("n", "int", lambda p: (int(p >= 1), int(p > 0))),
    "triang": _Distribution(
        "qqq", "double", lambda a, _, c: (a, c), lambda a, b, c: a <= b <= c and a < c, "a <= b <= c, a < c"
    ),
    "pareto_shifted": _Distribution("nqq", "double", lambda *_: None, lambda a, *_: a != 0, "a != 0"),
}


def _total(function: Callable[..., float]) -> Callable[..., float]:
    """The function with C's results, infinity or NaN, where Python would raise."""

    def apply(*numbers: float) -> float:
        try:
            return float(function(*numbers))
        except OverflowError:
            return math.copysign(math.inf, numbers[0])
        except ValueError:
            return -math.inf if function in (math.log, math.log10) and not numbers[0] else math.nan

    return apply


_INCREASING = ("floor", "ceil", "sqrt", "exp", "log", "log10")
_ENGINE_MATH = (*_INCREASING, "sin", "cos")
_MATH_ARITY = dict.fromkeys((*_ENGINE_MATH, "tan", "asin", "acos", "atan"), 1) | {"atan2": 2, "hypot": 2}
_OTHER_ARITY = {"min": 2, "max": 2, "fmod": 2, "pow": 2, "fabs": 1, "int": 1, "double": 1, "dropUnit": 1}
_ARITY = (
    dict.fromkeys(units.UNITS, 1)
    | _MATH_ARITY
    | _OTHER_ARITY
    | {name: len(distribution.signature) for name, distribution in _DISTRIBUTIONS.items()}
    | {"simTime": 0, "string": 1}
)


def check_call(name: str, count: int) -> None:
    if name not in _ARITY:
        raise Unsupported(f"the function {name}()", suggestion(name, set(_ARITY) - units.UNITS))
    if name in _DISTRIBUTIONS and count == _ARITY[name] + 1:
        raise Unsupported(f"an RNG index as the last argument of {name}()", "Choose the stream with rng-0.")
    if count != _ARITY[name]:
        raise Fault(f"{name}() has {count} arguments", f"Give it {_ARITY[name]}.")


def call(name: str, arguments: Sequence[Value]) -> Value:
    if name == "simTime":
        return Value("double", unit="s", code="simTime")
    if name in _DISTRIBUTIONS:
        return _draw(name, arguments)
    if name in ("min", "max"):
        return _extreme(name, *arguments)
    if name == "pow":
        return derive("^", power, "double", "", *(as_double(each, "") for each in arguments))
    if name == "fmod":
        a, b = alike(*(constant(each, "fmod()") for each in arguments))
        return derive(name, _total(math.fmod), "double", a.unit, a, b)
    if name in _MATH_ARITY:
        plain = [as_double(a if name in _ENGINE_MATH else constant(a, f"{name}()"), "") for a in arguments]
        return derive(name, _total(getattr(math, name)), "double", "", *plain, monotonic=name in _INCREASING)
    return _convert(name, arguments[0])


def _convert(name: str, a: Value) -> Value:
    if name == "string":
        return a if a.kind == "string" else Value("string", text=str(constant(a, "string()")))
    if a.kind == "string" and name in ("int", "double"):
        raise Unsupported(f"{name}() of a string")
    if name == "int" and a.kind == "double":
        if not a.code and not math.isfinite(a.number):
            raise Fault(f"int() cannot round {a.number}", "Give it a finite number.")
        # OMNeT++ rounds down here, not towards zero.
        return derive("floor", _total(math.floor), "int", a.unit, a, monotonic=True)
    if name == "int":
        return replace(a, kind="int")
    if name == "double":
        return replace(a, kind="double", number=float(a.number))
    require(a, "double")
    if name == "fabs":
        one_sign = a.bounds is not None and (a.bounds[0] >= 0 or a.bounds[1] <= 0)
        return derive(name, math.fabs, "double", a.unit, a, monotonic=one_sign)
    if name == "dropUnit":
        return replace(a, unit="")
    return as_double(a, name) if a.unit else replace(a, unit=name)


def _extreme(name: str, first: Value, second: Value) -> Value:
    a, b = alike(first, second)
    if a.code or b.code:
        return derive(name, min if name == "min" else max, a.kind, a.unit, a, b, monotonic=True)
    # The winner keeps its own kind and unit.
    return first if (a.number < b.number) == (name == "min") else second


def _draw(name: str, arguments: Sequence[Value]) -> Value:
    distribution = _DISTRIBUTIONS[name]
    typed = list(zip(distribution.signature, arguments, strict=True))
    unit = next((a.unit for letter, a in typed if letter != "n" and a.unit), "")
    if distribution.kind == "int" and any(require(a, "int").unit != unit for x, a in typed if x == "i"):
        raise Fault(f"the arguments of {name}() have different units", "Write both in one unit.")
    operands = [a if letter == "i" else as_double(a, unit if letter == "q" else "") for letter, a in typed]
    span = None
    if not any(operand.code for operand in operands):
        numbers = [operand.number for operand in operands]
        if not all(map(math.isfinite, numbers)) or not distribution.allows(*numbers):
            rule = distribution.rule or "finite numbers"
            raise Fault(f"the arguments of {name}() are out of range", f"It needs {rule}.")
        span = distribution.support(*numbers)
    code = " ".join([name, *(operand.tokens for operand in operands)])
    return Value(distribution.kind, unit=unit, code=code, span=span)
