"""Runs that fork branches with more loss, and their results. See docs/reference/run-plans.md."""

import hashlib
import math
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rekeysim._config import Run, make_plan
from rekeysim._errors import RekeysimError
from rekeysim._rare.scope import fast_sources
from rekeysim._results.intervals import Floats
from rekeysim._sweep.driver import timed_out
from rekeysim._sweep.embedded import EmbeddedDriver, answers

#: In the order of the engine's scores.
METRICS = ("outOfSyncRatio", "rekeyingLossRatio")
TRUNK = "trunk"
#: A control packet's direction and kind, the fate of the one before, and the age of the last loss.
CONTEXTS = (2, 3, 3, 5)
GREATEST_DENSITY = 1e40
# Effort is counted and not timed, so that a seed gives the same numbers on any machine.
_SECONDS_AN_EVENT = 3e-7
_SECONDS_A_FORK = 7e-4


@dataclass(frozen=True, eq=False)
class Proposal:
    #: For each family of branches, the chance that a packet of its stream begins one.
    birth_rates: Mapping[str, float]
    #: For each context, the chance of loss in the branches that learn.
    chances: Floats
    #: Paths that would weigh less than one over this are thinned out.
    greatest_density: float


@dataclass(frozen=True, eq=False)
class Tree:
    """One run. Arrays have a column for each of `METRICS`, and a row for the trunk and each branch."""

    families: list[str]
    #: What each adds to the run's ratios. NaN if the run had no data.
    scores: Floats
    #: Rough CPU seconds.
    costs: Floats
    #: The packets of each context that had been drawn, and lost, by the time that data was lost.
    causes: NDArray[np.float32]
    #: For each family, the packets at which a branch could have begun.
    draws: dict[str, float]

    @property
    def ratios(self) -> Floats:
        return np.asarray(self.scores.sum(axis=0))


def grow(driver: EmbeddedDriver, runs: Sequence[Run], numbers: range, proposal: Proposal) -> list[Tree]:
    """The trees with these numbers. They take the point's `runs` in turn, each time with other seeds."""
    chosen = [runs[number % len(runs)] for number in numbers]
    unsent = iter(numbers)
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:

        def plan(run: Run) -> str:
            number = next(unsent)
            return _plan(run, number, proposal, Path(folder, str(number)))

        _execute(driver, chosen, plan)
        return [_read(Path(folder, str(number))) for number in numbers]


def check(driver: EmbeddedDriver, runs: Sequence[Run]) -> None:
    """Raises the engine's errors, and says where it cannot use trains."""

    def plan(run: Run) -> str:
        return _with_trains(run, make_plan(run, Path(), Path(), result_dir="", check_only=True))

    _execute(replace(driver, jobs=1), runs, plan)


def _execute(driver: EmbeddedDriver, runs: Sequence[Run], plan: Callable[[Run], str]) -> None:
    with closing(answers(runs, plan, driver.jobs, driver.timeout, driver.watch)) as outcomes:
        for run, error in outcomes:
            if error == timed_out(driver.timeout):
                raise RekeysimError(
                    f"run {run.number} ({run.label}) took over {driver.timeout:g} s, and rare needs many "
                    "such runs. Shorten sim-time-limit, or raise the effort."
                )
            if error is not None:
                raise RekeysimError(error)


def _plan(run: Run, number: int, proposal: Proposal, file: Path) -> str:
    def seed(own: object) -> int:
        return int.from_bytes(hashlib.blake2s(f"{own} {number}".encode(), digest_size=4).digest())

    plain = make_plan(run, file, file.with_suffix(".vec"), result_dir="")
    seeded = re.sub(r"(?m)^(rng\t\d+\t)(.*)$", lambda line: f"{line[1]}{seed(line[2])}", plain)
    numbers = (f"{each:.17g}" for each in (proposal.greatest_density, *proposal.chances))
    rates = (f"{family}\t{rate:.17g}" for family, rate in proposal.birth_rates.items())
    fields = ("rare", str(seed(f"branches {run.seed_set}")), *numbers, *rates)
    return "\t".join(fields) + "\n" + _with_trains(run, seeded)


def _with_trains(run: Run, plan: str) -> str:
    *lines, last = plan.splitlines(keepends=True)
    trains = (f"number\t{path}\tmaxTrainDuration\t0\t0\tinf\t1\n" for path in fast_sources(run))
    return "".join((*lines, *trains, last))


def _read(file: Path) -> Tree:
    (_, *packets), *lines = map(str.split, file.read_text().splitlines())
    rows = [line for line in lines if line[0] == "score"]
    numbers = np.array([row[2:5] for row in rows], dtype=float)
    totals = np.array([float(count) or math.nan for count in packets])
    causes = np.zeros((len(rows), 2, math.prod(CONTEXTS)), dtype=np.float32)
    for own, row in zip(causes, rows, strict=True):
        own[:, list(map(int, row[5::3]))] = row[6::3], row[7::3]
    return Tree(
        families=[row[1] for row in rows],
        scores=numbers[:, :2] / totals,
        costs=numbers[:, 2] * _SECONDS_AN_EVENT + _SECONDS_A_FORK,
        causes=causes,
        draws={line[1]: float(line[2]) for line in lines if line[0] == "draws"},
    )
