"""Finds the runs and values that a sweep should have and lacks."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rekeysim._record import Record, read_record, slot
from rekeysim._results.files import beside
from rekeysim._results.sca import Run
from rekeysim._results.tokens import unquote
from rekeysim._results.variables import Value, Variable, spell

Point = tuple[Value, ...]


def name_point(variables: Sequence[Variable], point: Iterable[Value]) -> str:
    return ", ".join(f"{v.name}={spell(x)}" for v, x in zip(variables, point, strict=True)) or "the one point"


def examples(items: Iterable[str], total: int, most: int = 3) -> str:
    shown = list(itertools.islice(items, most))
    return "; ".join(shown) + (f"; and {total - len(shown)} more" if total > len(shown) else "")


def missing_runs(
    variables: Sequence[Variable], points: Mapping[Point, Sequence[Run]], sweep: Sequence[Run]
) -> list[str]:
    """Warnings about `points`, which are the user's selection from all the runs in `sweep`."""
    folders = dict.fromkeys(run.path.parent for run in sweep)
    records = {
        folder: record
        for folder in folders
        if (record := read_record(folder)) and record.experiment.config == sweep[0].config
    }
    if len(records) == len(folders):
        return _planned_but_missing(records, [run for runs in points.values() for run in runs], sweep)
    return _apparently_missing(variables, points, sweep)


def _planned_but_missing(
    records: Mapping[Path, Record], selected: Sequence[Run], sweep: Sequence[Run]
) -> list[str]:
    """The files' own run numbers and `repeat` go stale as a sweep grows, but its record does not."""
    left_out = _values(sweep) - _values(selected)
    present = {slot(run.variables, run.repetition) for run in sweep}
    plan = {}
    for folder, record in records.items():
        for stem, run in record.runs.items():
            if left_out.isdisjoint(run.variables.items()):
                plan[run.slot] = run
                if run.slot not in present and beside(folder / f"{stem}.sca", ".sca").exists():
                    present.add(run.slot)
    wanted = Counter(point for point, _ in plan)
    lacking = Counter(point for point, _ in plan.keys() - present)
    if not lacking:
        return []
    names = {
        point: ", ".join(f"{name}={unquote(text)}" for name, text in run.variables.items()) or "the one point"
        for (point, _), run in plan.items()
        if point in lacking
    }
    listed = examples((f"{names[p]} has {wanted[p] - lacking[p]} of {wanted[p]}" for p in names), len(names))
    return [
        f"runs are missing at {len(lacking)} of {len(wanted)} points, {lacking.total()} of the {len(plan)} "
        f"planned: {listed}. The same `rekeysim run` command adds them"
    ]


def _values(runs: Iterable[Run]) -> set[tuple[str, str]]:
    return {pair for run in runs for pair in run.variables.items()}


def _apparently_missing(
    variables: Sequence[Variable], points: Mapping[Point, Sequence[Run]], sweep: Sequence[Run]
) -> list[str]:
    """Without a record, as after plain opp_runall, holes in the grid and the run numbers have to tell."""
    notes = []
    repeat = max(_repeat(run) for run in sweep)
    if short := {point: len(runs) for point, runs in points.items() if len(runs) < repeat}:
        listed = examples((f"{name_point(variables, p)} has {n}" for p, n in short.items()), len(short))
        notes.append(f"runs are missing at {len(short)} of {len(points)} points, of {repeat} each: {listed}")

    last = max(run.number for run in sweep)
    skipped = last + 1 - len({run.number for run in sweep})
    absent = math.prod(len(variable.values) for variable in variables) - len(points)
    # A constraint or a parallel iteration leaves holes in the grid on purpose, but none in the run numbers.
    planned = "constraint" in sweep[0].settings or (_has_parallel_variables(points) and not skipped)
    if absent and not planned:
        grid = itertools.product(*(variable.values for variable in variables))
        listed = examples((name_point(variables, p) for p in grid if p not in points), absent)
        notes.append(f"runs are missing altogether at {absent} of {absent + len(points)} points: {listed}")
    if skipped and not notes and len({_repeat(run) for run in sweep}) == 1:
        notes.append(f"runs are missing: no file for {skipped} of the run numbers 0 to {last}")
    return notes


def _repeat(run: Run) -> int:
    text = run.settings.get("repeat", "")
    return max(int(text) if text.isdecimal() else 1, run.repetition + 1)


def _has_parallel_variables(points: Iterable[Point]) -> bool:
    """Whether one variable that varies fixes the value of another."""
    columns = [column for column in zip(*points, strict=True) if len(set(column)) > 1]
    return any(
        len(set(zip(one, other, strict=True))) == len(set(one))
        for one, other in itertools.permutations(columns, 2)
    )
