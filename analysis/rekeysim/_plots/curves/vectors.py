"""The curves of a vector at each parameter point: against time, or as a CDF."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._plots.curves.source import Source
from rekeysim._plots.curves.statistics import Sketch, binned, over_runs, weight_up_to, weights
from rekeysim._results.intervals import Floats, Interval
from rekeysim._results.wiring import Period

_USUAL_BINS = 150
_MOST_BINS = 10_000


@dataclass(frozen=True, eq=False)
class Reading:
    """How the runs are read."""

    is_level: bool
    #: The curve that a module's samples go to, by the module's name.
    curve_of: Callable[[str], str]
    #: The part of each run that counts.
    periods: Mapping[Source, Period]
    interval: Interval


def choose_periods(sources: Sequence[Source], start: float | None, end: float | None) -> dict[Source, Period]:
    for name, value in (("start", start), ("end", end)):
        if value is not None and not (isinstance(value, Real) and not math.isnan(value)):
            raise RekeysimError(f"{name} cannot be {value!r}. Give a number of seconds.")
    whole = {source: source.period() for source in sources}
    first, last = span_of(whole)
    start, end = first if start is None else start, last if end is None else end
    if not max(start, first) < min(end, last):
        raise RekeysimError(
            f"there is nothing to show from {start:g} s to {end:g} s. Give a start before the end, within "
            f"the {first:g} to {last:g} s that the runs recorded after their warm-up."
        )
    return {source: (max(a, start), min(b, end)) for source, (a, b) in whole.items()}


def span_of(periods: Mapping[Source, Period]) -> Period:
    return min(start for start, _ in periods.values()), max(end for _, end in periods.values())


def bin_edges(span: Period, width: float | None) -> Floats:
    """The last bin may be shorter. The default width is 1, 2 or 5 times a power of ten."""
    start, end = span
    if width is None:
        power = 10.0 ** math.floor(math.log10((end - start) / _USUAL_BINS))
        width = next(step * power for step in (1, 2, 5, 10) if (end - start) / (step * power) <= _USUAL_BINS)
    if not (isinstance(width, Real) and (end - start) / _MOST_BINS <= width < math.inf):
        raise RekeysimError(
            f"a bin cannot be {width!r} s wide. Give at least {(end - start) / _MOST_BINS:g} s, or a shorter "
            "span with --start and --end."
        )
    count = max(1, math.ceil(round((end - start) / width, 6)))
    # As a file spells them, so that a sample at 0.3 s falls in the bin that starts there.
    return np.array([start, *(float(f"{start + n * width:.14g}") for n in range(1, count)), end])


def against_time(
    sources: Sequence[Source], reading: Reading, edges: Floats, rate: bool
) -> dict[str, pd.DataFrame]:
    """Of one point. In a bin without a sample a run has no mean, but it does have a rate: 0."""
    runs: dict[str, list[Floats]] = defaultdict(list)
    least = 0.0
    for source in sources:
        period = reading.periods[source]
        sums = {reading.curve_of(module): np.zeros((2, len(edges) - 1)) for module in source.vectors}
        for piece in source.pieces(period):
            sums[reading.curve_of(piece.module)] += binned(piece, edges, reading.is_level)
            least = -math.inf if piece.values.min() < 0 and not rate else least
        seconds = np.diff(np.clip(edges, period[0], max(period)))
        for curve, (total, weight) in sums.items():
            above, below = (weight, seconds) if rate else (total, weight)
            runs[curve].append(above / np.where(below > 0, below, np.nan))
    bins = pd.DataFrame({"bin_start": edges[:-1], "bin_end": edges[1:]})
    tables = {
        name: bins.join(over_runs(own, reading.interval, least, math.inf)) for name, own in runs.items()
    }
    for table in tables.values() if rate else ():
        # As for a count in a summary, runs without an event put no upper bound on its mean.
        table.loc[table["ci_high"] == 0, "ci_high"] = math.inf
    return tables


def distributions(sources: Sequence[Source], reading: Reading) -> dict[str, pd.DataFrame]:
    """Of one point. A first pass chooses some values, and a second counts exactly what lies up to each."""
    sketches: dict[str, Sketch] = defaultdict(Sketch)
    for source in sources:
        for piece in source.pieces(reading.periods[source]):
            sketches[reading.curve_of(piece.module)].add(piece.values, weights(piece, reading.is_level))
    grids = {curve: np.r_[-np.inf, sketch.grid()] for curve, sketch in sketches.items()}
    runs: dict[str, list[Floats]] = defaultdict(list)
    for source in sources:
        sums: dict[str, Floats] = {}
        for piece in source.pieces(reading.periods[source]):
            curve = reading.curve_of(piece.module)
            sums[curve] = sums.get(curve, 0) + weight_up_to(piece, grids[curve], reading.is_level)
        for curve, total in sums.items():
            runs[curve].append(total / total[-1])
    return {
        curve: pd.DataFrame({"value": grids[curve]}).join(over_runs(own, reading.interval, 0, 1))
        for curve, own in runs.items()
    }
