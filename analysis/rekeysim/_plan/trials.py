"""Runs of a scenario on the embedded engine, in a folder that the caller owns."""

import io
import math
import shutil
from collections.abc import Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rekeysim._plan.scenario import INTERVAL, SAS, Scenario
from rekeysim._quantities import exact
from rekeysim._rare import rare
from rekeysim._results.scalars import read_scalars
from rekeysim._sweep.api import run
from rekeysim._sweep.progress import notify

#: The scalars of one run.
Row = dict[str, float]

_ONLY_SCALARS = {
    "*.metrics.*.scalar-recording": "true",
    "*.metrics.perTunnel": "false",
    "*.metrics.writeTrace": "false",
    "**.param-recording": "false",
    "**.vector-recording": "false",
    "**.ipsec.capture": "false",
    "**.ipsec.realCrypto": "false",
}
# The planner asks for trains to learn whether there are any, and says so in its report.
_NO_TRAINS = "in spite of maxTrainDuration"


@dataclass(frozen=True)
class Point:
    sas: int
    interval: float


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    warmup: float
    measured: float

    @property
    def total(self) -> float:
        return self.warmup + self.measured


def settings(point: Point, timing: Timing) -> dict[str, str]:
    return {
        SAS: str(point.sas),
        INTERVAL: exact(point.interval, "s"),
        "warmup-period": exact(timing.warmup, "s"),
        "sim-time-limit": exact(timing.total, "s"),
    }


def ini_lines(lines: Mapping[str, str]) -> str:
    return "".join(f"{key} = {value}\n" for key, value in lines.items())


@dataclass
class Trials:
    scenario: Scenario
    folder: Path
    jobs: int | None
    _warned: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        (self.folder / "scenario.ini").write_text(f"[General]\n{ini_lines(self.scenario.lines)}", "utf-8")

    def simulate(self, changes: Mapping[str, str], first_seed: int, count: int) -> list[Row]:
        """`count` runs with these lines on top of the scenario's, and seed sets from `first_seed` on."""
        lines = {**changes, **_ONLY_SCALARS, "repeat": count, "seed-set": f"${{repetition}} + {first_seed}"}
        with redirect_stderr(io.StringIO()) as warnings:
            results = run(
                self.folder / "scenario.ini",
                jobs=self.jobs,
                result_dir=self.folder / "results",
                overrides=[f"--{key}={value}" for key, value in lines.items()],
                progress=False,
            )
        # Each sweep repeats the warnings of the last.
        for warning in warnings.getvalue().splitlines():
            if warning not in self._warned and _NO_TRAINS not in warning:
                self._warned.add(warning)
                notify(warning)
        scalars = read_scalars(results)
        shutil.rmtree(results)
        rows: list[Row] = [{} for _ in range(count)]
        for repetition, name, value in zip(
            *(scalars[c].tolist() for c in ("repetition", "name", "value")), strict=True
        ):
            rows[repetition][name] = value
        return rows

    def rare(self, changes: Mapping[str, str], seed: int, **options: Any) -> dict[str, Any]:
        """The rows of `rekeysim.rare` by metric."""
        lines = {**changes, **_ONLY_SCALARS, "seed-set": seed}
        overrides = [f"--{key}={value}" for key, value in lines.items()]
        ini = self.folder / "scenario.ini"
        table = rare(ini, overrides=overrides, jobs=self.jobs, **options)
        return {str(row.metric): row for row in table.itertuples()}

    def probe(self, point: Point, timing: Timing, changes: Mapping[str, str]) -> Row:
        return self.simulate({**settings(point, timing), **changes}, 0, 1)[0]


def mean(rows: list[Row], name: str) -> float:
    return math.fsum(row[name] for row in rows) / len(rows)


def share(rows: list[Row], count: str) -> float:
    """Of the packets sent."""
    return mean(rows, count) / (mean(rows, "packetsSent") or 1)
