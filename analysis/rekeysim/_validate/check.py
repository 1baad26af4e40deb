"""One row of the validation table, and the runs that measure it."""

import itertools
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


@dataclass(frozen=True)
class Check:
    #: With its unit.
    name: str
    source: str
    expected: float
    measured: float
    tolerance: float
    #: "calibrated" if the expected value is an input of the model.
    kind: Literal["predicted", "calibrated"] = "predicted"
    #: Why the figures differ. A check without a reason is documented to agree.
    reason: str = ""
    #: Why the model could not be run, if it was not.
    skipped: str = ""

    @property
    def verdict(self) -> Verdict:
        if self.skipped:
            return "skipped"
        return "agrees" if abs(self.measured - self.expected) <= self.tolerance else "differs"

    @property
    def documented(self) -> Verdict:
        return "differs" if self.reason else "agrees"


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
