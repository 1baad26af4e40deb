"""t tests of many metrics at many points, with a bound on the chance of any false alarm.

Bonferroni's correction reads the t distribution far out in its tail, where skewed and discrete metrics
do not follow it. So the tests are repeated with the labels "old" and "new" shuffled, and a change must also
beat 97.5% of the best results that shuffling gives (Westfall and Young's minP method).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom, stdtr, stdtrit

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

ALPHA = 0.05
POWER = 0.8
MIN_RUNS = 3
#: Relative differences below this are rounding: the engines print and sum in different ways.
TOLERANCE = 1e-9

_SHUFFLES = 1000
# Half of ALPHA leaves room for the error of a finite number of shuffles, and for the truth's own share.
_SHUFFLE_LEVEL = ALPHA / 2
# A metric with two modes, as after a lost SYN, puts three runs a side in opposite modes up to one time in 32.
# No shuffle shows that, so the level is this much stricter there. benchmarks/false_alarms.py checks it.
_THREE_RUN_PENALTY = 20
_TIE = 1e-6
# No smaller t is significant at 5%, whatever the degrees of freedom.
_SMALLEST_T = 1.95


@dataclass(frozen=True, eq=False)
class Samples:
    """One point: a row for each run and a column for each metric. NaN is a missing value."""

    old: Floats
    new: Floats
    old_seeds: Sequence[str]
    new_seeds: Sequence[str]

    @property
    def paired(self) -> bool:
        return self.old_seeds == self.new_seeds

    @property
    def runs(self) -> int:
        return min(len(self.old), len(self.new))

    def counts(self) -> tuple[Floats, Floats]:
        """How many values of each metric the test can use, on each side."""
        old, new = (self.new - self.old,) * 2 if self.paired else (self.old, self.new)
        return (~np.isnan(old)).sum(axis=0), (~np.isnan(new)).sum(axis=0)

    def scarce(self) -> Flags:
        """Whether the true labelling is over 5% of all that there are, mirror images aside."""
        old, new = self.counts()
        labellings = 2.0 ** np.minimum(old, 64) if self.paired else binom(old + new, old)
        return np.asarray(labellings / np.where(old == new, 2, 1) < 1 / ALPHA)

    def differs(self) -> Flags:
        if self.paired:
            return np.asarray(~_close(self.old, self.new).all(axis=0))
        both = np.vstack([self.old, self.new])
        return ~_close(np.fmin.reduce(both), np.fmax.reduce(both))


@dataclass(frozen=True, eq=False)
class Effects:
    """Each array has a row for each point and a column for each metric. NaN stands for "not tested"."""

    old: Floats
    new: Floats
    #: Half the width of intervals that all hold together with 95% confidence.
    margin: Floats
    #: The true effect that would be found four times in five.
    detectable: Floats
    changed: Flags


def estimate_effects(points: Sequence[Samples]) -> Effects:
    steps = np.fmin.reduce([_smallest_step(side) for point in points for side in (point.old, point.new)])
    shuffler = _Shuffler()
    best = np.ones(_SHUFFLES)
    observed = []
    for point in points:
        with np.errstate(divide="ignore", invalid="ignore"):
            means, effect, error, freedom = (_paired if point.paired else _welch)(
                point, _variance_floor(point, steps), shuffler.labels(point)
            )
            p = _p_values(effect / error, freedom)
        observed.append((*means, error[0], freedom[0], p[0]))
        # With few runs, many shuffles repeat the truth, which could not beat itself.
        repeats_truth = np.abs(p[1:] - p[0]) <= _TIE * p[0]
        best = np.minimum(best, np.where(repeats_truth, 1, p[1:]).min(axis=1))

    old, new, error, freedom, p = (np.array(column) for column in zip(*observed, strict=True))
    differs = np.array([point.differs() for point in points])
    tests = int((differs & ~np.isnan(error)).sum())
    level = min(
        ALPHA / max(tests, 1), np.quantile(best, _SHUFFLE_LEVEL, method="lower") * (1 - _TIE)
    ) / np.where([np.maximum(*point.counts()) == MIN_RUNS for point in points], _THREE_RUN_PENALTY, 1)
    critical = -stdtrit(freedom, level / 2)
    return Effects(
        old=old,
        new=np.where(differs, new, old),
        margin=np.where(differs | np.isnan(error), critical * error, 0),
        detectable=np.where(differs | np.isnan(error), (critical + stdtrit(freedom, POWER)) * error, 0),
        changed=differs & (p < level),
    )


class _Shuffler:
    """Relabels a seed alike at every point, since runs that share a seed are not independent."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._lots: dict[tuple[str, str], Floats] = {}

    def labels(self, point: Samples) -> Flags:
        """The truth, then a row for each shuffle: which pairs keep their sides, or which runs are old."""
        lots = [self._lot("old", seed) for seed in point.old_seeds]
        if point.paired:
            return np.vstack([np.ones(len(lots), dtype=bool), np.transpose(lots) < 0.5])
        lots += [self._lot("new", seed) for seed in point.new_seeds]
        ranks = np.transpose(lots).argsort(axis=1).argsort(axis=1)
        return np.vstack([np.arange(len(lots)), ranks]) < len(point.old)

    def _lot(self, side: str, seed: str) -> Floats:
        if (side, seed) not in self._lots:
            self._lots[side, seed] = self._random.random(_SHUFFLES)
        return self._lots[side, seed]


