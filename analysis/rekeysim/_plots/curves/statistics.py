"""Turns each run into one curve, and the runs' curves into a mean with its band.

The samples of a run depend on each other, so only the spread between runs says how sure a curve is.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv

from rekeysim._plots.curves.source import Piece
from rekeysim._results import intervals
from rekeysim._results.intervals import CONFIDENCE, Floats, Interval

_QUANTILES = 400
_EVEN_STEPS = 200
_SKETCHED = 4000


def weights(piece: Piece, is_level: bool) -> Floats:
    return piece.ends - piece.starts if is_level else np.ones(piece.values.size)


def binned(piece: Piece, edges: Floats, is_level: bool) -> Floats:
    """Two rows: the weighted sum of the values in each bin, and the sum of their weights."""
    if not is_level:
        bins = np.clip(np.searchsorted(edges, piece.starts, side="right") - 1, 0, len(edges) - 2)
        return np.array([np.bincount(bins, each, len(edges) - 1) for each in (piece.values, None)], float)
    # Cut at the edges too, so that every stretch has one value and lies in one bin.
    cuts = np.unique(np.r_[piece.starts, piece.ends, edges])
    owner = np.searchsorted(piece.starts, cuts[:-1], side="right") - 1
    known = (owner >= 0) & (cuts[:-1] < piece.ends[owner])
    bins, lengths = np.searchsorted(edges, cuts[:-1][known], side="right") - 1, np.diff(cuts)[known]
    areas = lengths * piece.values[owner[known]]
    return np.array([np.bincount(bins, each, len(edges) - 1) for each in (areas, lengths)], float)


def weight_up_to(piece: Piece, grid: Floats, is_level: bool) -> Floats:
    """The weight of the values that are at most each value of a grid, which ends with the greatest."""
    return np.cumsum(np.bincount(np.searchsorted(grid, piece.values), weights(piece, is_level), len(grid)))


class Sketch:
    """A few of the values that it was given, enough to choose where a CDF is worked out."""

    def __init__(self) -> None:
        self.values, self.weights = np.empty(0), np.empty(0)

    def add(self, values: Floats, weights: Floats) -> None:
        self.values, places = np.unique(np.r_[self.values, values], return_inverse=True)
        self.weights = np.bincount(places, np.r_[self.weights, weights]).astype(float)
        if self.values.size > 2 * _SKETCHED:
            kept = self._spread(_SKETCHED)
            self.values = self.values[kept]
            self.weights = np.diff(np.cumsum(self.weights)[kept], prepend=0)

    def grid(self) -> Floats:
        """All values if they are few. The even steps show a long tail, which few quantiles fall in."""
        if self.values.size <= _QUANTILES + _EVEN_STEPS:
            return self.values
        steps = np.linspace(self.values[0], self.values[-1], _EVEN_STEPS)
        return np.union1d(self.values[self._spread(_QUANTILES)], steps)

    def _spread(self, count: int) -> NDArray[np.intp]:
        total = np.cumsum(self.weights)
        places = np.searchsorted(total, np.linspace(0, total[-1], count))
        return np.union1d(places, [0, total.size - 1])


def over_runs(curves: Iterable[Floats], interval: Interval, least: float, most: float) -> pd.DataFrame:
    """At each place, of the runs that have a value there. Every run counts alike."""
    runs = pd.DataFrame(list(curves))
    n = runs.count().to_numpy()
    # Rounding must not move the mean of equal values off that value.
    mean = np.clip(runs.mean().to_numpy(), runs.min().to_numpy(), runs.max().to_numpy())
    half_width = intervals.student_half_width(runs.std().to_numpy(), n)
    low, high = mean - half_width, mean + half_width
    resampled = (n >= intervals.FEWEST_TO_RESAMPLE) & (runs.max() > runs.min()).to_numpy()
    for place in np.flatnonzero(resampled).tolist() if interval == "bootstrap" else ():
        low[place], high[place] = intervals.bootstrap_ends(runs[place].dropna().to_numpy())
    return pd.DataFrame(
        {"n": n, "mean": mean, "ci_low": np.maximum(low, least), "ci_high": np.minimum(high, most)}
    )


def share_of_runs(values: Floats) -> pd.DataFrame:
    """The empirical CDF of one value a run, with Clopper and Pearson's interval. It starts at -inf."""
    values = np.sort(values[~np.isnan(values)])
    steps = np.r_[-np.inf, np.unique(values[np.isfinite(values)])]
    n, below, tail = values.size, np.searchsorted(values, steps, side="right"), (1 - CONFIDENCE) / 2
    low = np.where(below > 0, betaincinv(np.maximum(below, 1), n - below + 1, tail), 0)
    high = np.where(below < n, betaincinv(below + 1, np.maximum(n - below, 1), 1 - tail), 1)
    low, high = (np.where(n > 1, end, np.nan) for end in (low, high))
    return pd.DataFrame(
        {"value": steps, "n": n, "mean": below / (n or np.nan), "ci_low": low, "ci_high": high}
    )
