"""From times of sending and arrival to figures with 95% intervals."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Floats = NDArray[np.float64]

BLOCK_SECONDS = 30


def out_of_sync(sent: Floats, delivered: Floats, delay: float, installed_sas: int) -> Floats:
    """For each key but the last, the share of its data that arrives before the receiver has the key.

    Key k protects a steady stream from the sending of request k to that of the next, and the data takes
    `delay` to arrive. The receiver has key k once request k - installed_sas // 2 is delivered.
    """
    installed = np.concatenate([np.full(installed_sas // 2, -np.inf), delivered])[: len(sent) - 1]
    late: Floats = (installed - delay - sent[:-1]) / np.diff(sent)
    return late.clip(0, 1)


def block_means(values: Floats, interval: float) -> Floats:
    """The mean of each whole block, for values that are `interval` seconds apart."""
    size = round(BLOCK_SECONDS / interval)
    means: Floats = values[: len(values) // size * size].reshape(-1, size).mean(axis=1)
    return means


def bootstrap(blocks: Floats) -> tuple[float, float, float]:
    """The mean of independent blocks, and the ends of its percentile interval."""
    if len(blocks) < 2:
        return float(blocks.mean()), math.nan, math.nan
    means = np.random.default_rng(0).choice(blocks, (10_000, len(blocks))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(blocks.mean()), float(low), float(high)


def half_width(runs: Floats) -> float:
    """Half of Student's interval for the mean of independent runs. One run has none."""
    return float(stats.t.ppf(0.975, len(runs) - 1) * stats.sem(runs)) if len(runs) > 1 else math.nan


def percentile_ms(seconds: Floats, percent: float) -> float:
    """Without interpolation, since a message that never arrives takes an infinite time."""
    return 1000 * float(np.percentile(seconds, percent, method="inverted_cdf")) if len(seconds) else math.nan


def longest_gap(delivered: Floats, start: float, end: float) -> float:
    """The longest time between `start` and `end` in which nothing arrived."""
    inside = np.sort(delivered[(start < delivered) & (delivered < end)])
    return float(np.diff(inside, prepend=start, append=end).max())


def round_trip_columns(round_trips: Floats) -> dict[str, float]:
    return {
        "roundTripMs": round(1000 * float(round_trips.mean()), 2) if len(round_trips) else math.nan,
        "roundTripP99Ms": round(percentile_ms(round_trips, 99), 2),
    }
