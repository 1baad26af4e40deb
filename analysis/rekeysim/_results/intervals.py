"""Confidence intervals for the mean of independent runs. benchmarks/intervals.py measures how they cover."""

import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from rekeysim._results.kinds import Kind

Floats = NDArray[np.float64]
Interval = Literal["t", "bootstrap"]

CONFIDENCE = 0.95
METHODS: dict[Interval, str] = {"t": "Student's t", "bootstrap": "bootstrap-t"}

RESAMPLES = 1999
#: Fewer runs have too few different resamples.
FEWEST_TO_RESAMPLE = 10
# Cochran's rule: the mean is near enough to normal from this many runs for each unit of squared skewness.
_RUNS_PER_SQUARED_SKEWNESS = 25
# By chance, a small sample of normal values looks skewed too. This many standard errors are no chance.
_STANDARD_ERRORS = 3


def student_half_width(deviation: ArrayLike, n: ArrayLike) -> Floats:
    """NaN for fewer than two runs."""
    size = np.where(np.greater(n, 1), n, np.nan)
    return np.asarray(stdtrit(size - 1, (1 + CONFIDENCE) / 2) * np.asarray(deviation) / np.sqrt(size))


def bootstrap_ends(values: Floats) -> tuple[float, float]:
    """Student's interval, with the quantile of |t| taken from resamples of the runs, which must vary."""
    mean, error = values.mean(), values.std(ddof=1) / np.sqrt(len(values))
    half_width = error * np.quantile(np.abs(resampled_t(values)), CONFIDENCE, method="higher")
    return mean - half_width, mean + half_width


def resampled_t(values: Floats) -> Floats:
    """The same for the same runs in any order. A resample of equal values has an infinite t."""
    # It takes half a second to import.
    from scipy.stats import bootstrap

    def t(resamples: Floats, axis: int) -> Any:
        return np.nan_to_num(
            resamples.mean(axis) / resamples.std(axis, ddof=1) * np.sqrt(len(values)),
            posinf=np.inf,
            neginf=-np.inf,
        )

    centred = np.sort(values - values.mean()) / np.ptp(values)
    with np.errstate(all="ignore"), warnings.catch_warnings():
        # About SciPy's own interval, which is not used.
        warnings.simplefilter("ignore")
        result = bootstrap(
            [centred],
            t,
            n_resamples=RESAMPLES,
            batch=500,
            method="percentile",
            random_state=np.random.default_rng(0),
        )
    return np.asarray(result.bootstrap_distribution)


def unseen_ends(value: float, n: int, kind: Kind) -> tuple[float, float]:
    """What n runs of one value rule out, however the packets of a run depend on each other.

    Clopper and Pearson's limit bounds the share of runs that differ, and those may lie anywhere in the range.
    """
    share = 1 - ((1 - CONFIDENCE) / 2) ** (1 / n)
    return value - share * (value - kind.least), value + share * (kind.most - value)


def skewness(values: ArrayLike) -> Floats:
    """Along the last axis, with n as the divisor of both moments. NaN for equal values."""
    shifted = np.asarray(values, dtype=float)
    with np.errstate(invalid="ignore"):
        # Scaled, since the cube of an epsilon can be too small for a float.
        shifted = (shifted - shifted[..., :1]) / np.ptp(shifted, axis=-1, keepdims=True)
    centred = shifted - shifted.mean(axis=-1, keepdims=True)
    return np.asarray((centred**3).mean(axis=-1) / (centred**2).mean(axis=-1) ** 1.5)


def too_skewed(values: ArrayLike) -> NDArray[np.bool_]:
    """Whether the runs along the last axis are too skewed for an interval to be trusted."""
    n = np.shape(values)[-1]
    chance = 6 * (n - 2) / ((n + 1) * (n + 3))
    return np.asarray(
        skewness(values) ** 2 > max(n / _RUNS_PER_SQUARED_SKEWNESS, _STANDARD_ERRORS**2 * chance)
    )
