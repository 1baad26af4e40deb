"""Positions, ticks and units of the two axes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rekeysim._plots.chart import Chart
from rekeysim._plots.maths import length
from rekeysim._results.variables import Variable, spell

_PREFIXED_UNITS = {
    "bps": {1e9: "Gbit/s", 1e6: "Mbit/s", 1e3: "kbit/s", 1.0: "bit/s"},
    "b": {1e9: "Gbit", 1e6: "Mbit", 1e3: "kbit", 1.0: "bit"},
    "B": {1e9: "GB", 1e6: "MB", 1e3: "kB", 1.0: "B"},
    "s": {1.0: "s", 1e-3: "ms", 1e-6: "µs"},
}


@dataclass(frozen=True)
class XScale:
    #: Where each of the variable's values stands.
    positions: tuple[float, ...]
    #: Labels by position. Empty if the values are too crowded to label each.
    ticks: dict[float, str]
    logarithmic: bool = False
    categorical: bool = False
    #: Whether the labels are too long to stand side by side.
    slanted: bool = False


def x_scale(variable: Variable, room: int, *, categorical: bool) -> XScale:
    """`room` is about how many digits fit along the axis."""
    labels = [spell(value) for value in variable.values]
    numbers = [float(value) for value in variable.values] if variable.is_numeric else []
    if categorical or len(numbers) < 2 or not all(map(math.isfinite, numbers)):
        places = tuple(map(float, range(len(labels))))
        needed = len(labels) * (max(map(length, labels)) + 1)
        # Numbers can be guessed from their neighbours, and names cannot.
        step = math.ceil(needed / room) if numbers and len(labels) > room / 3 else 1
        ticks = dict(zip(places[::step], labels[::step], strict=True))
        return XScale(places, ticks, categorical=True, slanted=step == 1 and needed > room)

    spread = np.array(numbers)
    logarithmic = numbers[0] > 0 and _smallest_gap(np.log(spread)) > 1.5 * _smallest_gap(spread)
    spread = np.log(spread) if logarithmic else spread
    digits = (spread - spread[0]) / np.ptp(spread) * room
    # The two ends are labelled first, so that the range can always be read.
    kept = [0, len(numbers) - 1]
    for index in range(1, len(numbers) - 1):
        if all(abs(digits[index] - digits[k]) >= (len(labels[index]) + len(labels[k])) / 2 + 1 for k in kept):
            kept.append(index)
    ticks = {numbers[i]: labels[i] for i in sorted(kept)} if logarithmic or len(kept) == len(numbers) else {}
    return XScale(tuple(numbers), ticks, logarithmic)


def _smallest_gap(ascending: NDArray[np.float64]) -> float:
    return float(np.diff(ascending).min() / np.ptp(ascending))


def y_scale(chart: Chart) -> tuple[float, str]:
    """What to divide the metric by, and the unit that it then has."""
    means = np.abs(chart.table["mean"].to_numpy())
    return prefixed(means[np.isfinite(means)].max(initial=0), chart.metric.unit)


def prefixed(largest: float, unit: str) -> tuple[float, str]:
    """What to divide values up to `largest` by, and the unit that they then have."""
    units = _PREFIXED_UNITS.get(unit, {})
    return next(((size, name) for size, name in units.items() if largest >= size), (1.0, unit))
