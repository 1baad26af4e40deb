"""One row of the validation table, and the runs that measure it."""

import bisect
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._inet.installation import find
from rekeysim._paths import studies_dir
from rekeysim._results import read_scalars
from rekeysim._sweep.api import run
from rekeysim._sweep.campaign import Engine

Verdict = Literal["agrees", "differs", "skipped"]
Kind = Literal["predicted", "reproduced", "verified", "assumed", "calibrated"]

#: What the expected figure of each kind of row is, from the strongest evidence to none.
KINDS: dict[Kind, str] = {
    "predicted": "was measured on a real system; the model was not fitted to it and could have missed it",
    "reproduced": "comes from someone else's simulation",
    "verified": "is a formula, arithmetic, a format, or true by construction",
    "assumed": "is met or missed by an assumption that we chose",
    "calibrated": "is an input",
}


@dataclass(frozen=True)
class Check:
    #: With its unit.
    name: str
    source: str
    expected: float
    #: As the model gives it. A source that states only a limit sets ``bound``, and never caps this.
    measured: float
    tolerance: float
    kind: Kind
    #: With "lower", any value above the expected one agrees too, and with "upper" any below it.
    bound: Literal["lower", "upper"] | None = None
    #: The inputs or assumptions that decide the verdict, where the name does not give them away.
    rests_on: str = ""
    #: Why the figures differ. A check without a reason is documented to agree.
    reason: str = ""
    #: Why the model could not be run, if it was not.
    skipped: str = ""

    @property
    def verdict(self) -> Verdict:
        if self.skipped:
            return "skipped"
        excess = self.measured - self.expected
        miss = {None: abs(excess), "lower": -excess, "upper": excess}[self.bound]
        return "agrees" if miss <= self.tolerance else "differs"

    @property
    def citation(self) -> str:
        return f"{self.source}, {self.bound} bound" if self.bound else self.source

    @property
    def documented(self) -> Verdict:
        return "differs" if self.reason else "agrees"


def last_step(holds: Callable[[int], bool], start: int) -> int:
    """The greatest number for which ``holds``, which is true up to it and false beyond.

    The search doubles from ``start``, so no bracket limits the answer. It takes ``holds(0)`` for granted.
    """
    low, high = 0, start
    while holds(high):
        low, high = high, 2 * high
    return low + bisect.bisect_left(range(low + 1, high), True, key=lambda step: not holds(step))


@dataclass(frozen=True)
class Bench:
    """Runs shipped studies, each in a new folder below ``scratch``."""

    scratch: Path
    engine: Engine
    jobs: int | None
    _serials: "itertools.count[int]" = field(default_factory=itertools.count)

    def means(self, study: str, config: str, *overrides: str, where: str | None = None) -> "pd.Series[float]":
        """Each scalar's mean over the runs, which must be repetitions of one point."""
        return self.scalars(study, config, *overrides, where=where).groupby("name")["value"].mean()

    def scalars(self, study: str, config: str, *overrides: str, where: str | None = None) -> pd.DataFrame:
        folder = run(
            studies_dir() / f"{study}.ini",
            config,
            engine=self.engine,
            jobs=self.jobs,
            filter=where,
            result_dir=self.scratch / str(next(self._serials)),
            overrides=[f"--{override}" for override in overrides],
            progress=False,
        )
        return read_scalars(folder)

    @staticmethod
    def why_no_inet() -> str:
        """The empty string if INET can be used."""
        try:
            find()
        except RekeysimError as error:
            return f"they need INET. {error}"
        return ""
