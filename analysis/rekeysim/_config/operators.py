"""OMNeT++'s operators: folded when all operands are constant, else turned into the engine's code."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import units
from .entries import Fault, Unsupported
from .patterns import matches
from .values import Kind, Span, Value, alike, as_double, as_integer, boolean, integer, require

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_BITWISE: dict[str, Callable[[int, int], int]] = {
    "&": operator.and_,
    "|": operator.or_,
    "#": operator.xor,
    "<<": lambda a, b: a << min(b, 64) if b >= 0 else a >> -b,
    ">>": lambda a, b: a >> b if b >= 0 else a << min(-b, 64),
}


def derive(
    token: str,
    function: Callable[..., float],
    kind: Kind,
    unit: str,
    *operands: Value,
    monotonic: bool = False,
) -> Value:
    """Applies a function. A ``monotonic`` one takes its extremes at the ends of its operands' spans."""
    if not any(operand.code for operand in operands):
        number = function(*(operand.number for operand in operands))
        return (
            integer(int(number), unit)
            if kind == "int"
            else Value(kind, int(number) if kind == "bool" else number, unit)
        )
    span = _corners(function, *operands) if monotonic else None
    return Value(kind, unit=unit, code=" ".join([token, *(each.tokens for each in operands)]), span=span)


def _corners(function: Callable[..., float], *operands: Value) -> Span | None:
    points: list[tuple[float, ...]] = [()]
    for operand in operands:
        points = [(*point, end) for point in points for end in operand.bounds or ()]
    results = [function(*point) for point in points]
    return (min(results), max(results)) if results and not any(map(math.isnan, results)) else None


def constant(value: Value, what: str) -> Value:
    if value.code:
        raise Unsupported(f"{what} of a random or changing value")
    return value


def linear(value: Value) -> Value:
    if require(value, "double").unit in units.LOGARITHMIC:
        raise Fault(f"OMNeT++ does no arithmetic in {value.unit}", "Write the result as one quantity.")
    return value


def _divide(a: float, b: float) -> float:
    if b:
        return a / b
    return math.copysign(math.inf, a) * math.copysign(1, b) if a and not math.isnan(a) else math.nan


def _remainder(a: int, b: int) -> int:
    if not b:
        raise Fault("the divisor of % is zero", "Use another divisor.")
    return abs(a) % abs(b) * (-1 if a < 0 else 1)


def power(a: float, b: float) -> float:
    try:
        return math.pow(a, b)
    except OverflowError:
        return -math.inf if a < 0 and b % 2 else math.inf
    except ValueError:
        return math.nan if a else math.inf


def _whole_power(a: int, b: int) -> int:
    if b < 0:
        raise Fault("an integer has a negative exponent", "Write the base as a double, such as 10.0.")
    # Beyond 64 only the parity of the exponent, or the overflow, matters.
    return int(a ** min(b, 64 + b % 2))


def _arithmetic(name: str, a: Value, b: Value) -> Value:
    a, b = linear(a), linear(b)
    whole = a.kind == b.kind == "int"
    if name in "+-":
        a, b = alike(a, b)
        function = operator.add if name == "+" else operator.sub
        return derive(name, function, a.kind, a.unit, a, b, monotonic=True)
    if name == "*":
        if a.unit and b.unit:
            raise Fault("two quantities with units are multiplied", "Remove one of the units.")
        return derive(
            name, operator.mul, "int" if whole else "double", a.unit or b.unit, a, b, monotonic=True
        )
    if name == "/":
        # Dividing two integers gives a double in OMNeT++ 6.
        unit = "" if b.unit else a.unit
        a, b = as_double(a, a.unit), as_double(b, a.unit if b.unit else "")
        one_sign = b.bounds is not None and (b.bounds[0] > 0 or b.bounds[1] < 0)
        return derive(name, _divide, "double", unit, a, b, monotonic=one_sign)
    if name == "%":
        a, b = alike(require(a, "int"), require(b, "int"))
        return derive(name, _remainder, "int", a.unit, require(a, "int"), b)
    if whole:
        return derive(name, _whole_power, "int", "", as_integer(a, ""), as_integer(b, ""))
    return derive(name, power, "double", "", as_double(a, ""), as_double(b, ""))


def _compare(name: str, a: Value, b: Value) -> Value:
    if a.kind == "string":
        return boolean(_COMPARISONS[name](a.text, require(b, "string").text))
    a, b = (a, require(b, "bool")) if a.kind == "bool" else alike(a, b)
    return derive(name, _COMPARISONS[name], "bool", "", a, b)


def binary(name: str, a: Value, b: Value) -> Value:
    if name in _COMPARISONS:
        return _compare(name, a, b)
    if name in ("&&", "||", "##"):
        function = {"&&": operator.and_, "||": operator.or_, "##": operator.xor}[name]
        return derive(name.replace("##", "!="), function, "bool", "", require(a, "bool"), require(b, "bool"))
    if name in _BITWISE:
        x, y = (int(as_integer(constant(each, name), "").number) for each in (a, b))
        return integer(_BITWISE[name](x, y))
    if name == "=~":
        return boolean(matches(require(b, "string").text, require(a, "string").text))
    if name == "<=>":
        raise Unsupported("the operator <=>")
    if name == "+" and a.kind == "string":
        return Value("string", text=a.text + require(b, "string").text)
    return _arithmetic(name, a, b)


def unary(name: str, a: Value) -> Value:
    if name == "!":
        return derive(name, operator.not_, "bool", "", require(a, "bool"))
    if name == "~":
        return integer(~int(as_integer(constant(a, name), "").number))
    if not require(a, "double").code:
        return replace(a, number=-a.number)
    return derive("neg", operator.neg, a.kind, a.unit, a, monotonic=True)


def choice(condition: Value, a: Value, b: Value) -> Value:
    """``?:`` with a condition that only the engine can decide."""
    if "string" in (a.kind, b.kind):
        raise Unsupported("a string that is random or changes during the run")
    a, b = (a, require(b, "bool")) if a.kind == "bool" else alike(a, b)
    return Value(a.kind, unit=a.unit, code=f"? {condition.code} {a.tokens} {b.tokens}")