# The two sides' means; then, for each labelling, the effect, its standard error and degrees of freedom.
_Tests = tuple[tuple[Floats, Floats], Floats, Floats, Floats]


def _paired(point: Samples, floor: Floats, labels: Flags) -> _Tests:
    differences = point.new - point.old
    present = ~np.isnan(differences)
    differences[~present | _close(point.old, point.new)] = 0
    n = present.sum(axis=0)
    effect = np.where(labels, 1.0, -1.0) @ differences / n
    variance = ((differences**2).sum(axis=0) - n * effect**2) / (n - 1)
    error = np.sqrt(np.maximum(variance, 2 * floor) / np.where(n >= MIN_RUNS, n, np.nan))
    # Where no pair is complete, each side still shows its own mean.
    old, new = (_mean(np.where(present | (n == 0), side, np.nan)) for side in (point.old, point.new))
    return (old, new), effect, error, np.broadcast_to(n - 1.0, effect.shape)


def _welch(point: Samples, floor: Floats, labels: Flags) -> _Tests:
    both = np.vstack([point.old, point.new])
    present = (~np.isnan(both)).astype(float)
    centred = np.nan_to_num(both - _mean(both))
    means, squared_errors, weights = [], [], []
    for side in (labels.astype(float), (~labels).astype(float)):
        n = side @ present
        n[n < MIN_RUNS] = np.nan
        means.append(side @ centred / n)
        variance = (side @ centred**2 - n * means[-1] ** 2) / (n - 1)
        squared_errors.append(np.maximum(variance, floor) / n)
        weights.append(squared_errors[-1] ** 2 / (n - 1))
    total = squared_errors[0] + squared_errors[1]
    freedom = total**2 / (weights[0] + weights[1])
    return (_mean(point.old), _mean(point.new)), means[1] - means[0], np.sqrt(total), freedom


def _p_values(t: Floats, freedom: Floats) -> Floats:
    p = np.ones_like(t)
    large = np.abs(t) > _SMALLEST_T
    p[large] = 2 * stdtr(freedom[large], -np.abs(t[large]))
    return p


def _variance_floor(point: Samples, steps: Floats) -> Floats:
    """A count that is 0 in a few runs and 1 in a few others may be a coin, although neither side varies."""
    size = np.fmax.reduce(np.abs(np.vstack([point.old, point.new])))
    return np.asarray(np.fmax(steps / 2, TOLERANCE * size) ** 2)


def _smallest_step(runs: Floats) -> Floats:
    """The least by which each metric differs between two runs. NaN if it never does."""
    ordered = np.sort(runs, axis=0)
    gaps = np.where(_close(ordered[1:], ordered[:-1]), np.nan, np.diff(ordered, axis=0))
    return np.asarray(np.fmin.reduce(gaps, initial=np.nan))


def _mean(runs: Floats) -> Floats:
    return np.asarray(np.nansum(runs, axis=0) / (~np.isnan(runs)).sum(axis=0))


def _close(one: Floats, other: Floats) -> Flags:
    return np.isclose(one, other, rtol=TOLERANCE, atol=0, equal_nan=True)
