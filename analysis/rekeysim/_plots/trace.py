"""Finds one run and one direction in it, and reads what its timeline shows."""

import math
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rekeysim._config.values import quote
from rekeysim._errors import RekeysimError
from rekeysim._results.edits import warn_of_edits
from rekeysim._results.files import beside
from rekeysim._results.sca import Run
from rekeysim._results.study import Results, Study, Where, load_study
from rekeysim._results.variables import spell
from rekeysim._results.vectors import read_vectors

Floats = NDArray[np.float64]

_AT_SENDER = ("masterKey", "reset", "heldBack")
_AT_RECEIVER = ("windowFirst", "windowLast", "outOfSync")
_COUNTED_BY = {"outOfSync": "packetsOutOfSync", "heldBack": "packetsHeldBack", "reset": "resets"}
_RECORD = "Run it again with '--**.vector-recording=true' and another --result-dir."

# The default span, in key changes: the calm before and after the losses, and the most that stays legible.
_CALM = 10
_LONGEST = 300


@dataclass(frozen=True, eq=False)
class Samples:
    times: Floats
    values: Floats

    def at(self, times: Floats) -> Floats:
        """The latest value at each time, and NaN before the first."""
        return np.append(np.nan, self.values)[np.searchsorted(self.times, times, side="right")]

    def between(self, start: float, end: float) -> "Samples":
        inside = (start <= self.times) & (self.times <= end)
        return Samples(self.times[inside], self.values[inside])


@dataclass(frozen=True, eq=False)
class Trace:
    #: Of the run's point alone.
    study: Study
    repetition: int
    sender: str
    receiver: str
    vectors: Mapping[str, Samples]
    #: The run's scalars, which cover both directions.
    totals: Mapping[str, float]
    #: The time of the run's last sample.
    duration: float

    def span(self, start: float | None, end: float | None) -> tuple[float, float]:
        if start is None and end is None:
            return self._first_losses()
        start, end = start or 0, self.duration if end is None else end
        if not 0 <= start < min(end, self.duration):
            raise RekeysimError(
                f"there is nothing to show from {start:g} s to {end:g} s. Give a start before the end, "
                f"within the run's 0 to {self.duration:g} s."
            )
        return start, min(end, self.duration)

    def _first_losses(self) -> tuple[float, float]:
        changes = self.vectors["masterKey"].times
        if len(changes) < 2:
            return 0, self.duration
        interval = float(np.median(np.diff(changes)))
        # Every run holds packets back until its first key, which tells nothing.
        held_back = self.vectors["heldBack"].between(changes[0], math.inf).times
        out_of_sync = self.vectors["outOfSync"].times
        losses = np.union1d(out_of_sync, held_back)
        first = next((times[0] for times in (out_of_sync, held_back) if times.size), None)
        if first is None:
            return float(max(0, changes[0] - _CALM * interval)), min(
                changes[0] + 4 * _CALM * interval, self.duration
            )
        losses = losses[losses >= first]
        last = losses[np.argmax(np.diff(losses, append=math.inf) > _CALM * interval)]
        # The cause lies before the first loss: at the moment when the window last moved.
        moves = self.vectors["windowLast"].between(first - _LONGEST * interval, first).times
        start = (moves[-1] if moves.size else first) - _CALM * interval
        end = min(last, first + _LONGEST * interval) + _CALM * interval
        return float(max(start, 0)), float(min(end, self.duration))

    def table(self, start: float, end: float) -> pd.DataFrame:
        parts = {name: samples.between(start, end) for name, samples in self.vectors.items()}
        frames = [pd.DataFrame({"time": s.times, "name": n, "value": s.values}) for n, s in parts.items()]
        return pd.concat(frames).sort_values("time", kind="stable")


def load_trace(
    results: Results,
    *,
    config: str | None,
    where: Where | None,
    repetition: int | None,
    sender: str | None,
    receiver: str | None,
) -> Trace:
    study = load_study(_scalar_files(results), config, where)
    run = _choose_run(study, repetition)
    warn_of_edits({run.path} & set(study.edited), stacklevel=3)
    own = study.samples[study.samples["run"] == run.id]
    totals = {study.metrics[index].scalar: v for index, v in zip(own["metric"], own["value"], strict=True)}

    path = beside(run.path, ".vec")
    found = _read(path, run)
    for name, scalar in _COUNTED_BY.items():
        if totals.get(scalar) and not any(name in vectors for vectors in found.values()):
            raise RekeysimError(f"{path}: the vector {name} was not recorded. {_RECORD}")
    nothing = Samples(np.empty(0), np.empty(0))

    def direction(pair: tuple[str, str]) -> dict[str, Samples]:
        names = zip(pair, (_AT_SENDER, _AT_RECEIVER), strict=True)
        return {name: found[host].get(name, nothing) for host, wanted in names for name in wanted}

    def losses(pair: tuple[str, str]) -> int:
        return sum(direction(pair)[name].times.size for name in ("outOfSync", "heldBack"))

    pair = max(_directions(path, found, sender, receiver), key=losses)
    duration = max(s.times.max(initial=0) for vectors in found.values() for s in vectors.values())
    if not duration:
        raise RekeysimError(f"{path}: the vectors are empty. Record a longer part of the run.")
    sender, receiver = map(_short, pair)
    return Trace(study, run.repetition, sender, receiver, direction(pair), totals, float(duration))


