"""Sets the studies of several folders side by side, with the folder as one more variable."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results.gaps import Point, examples, name_point
from rekeysim._results.intervals import Interval
from rekeysim._results.kinds import UNKNOWN
from rekeysim._results.parts import PartKind
from rekeysim._results.sca import Run
from rekeysim._results.scalars import read_scalars_quietly
from rekeysim._results.study import By, Metric, Results, Study, Where, load_study
from rekeysim._results.variables import Value, Variable, convert, spell
from rekeysim._results.wiring import measured_period

FOLDER = "folder"


@dataclass(frozen=True, eq=False)
class Folders(Study):
    """Its first variable is `FOLDER`, so no point has runs of two folders."""

    members: Mapping[str, Study]

    def values_of(self, name: str) -> tuple[Value, ...]:
        """Also of a variable that only some folders have."""
        for study in (self, *self.members.values()):
            with suppress(RekeysimError):
                return study.variable(name).values
        return super().values_of(name)

    def of_parts(self, runs: Sequence[Run], by: PartKind) -> Study:
        """The runs are of one folder."""
        owner = next(each for each in self.members.values() if any(run is runs[0] for run in each.runs))
        return owner.of_parts(runs, by)


def folder_names(paths: Sequence[Path]) -> list[str]:
    """As much of the end of each path as tells them apart."""
    parts = [Path(os.path.normpath(path.absolute())).parts for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        names = [str(Path(*each[-depth:])) for each in parts]
        if len(set(names)) == len(set(parts)):
            break
    # A name that is not UTF-8 could not be written to the CSV.
    return [os.fsencode(name).decode(errors="replace") for name in names]


def load_folders(
    folders: Mapping[str, Results], config: str | None, where: Where | None, interval: Interval, by: By
) -> Folders:
    if len(folders) < 2 or not all(isinstance(label, str) and label for label in folders):
        raise RekeysimError(
            "a comparison needs two or more result folders, each with a label. Give them as in "
            "'rekeysim plot before after --compare', or as {'before': ..., 'after': ...} in Python."
        )
    frames = {n: r if isinstance(r, pd.DataFrame) else read_scalars_quietly(r) for n, r in folders.items()}
    having = {
        name: [label for label, frame in frames.items() if name in frame or f"${name}" in frame] or frames
        for name in where or {}
    }
    members = {}
    for label, frame in frames.items():
        own = {name: values for name, values in (where or {}).items() if label in having[name]}
        try:
            members[label] = load_study(frame, config, own, interval, by)
        except RekeysimError as error:
            raise RekeysimError(f"{label}: {error}") from None
    _require_other_runs(members)
    variables, points, notes = _shared_points(members)
    metrics, samples = _shared_metrics(members, points)
    first = next(iter(members.values()))
    warnings = [f"{label}: {warning}" for label, study in members.items() for warning in study.warnings]
    return Folders(
        config=" and ".join(dict.fromkeys(study.config for study in members.values())),
        engine=" and ".join(dict.fromkeys(study.engine for study in members.values())),
        variables=(Variable(FOLDER, "", tuple(members)), *variables),
        points={point: runs for own in points.values() for point, runs in own.items()},
        metrics=metrics,
        samples=samples,
        edited=tuple(path for study in members.values() for path in study.edited),
        warnings=(*warnings, *notes, *_period_warnings(points)),
        interval=interval,
        by=by,
        elsewhere=first.elsewhere,
        scalars=first.scalars,
        members=members,
    )


#: By folder, the runs at each point, in the order of that folder's study.
_Points = dict[str, dict[Point, Sequence[Run]]]


def _require_other_runs(members: Mapping[str, Study]) -> None:
    owners: dict[tuple[Path, str], str] = {}
    for label, study in members.items():
        for run in study.runs:
            if (other := owners.setdefault((run.path.resolve(), run.id), label)) != label:
                raise RekeysimError(
                    f"{other} and {label} both hold {run.path}. Name folders of which none is in another."
                )


def _shared_points(members: Mapping[str, Study]) -> tuple[list[Variable], _Points, list[str]]:
    owned = {label: {each.name: each for each in study.variables} for label, study in members.items()}
    uses = Counter(name for own in owned.values() for name in own)
    shared = [name for name in next(iter(owned.values())) if uses[name] == len(members)]
    notes = []
    for label, own in owned.items():
        for variable in (each for name, each in own.items() if name not in shared):
            other = next(other for other in owned if variable.name not in owned[other])
            if len(variable.values) > 1:
                raise RekeysimError(
                    f"{label} varies {variable.name}, and {other} has no such variable. Keep one value, as "
                    f"in --where {variable.name}={spell(variable.values[0])}, or sweep it in both."
                )
            notes.append(
                f"{label} has {variable.describe(*variable.values)}, and {other} has no such variable"
            )

    merged = {name: _merge({label: own[name] for label, own in owned.items()}) for name in shared}
    variables = [replace(v, name=f"${name}") if name == FOLDER else v for name, (v, _) in merged.items()]
    points: _Points = {label: {} for label in members}
    for label, study in members.items():
        for point, runs in study.points.items():
            values = dict(zip(owned[label], point, strict=True))
            points[label][label, *(merged[name][1][label, values[name]] for name in shared)] = runs

    places = {label: [point[1:] for point in own] for label, own in points.items()}
    counts = Counter(place for own in places.values() for place in own)
    for label, own_places in places.items():
        if alone := [name_point(variables, place) for place in own_places if counts[place] == 1]:
            if len(alone) == len(own_places):
                raise RekeysimError(
                    f"{label} has no parameter point in common with another folder. It has "
                    f"{examples(alone, len(alone))}. Sweep the same values in each, or draw them apart."
                )
            notes.append(f"only {label} has runs at {examples(alone, len(alone))}")
    return variables, points, notes


def _merge(versions: Mapping[str, Variable]) -> tuple[Variable, dict[tuple[str, Value], Value]]:
    """The variable in one unit, and what each folder's values become. 1 s in one is 1000 ms in another."""
    (first, one), *_ = sorted(versions.items(), key=lambda item: not item[1].unit)
    is_numeric = all(each.is_numeric for each in versions.values())
    are_alike = len({isinstance(each.values[0], bool) for each in versions.values()}) == 1
    values: dict[tuple[str, Value], Value] = {}
    for label, each in versions.items():
        for value in each.values:
            if is_numeric and each.unit not in ("", one.unit):
                if (number := convert(spell(value), each.unit, one.unit)) is None:
                    raise RekeysimError(
                        f"{one.name} is in {one.unit} in {first}, and in {each.unit} in {label}, so the "
                        "two cannot share a figure. Draw them apart."
                    )
                values[label, value] = number
            elif is_numeric or (are_alike and not each.is_numeric):
                values[label, value] = value
            else:
                values[label, value] = spell(value) + each.unit
    distinct = list(dict.fromkeys(values.values()))
    return Variable(
        one.name, one.unit * is_numeric, tuple(sorted(distinct) if is_numeric else distinct)
    ), values


