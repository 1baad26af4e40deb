"""Finds a vector in the runs of a study, and reads it a block at a time, so that a file can have any size."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rekeysim._config.entries import suggestion
from rekeysim._errors import RekeysimError
from rekeysim._plots.samples import RunVectors, part_names
from rekeysim._results.files import beside
from rekeysim._results.gaps import Point, examples
from rekeysim._results.sca import Run
from rekeysim._results.vec import Floats, Vector
from rekeysim._results.wiring import Period, in_network, measured_period

# OMNeT++'s interpolationmode for a level. All other vectors have one sample an event.
_BACKWARD = "backward-sample-hold"
_LEVELS = ("sample-hold", "linear", _BACKWARD)
# A ramp becomes steps of at most this share of the period.
_RAMP_STEP = 1 / 4000


class NotRecordedError(RekeysimError):
    pass


@dataclass(frozen=True, eq=False)
class Piece:
    """Values of one module, in the order of time. Each lasts from its start to its end, which may be one."""

    module: str
    starts: Floats
    ends: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class Source:
    """The vector in one run."""

    run: Run
    file: RunVectors
    #: By the name that a figure gives the module.
    vectors: Mapping[str, Vector]
    #: Those of them that have given a piece.
    sampled: set[str] = field(default_factory=set)
    #: For each level that was read, the seconds of the period before its first sample.
    unknown: dict[str, float] = field(default_factory=dict)
    #: For each ramp that was read, the most seconds of the period without a sample.
    guessed: dict[str, float] = field(default_factory=dict)

    def period(self) -> Period:
        """From the end of the warm-up to the time limit, or without one to the last sample."""
        start, end = measured_period(self.run)
        if end == math.inf:
            end = max([start, *(times.max() for _, times, _ in self.file.stream([*self.vectors.values()]))])
        return start, end

    def pieces(self, period: Period) -> Iterator[Piece]:
        """Within the period. A level is unknown before its first sample, and holds after its last."""
        first, last = period
        names, vectors = list(self.vectors), list(self.vectors.values())
        latest: dict[int, tuple[float, float]] = {}

        def piece(index: int, starts: Floats, ends: Floats, values: Floats) -> Iterator[Piece]:
            if is_level(vectors[index]):
                starts, ends = np.maximum(starts, first), np.minimum(ends, last)
                kept = np.isfinite(values) & (starts < ends)
            else:
                kept = np.isfinite(values) & (first <= starts) & (starts <= last)
            if kept.any():
                self.sampled.add(names[index])
                yield Piece(names[index], starts[kept], ends[kept], values[kept])

        def ramps(
            index: int, starts: Floats, ends: Floats, before: Floats, after: Floats
        ) -> tuple[Floats, Floats, Floats]:
            """Steps that each have the value of the straight line at their middle."""
            low, high = np.clip(starts, first, last), np.clip(ends, first, last)
            self.guessed[names[index]] = max(self.guessed.get(names[index], 0), (high - low).max())
            counts = np.ceil((high - low) / ((last - first) * _RAMP_STEP or math.inf)).astype(int)
            owner = np.repeat(np.arange(counts.size), counts)
            place = np.arange(owner.size) - (np.cumsum(counts) - counts)[owner]
            step = (high - low)[owner] / counts[owner]
            left = low[owner] + place * step
            right = np.where(place + 1 == counts[owner], high[owner], low[owner] + (place + 1) * step)
            share = (left + step / 2 - starts[owner]) / (ends - starts)[owner]
            return left, right, before[owner] + share * (after - before)[owner]

        for positions, all_times, all_values in self.file.stream(vectors):
            order = np.argsort(positions, kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(positions[order])) + 1):
                index, times, values = int(positions[rows[0]]), all_times[rows], all_values[rows]
                if not is_level(vectors[index]):
                    yield from piece(index, times, times, values)
                    continue
                time, value = latest.get(index, (times[0], math.nan))
                self.unknown.setdefault(names[index], float(np.clip(time, first, last) - first))
                starts, before = np.r_[time, times[:-1]], np.r_[value, values[:-1]]
                if _mode(vectors[index]) == "linear":
                    yield from piece(index, *ramps(index, starts, times, before, values))
                else:
                    yield from piece(
                        index, starts, times, values if _mode(vectors[index]) == _BACKWARD else before
                    )
                latest[index] = times[-1], values[-1]
        for index, (time, value) in latest.items():
            if names[index] in self.guessed:
                self.guessed[names[index]] = max(self.guessed[names[index]], last - max(time, first))
            if _mode(vectors[index]) != _BACKWARD:
                yield from piece(index, np.array([time]), np.array([last]), np.array([value]))


def is_level(vector: Vector) -> bool:
    return _mode(vector) in _LEVELS


def _mode(vector: Vector) -> str:
    return vector.attributes.get("interpolationmode", "")


def find_sources(
    points: Mapping[Point, Sequence[Run]], name: str, modules: Sequence[str]
) -> tuple[dict[Point, list[Source]], list[Path]]:
    """The runs of each point that record the vector, and the edited files. `modules` may have wildcards."""
    base, colon, _ = name.partition(":")
    pattern = re.compile("|".join(".*".join(map(re.escape, each.split("*"))) for each in modules or "*"))
    sources: dict[Point, list[Source]] = {}
    recorded: set[str] = set()
    owners: dict[str, None] = {}
    edited: list[Path] = []
    for point, runs in points.items():
        for run in (run for run in runs if beside(run.path, ".vec").exists()):
            file = RunVectors(run, [base])
            recorded |= file.names
            edited += file.edited
            own = [v for v in file.vectors if v.name in (name, name if colon else f"{name}:vector")]
            recorded |= {vector.name for vector in file.vectors}
            parts = part_names(run, (vector.module for vector in own))
            named = {parts.get(each.module, in_network(each.module)): each for each in own}
            owners |= dict.fromkeys(named)
            vectors = {
                label: each
                for label, each in named.items()
                if any(map(pattern.fullmatch, (label, each.module, in_network(each.module))))
            }
            if vectors:
                sources.setdefault(point, []).append(Source(run, file, vectors))
    if owners and not sources:
        listed = examples(owners, len(owners), most=12)
        raise RekeysimError(f"no module {' or '.join(modules)} records {name}. These do: {listed}.")
    if not recorded:
        folder = next(iter(points.values()))[0].path.parent
        raise NotRecordedError(f"{folder}: these runs recorded no vectors. {how_to_record(name)}")
    if not sources:
        others = sorted(recorded - {base} if any(":" in each for each in recorded) else recorded)
        mend = suggestion(name, others) or f"They have: {', '.join(others[:40])}. {how_to_record(name)}"
        raise NotRecordedError(f"these runs have no vector {name!r}. {mend}")
    return sources, edited


def how_to_record(name: str) -> str:
    """A vector needs its statistic, and the shipped studies turn most of those off too."""
    base = name.partition(":")[0]
    options = f"'--**.{base}.statistic-recording=true' '--**.{base}:vector.vector-recording=true'"
    return f"To record {base}, run them again with {options} and another --result-dir."