def _scalar_files(results: Results) -> Results:
    if isinstance(results, pd.DataFrame):
        return results
    paths = map(Path, [results] if isinstance(results, str | os.PathLike) else results)
    return [beside(path, ".sca") if path.name.endswith((".vec", ".vec.gz")) else path for path in paths]


def _condition(name: str, value: str) -> str:
    """--where takes spaces and quotes off the ends of a value."""
    is_plain = value == value.strip().strip('"')
    return f"{name}={value if is_plain else quote(value)}"


def _choose_run(study: Study, repetition: int | None) -> Run:
    if len(study.points) > 1:
        point = zip(study.variables, next(iter(study.points)), strict=True)
        conditions = (_condition(v.name, spell(value)) for v, value in point if len(v.values) > 1)
        example = " ".join(f"--where {shlex.quote(each)}" for each in conditions)
        raise RekeysimError(
            f"a timeline shows one run, and these results have {len(study.points)} parameter points. "
            f"Choose one, as in {example}, or with where= in Python."
        )
    (runs,) = study.points.values()
    numbers = sorted(run.repetition for run in runs)
    wanted = numbers[0] if repetition is None else repetition
    if numbers.count(wanted) != 1:
        raise RekeysimError(
            f"{numbers.count(wanted) or 'no'} runs at this point have the repetition {wanted}. "
            f"Choose among {', '.join(map(str, numbers))}, or name the run's file."
        )
    return next(run for run in runs if run.repetition == wanted)


def _read(path: Path, run: Run) -> dict[str, dict[str, Samples]]:
    """The declared vectors, by host and name."""
    if not path.exists():
        raise RekeysimError(f"{run.path}: this run has no vector file beside it. {_RECORD}")
    try:
        frame = read_vectors(path, name=[*_AT_SENDER, *_AT_RECEIVER])
    except RekeysimError as error:
        if not str(error).startswith("no vector"):
            raise
        raise RekeysimError(f"{path}: the vector masterKey was not recorded. {_RECORD}") from error
    origin = frame.attrs["origin"]
    if list(origin.runs) != [run.id]:
        raise RekeysimError(f"{path}: these vectors are not those of the run in {run.path.name}. {_RECORD}")

    found: dict[str, dict[str, Samples]] = {}
    for module, recorded in sorted(origin.attributes):
        rows = frame[(frame["module"] == module) & (frame["name"] == recorded)]
        host, name = module.rpartition(".")[0], recorded.partition(":")[0]
        if name in found.setdefault(host, {}):
            raise RekeysimError(
                f"{path}: several modules of {host} record {name}, and a timeline shows hosts with "
                "one tunnel. Simulate that tunnel alone."
            )
        found[host][name] = Samples(rows["time"].to_numpy(), rows["value"].to_numpy())
    return found


def _directions(
    path: Path, found: Mapping[str, Mapping[str, Samples]], sender: str | None, receiver: str | None
) -> list[tuple[str, str]]:
    """The pairs of a sender and a receiver that fit the user's choice."""

    def hosts(wanted: str | None, *names: str) -> list[str]:
        known = [host for host in found if wanted in (None, host, _short(host))]
        if wanted and not known:
            listed = ", ".join(map(_short, found))
            raise RekeysimError(f"{path}: no host {wanted!r} has vectors. Choose among {listed}.")
        having = [host for host in known if found[host].keys() >= set(names)]
        if not having:
            raise RekeysimError(
                f"{path}: {wanted or 'the run'} did not record {' and '.join(names)}. {_RECORD}"
            )
        return having

    senders, receivers = hosts(sender, "masterKey"), hosts(receiver, "windowFirst", "windowLast")
    if len(found) > 2 and not (sender and receiver):
        raise RekeysimError(
            f"{path}: the vectors do not say which of {', '.join(map(_short, found))} are peers. "
            "Name two with --sender and --receiver."
        )
    pairs = [(one, other) for one in senders for other in receivers if one != other]
    if not pairs:
        raise RekeysimError(f"{path}: a timeline needs the vectors of two different hosts. {_RECORD}")
    return pairs


def _short(host: str) -> str:
    """Without the network's name."""
    return host.partition(".")[2] or host