def _shared_metrics(members: Mapping[str, Study], points: _Points) -> tuple[tuple[Metric, ...], pd.DataFrame]:
    """A metric that a folder lacks has no values there."""
    metrics: dict[str, Metric] = {}
    owners: dict[str, list[str]] = {}
    for label, study in members.items():
        for metric in study.metrics:
            known = metrics.setdefault(metric.name, metric)
            owners.setdefault(metric.name, []).append(label)
            if known.unit != metric.unit:
                raise RekeysimError(
                    f"{metric.name} has the unit {known.unit or 'none'} in {owners[metric.name][0]}, and "
                    f"{metric.unit or 'none'} in {label}, so the two cannot share a figure. Draw them apart."
                )
            if known.kind != metric.kind:
                metrics[metric.name] = replace(known, kind=UNKNOWN)
    if all(len(labels) == 1 for labels in owners.values()):
        raise RekeysimError(
            f"{' and '.join(members)} have no metric in common. Are they from the same model?"
        )
    position = {name: index for index, name in enumerate(metrics)}
    parts, offset = [], 0
    for label, study in members.items():
        own = pd.Series([position[metric.name] for metric in study.metrics])
        samples = study.samples
        parts.append(samples.assign(point=samples["point"] + offset, metric=samples["metric"].map(own)))
        offset += len(points[label])
    return tuple(metrics.values()), pd.concat(parts, ignore_index=True)


def _period_warnings(points: _Points) -> list[str]:
    seen: dict[Point, tuple[str, tuple[float, float]]] = {}
    for label, own in points.items():
        for point, runs in own.items():
            start, end = period = measured_period(runs[0])
            other, (first, last) = seen.setdefault(point[1:], (label, period))
            if (first, last) != period:
                return [
                    f"{other} is measured from {first:g} s to {last:g} s, and {label} from {start:g} s to "
                    f"{end:g} s, so counts and totals differ for that reason alone"
                ]
    return []
