"""The value of an expression: a constant, or code that the engine evaluates while it runs."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from . import units
from .entries import Fault, Unsupported

Kind = Literal["bool", "int", "double", "string"]
Span = tuple[float, float]

_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "'": "'"}
_NAMES = {"bool": "true or false", "int": "an integer", "double": "a number", "string": "a string"}


@dataclass(frozen=True)
class Value:
    """A constant has a ``number`` or a ``text``. Any other value has ``code``, in a plan's prefix
    notation, and a ``span`` if its least and greatest outcomes are known for certain."""

    kind: Kind
    number: float = 0
    unit: str = ""
    text: str = ""
    code: str = ""
    span: Span | None = None

    @property
    def tokens(self) -> str:
        return self.code or repr(self.number)

    @property
    def bounds(self) -> Span | None:
        return self.span if self.code else (self.number, self.number)

    def __str__(self) -> str:
        """A constant as OMNeT++ records it."""
        if self.kind == "string":
            return quote(self.text)
        if self.kind == "bool":
            return "true" if self.number else "false"
        digits = str(self.number) if self.kind == "int" else f"{self.number:g}"
        return digits + ("" if math.isfinite(self.number) else " ") + self.unit


def boolean(truth: bool) -> Value:
    return Value("bool", int(truth))


def integer(number: int, unit: str = "") -> Value:
    if not -(2**63) <= number < 2**63:
        raise Fault("an integer does not fit in 64 bits", "Use a smaller one, or a double such as 1e20.")
    return Value("int", number, unit)


def require(value: Value, kind: Kind) -> Value:
    """The value, if it has this kind. An int passes for a double, but not the other way round."""
    if value.kind == kind or (value.kind, kind) == ("int", "double"):
        return value
    if (value.kind, kind) == ("double", "int"):
        raise Fault(
            "a double stands where an integer is needed",
            "Write digits alone, with no point, exponent or division, or round down with int(...).",
        )
    mend = f"Write {_NAMES[kind]}."
    if "string" in (kind, value.kind):
        mend = "Put it in double quotes." if kind == "string" else f"Write {_NAMES[kind]} without quotes."
    raise Fault(f"{_NAMES[value.kind]} stands where {_NAMES[kind]} is needed", mend)


def as_double(value: Value, unit: str) -> Value:
    require(value, "double")
    if not value.code:
        if value.kind == "int" and float(value.number) != value.number:
            raise Fault(f"a double cannot hold {value.number} exactly", "Round it with double(...).")
        return Value("double", units.convert(float(value.number), value.unit, unit), unit)
    units.check_convertible(value.unit, unit)
    if value.unit == unit:
        return replace(value, kind="double")
    if value.unit in units.LOGARITHMIC or unit in units.LOGARITHMIC:
        raise Unsupported(f"a conversion of a changing value from {value.unit} to {unit}")
    code = value.code
    for operator, size in (("*", units.size(value.unit)), ("/", units.size(unit))):
        code = code if size == 1 else f"{operator} {code} {size!r}"
    span = value.span and (
        units.convert(value.span[0], value.unit, unit),
        units.convert(value.span[1], value.unit, unit),
    )
    return Value("double", unit=unit, code=code, span=span)


def as_integer(value: Value, unit: str) -> Value:
    factor = units.whole_factor(require(value, "int").unit, unit)
    if factor is None:
        raise Fault(f"an integer cannot be converted from {value.unit} to {unit}", f"Write it in {unit}.")
    if not value.code:
        return integer(int(value.number) * factor, unit)
    span = value.span and (value.span[0] * factor, value.span[1] * factor)
    return Value("int", unit=unit, code=value.code if factor == 1 else f"* {value.code} {factor}", span=span)


def cast(value: Value, kind: Kind, unit: str = "") -> Value:
    """The value as a parameter of this type and unit holds it."""
    if kind == "double":
        return as_double(value, unit)
    return as_integer(value, unit) if kind == "int" else require(value, kind)


def alike(first: Value, second: Value) -> tuple[Value, Value]:
    """Two numbers in one kind and unit: the smaller unit for integers, else the first one's."""
    require(first, "double")
    require(second, "double")
    if not first.unit:
        units.check_convertible("", second.unit)
    if first.kind == second.kind == "int":
        for unit in (first.unit, second.unit):
            if units.whole_factor(second.unit, unit) and units.whole_factor(first.unit, unit):
                return as_integer(first, unit), as_integer(second, unit)
    return as_double(first, first.unit), as_double(second, first.unit)


def quote(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        letter = next((key for key, char in _ESCAPES.items() if char == match[0]), None)
        return "\\" + (letter or f"x{ord(match[0]):02X}")

    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', escape, text) + '"'


def unquote(text: str) -> str:
    """The content of a string literal. Any other text comes back as it is."""

    def unescape(match: re.Match[str]) -> str:
        if len(match[1]) > 1:
            return chr(int(match[1][1:], 16))
        if match[1] not in _ESCAPES:
            raise Fault(f"{match[0]} is not an escape sequence", "Write a backslash as \\\\.")
        return _ESCAPES[match[1]]

    if not re.fullmatch(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", text, re.S):
        return text
    return re.sub(r"\\(x[0-9a-fA-F]{1,2}|.)", unescape, text[1:-1], flags=re.S)


def without_quotes(text: str) -> str:
    """The content of a well-formed string in double quotes. Any other text comes back as it is."""
    try:
        return unquote(text) if text.startswith('"') else text
    except Fault:
        return text
