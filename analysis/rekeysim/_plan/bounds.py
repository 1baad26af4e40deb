"""Confidence bounds for a mean over runs that rare, clustered events can spoil."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainccinv, ndtri, stdtrit


@dataclass(frozen=True)
class Spread:
    """A sample of a quantity of which less is better. `event` is the most that one more event could add."""

    runs: int
    mean: float
    deviation: float
    least: float
    event: float
    #: No upper bound lies below this.
    floor: float = -math.inf

    def upper(self, risk: float, runs: int | None = None) -> float:
        """The bound that the true mean exceeds with a chance of `risk`; with `runs`, that of such a sample.

        The sum of the runs' excess over the best one is taken as gamma distributed, after adding one event
        that was not seen. For counts of equal events, this is the exact Poisson bound.
        """
        runs = runs or self.runs
        total = runs * max(self.mean - self.least, 0) + self.event
        variance = runs * (self.deviation * stdtrit(runs - 1, risk) / ndtri(risk)) ** 2 + self.event**2
        if not (total and variance):
            return self.mean
        excess = gammainccinv(float(total**2 / variance), risk) * variance / total / runs
        return max(float(self.least + excess), self.floor)

    def lower(self, risk: float) -> float:
        """Student's bound, which errs on the safe side when the rare events are bad ones."""
        return float(self.mean + stdtrit(self.runs - 1, risk) * self.deviation / math.sqrt(self.runs))


def spread_of(values: Sequence[float], event: float) -> Spread:
    sample = np.array(values)
    mean = float(sample.mean())
    worst = float(sample.max()) - mean
    return Spread(len(sample), mean, float(sample.std(ddof=1)), float(sample.min()), max(event, worst))


def risk_of(attempt: int) -> float:
    """The risk that attempt 1, 2, ... may take: 2.5%, 0.83%, 0.42%. All together stay below 5%."""
    return 0.05 / (attempt * (attempt + 1))
