"""What a plan must meet."""

import math
from dataclasses import dataclass

from rekeysim._plan.bounds import Spread, spread_of
from rekeysim._plan.quantities import show
from rekeysim._plan.trials import Row

OUT_OF_SYNC, DECIPHERED, GOODPUT, DATA_PER_KEY = (
    "outOfSyncRatio",
    "decipheredRatio",
    "goodput",
    "dataBitsPerKeyBit",
)
UNITS = {OUT_OF_SYNC: "%", DECIPHERED: "%", GOODPUT: "bps", DATA_PER_KEY: ""}
# A run in which nothing arrived has no ratio. It must not pass for a good one.
_OF_NOTHING = {OUT_OF_SYNC: 1.0, DECIPHERED: 0.0, GOODPUT: 0.0, DATA_PER_KEY: 0.0}


@dataclass(frozen=True)
class Estimate:
    """The mean of a metric over runs, and its interval."""

    metric: str
    runs: int
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        mean, low, high = (show(each, UNITS[self.metric]) for each in (self.mean, self.low, self.high))
        return f"{self.metric} {mean} ({low} to {high})"


@dataclass(frozen=True)
class Target:
    metric: str
    limit: float

    @property
    def sign(self) -> int:
        """The factor that makes less better."""
        return 1 if self.metric in (OUT_OF_SYNC, DATA_PER_KEY) else -1

    @property
    def ceiling(self) -> float:
        """The limit with that sign."""
        return self.sign * self.limit

    def spread(self, rows: list[Row], event: float) -> Spread:
        values = (row[self.metric] for row in rows)
        return spread_of(
            [self.sign * (_OF_NOTHING[self.metric] if math.isnan(v) else v) for v in values], event
        )

    def estimate(self, spread: Spread, risk: float) -> Estimate:
        most = 1 if UNITS[self.metric] == "%" else math.inf
        low, high = sorted(self.sign * end for end in (spread.lower(risk), spread.upper(risk)))
        return Estimate(self.metric, spread.runs, abs(spread.mean), max(0.0, low), min(high, most))

    def __str__(self) -> str:
        return f"at {'most' if self.sign > 0 else 'least'} {show(self.limit, UNITS[self.metric], 6)}"


@dataclass(frozen=True)
class Wishes:
    """`delivery` has the targets that more SAs serve."""

    delivery: tuple[Target, ...]
    data_per_key: Target | None
    max_sas: int
    max_interval: float

    @property
    def targets(self) -> tuple[Target, ...]:
        return (*self.delivery, self.data_per_key) if self.data_per_key else self.delivery
