"""What a plan must meet."""

import math
from dataclasses import dataclass, replace

from rekeysim._plan.bounds import Spread, spread_of
from rekeysim._plan.quantities import show
from rekeysim._plan.trials import Row

OUT_OF_SYNC, REKEYING_LOSS = "outOfSyncRatio", "rekeyingLossRatio"
DECIPHERED, GOODPUT = "decipheredRatio", "goodput"
BITS_PER_KEY_BIT, DATA_PER_KEY = "dataBitsPerKeyBit", "dataPerKeyMax"
#: More SAs lower these two, down to 0 on any link.
LOSSES = (OUT_OF_SYNC, REKEYING_LOSS)
#: A shorter interval lowers these two.
SECURITY = (BITS_PER_KEY_BIT, DATA_PER_KEY)
UNITS = {
    OUT_OF_SYNC: "%",
    REKEYING_LOSS: "%",
    DECIPHERED: "%",
    GOODPUT: "bps",
    BITS_PER_KEY_BIT: "",
    DATA_PER_KEY: "B",
}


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
        return -1 if self.metric in (DECIPHERED, GOODPUT) else 1

    @property
    def ceiling(self) -> float:
        """The limit with that sign."""
        return self.sign * self.limit

    def spread(self, rows: list[Row], event: float) -> Spread:
        # A run in which nothing arrived has no ratio. It must not pass for a good one.
        of_nothing = float(self.metric in LOSSES)
        values = [
            self.sign * (of_nothing if math.isnan(row[self.metric]) else row[self.metric]) for row in rows
        ]
        spread = spread_of(values, event)
        # One overused key breaks this target, whatever the other runs do.
        return replace(spread, floor=max(values)) if self.metric == DATA_PER_KEY else spread

    def estimate(self, spread: Spread, risk: float) -> Estimate:
        most = 1 if UNITS[self.metric] == "%" else math.inf
        low, high = sorted(self.sign * end for end in (spread.lower(risk), spread.upper(risk)))
        return Estimate(self.metric, spread.runs, abs(spread.mean), max(0.0, low), min(high, most))

    def __str__(self) -> str:
        return f"at {'most' if self.sign > 0 else 'least'} {show(self.limit, UNITS[self.metric], 6)}"


@dataclass(frozen=True)
class Wishes:
    targets: tuple[Target, ...]
    max_sas: int
    max_interval: float

    @property
    def delivery(self) -> tuple[Target, ...]:
        """The targets that more SAs serve."""
        return tuple(each for each in self.targets if each.metric not in SECURITY)

    @property
    def security(self) -> tuple[Target, ...]:
        return tuple(each for each in self.targets if each.metric in SECURITY)
