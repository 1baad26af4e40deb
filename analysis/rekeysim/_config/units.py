"""Units of measurement. Conversions go through the base unit, so that they round as OMNeT++'s do."""

import math

from .entries import Fault


def _prefixed(base: str, prefixes: str, scale: float = 1) -> dict[str, float]:
    powers = {"a": -18, "f": -15, "p": -12, "n": -9, "u": -6, "m": -3, "c": -2, "d": -1}
    powers |= {"k": 3, "M": 6, "G": 9, "T": 12}
    return {base: scale} | {prefix + base: float(f"{scale}e{powers[prefix]}") for prefix in prefixes}


def _data(base: str, bits: int) -> dict[str, float]:
    binary = {f"{prefix}i{base}": bits * 1024.0**power for power, prefix in enumerate("KMGT", 1)}
    return _prefixed(base, "kMGT", bits) | binary


_FAMILIES: tuple[dict[str, float], ...] = (
    _prefixed("s", "munpfa") | {"min": 60, "h": 3600, "d": 86400},
    _prefixed("bps", "kMGT"),
    _data("b", 1) | _data("B", 8),
    _prefixed("m", "dcmunk"),
    _prefixed("W", "munpfkMG"),
    _prefixed("Hz", "kMGT"),
    _prefixed("V", "km"),
    _prefixed("A", "mu"),
    _prefixed("Ohm", "mkM"),
    _prefixed("J", "kM") | _prefixed("Wh", "kM", 3600) | {"Ws": 1},
    {"kg": 1, "g": 1e-3, "t": 1e3},
    {"rad": 1, "deg": math.pi / 180},
    {"mps": 1, "kmps": 1e3, "kmph": 1 / 3.6},
    {"As": 1, "C": 1, "mAs": 1e-3, "Ah": 3600, "mAh": 3.6},
    {"K": 1},
    {"x": 1},
)
_LINEAR = {unit: (number, size) for number, family in enumerate(_FAMILIES) for unit, size in family.items()}
# Each logarithmic unit is a factor times log10 of a linear unit.
LOGARITHMIC = {
    "dB": (20, "x"),
    "dBW": (10, "W"),
    "dBm": (10, "mW"),
    "dBmW": (10, "mW"),
    "dBV": (20, "V"),
    "dBmV": (20, "mV"),
    "dBA": (20, "A"),
    "dBmA": (20, "mA"),
}
UNITS = frozenset(_LINEAR) | frozenset(LOGARITHMIC)
LACKS_UNIT = "a number lacks its unit"


def _family(unit: str) -> int | str:
    linear = LOGARITHMIC[unit][1] if unit in LOGARITHMIC else unit
    return _LINEAR[linear][0] if linear in _LINEAR else unit


def check_convertible(source: str, target: str) -> None:
    if source == target or _family(source) == _family(target):
        return
    if not target:
        raise Fault(f"{source} stands where a plain number is needed", "Remove the unit.")
    choices = [unit for unit in (*_LINEAR, *LOGARITHMIC) if _family(unit) == _family(target)] or [target]
    cause = f"{source} cannot be converted to {target}" if source else LACKS_UNIT
    raise Fault(cause, f"Write one of these units after the number: {', '.join(choices)}.")


def size(unit: str) -> float:
    """A linear unit in its base unit. Other units have size 1."""
    return _LINEAR[unit][1] if unit in _LINEAR else 1


def convert(number: float, source: str, target: str) -> float:
    check_convertible(source, target)
    if source == target:
        return number
    if source in LOGARITHMIC:
        factor, linear = LOGARITHMIC[source]
        return convert(10 ** min(number / factor, 308), linear, target)
    if target in LOGARITHMIC:
        factor, linear = LOGARITHMIC[target]
        ratio = convert(number, source, linear)
        if ratio < 0:
            raise Fault(f"a negative quantity has no value in {target}", "Give a positive one.")
        return factor * math.log10(ratio) if ratio else -math.inf
    return number * size(source) / size(target)


def whole_factor(source: str, target: str) -> int | None:
    """How many of the target unit make one of the source unit, if that is a whole number."""
    check_convertible(source, target)
    if source != target and (source in LOGARITHMIC or target in LOGARITHMIC):
        return None
    factor = size(source) / size(target)
    return round(factor) if factor >= 1 and math.isclose(factor, round(factor), rel_tol=1e-12) else None
