"""A study: the runs of one config, grouped into parameter points and checked to be repetitions."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results import pooling
from rekeysim._results.edits import edit_warnings
from rekeysim._results.gaps import Point, missing_runs
from rekeysim._results.intervals import METHODS, Interval
from rekeysim._results.kinds import UNKNOWN, Kind, kind_of
from rekeysim._results.sca import FORMAT_SCALAR, Run
from rekeysim._results.scalars import COLUMNS, Origin, Paths, origin_of, read_scalars_quietly
from rekeysim._results.unfinished import perhaps_cut_off, refuse_unfinished
from rekeysim._results.variables import Value, Variable, spell, tabulate_variables

Results = Paths | pd.DataFrame
Where = Mapping[str, Value | Sequence[Value]]

#: As many as fit side by side in a table. A LaTeX table has these alone.
MAIN_METRICS = ("decipheredRatio", "outOfSyncRatio", "goodput", "dataBitsPerKeyBit")
HEADLINE_METRICS = (*MAIN_METRICS, "rekeyingLossRatio", "dataPerKeyMax", "latencyMedian", "latencyP99")
ALL_METRICS = "all"
SUMMARY_COLUMNS = ("metric", "n", "mean", "ci_low", "ci_high")

# Old versions of OMNeT++ repeat the iteration variables as scalars of these modules.
_PSEUDO_MODULES = (".", "_runattrs_")


@dataclass(frozen=True)
class Metric:
    #: The scalar's name, after its module's path if several modules record that name.
    name: str
    module: str
    scalar: str
    title: str
    unit: str
    kind: Kind = UNKNOWN


@dataclass(frozen=True, eq=False)
class Study:
    config: str
    engine: str
    variables: tuple[Variable, ...]
    points: Mapping[Point, Sequence[Run]]
    metrics: tuple[Metric, ...]
    #: Columns ``point`` and ``metric`` (positions in the above), ``run`` and ``value``.
    samples: pd.DataFrame
    #: The files that have changed since their sweep wrote them. `warnings` names them too.
    edited: tuple[Path, ...]
    warnings: tuple[str, ...]
    #: How its summaries and figures get their intervals.
    interval: Interval

    def variable(self, name: str) -> Variable:
        return _variable(self.variables, name)

    def find_metrics(self, names: Iterable[str]) -> list[Metric]:
        """A bare scalar name stands for that scalar in every module that records it, and ``all`` for all."""
        found: list[Metric] = []
        for name in names:
            matches = [m for m in self.metrics if name in (m.scalar, f"{m.module}.{m.scalar}")]
            if not matches and name == ALL_METRICS:
                matches = list(self.metrics)
            if not matches:
                raise _unknown("metric", name, [metric.name for metric in self.metrics])
            found += matches
        return list(dict.fromkeys(found))

    def headline_metrics(self, names: Sequence[str] = HEADLINE_METRICS) -> list[Metric]:
        """The headline metrics, or all for a model that records none of them."""
        recorded = {metric.scalar for metric in self.metrics}
        return self.find_metrics(name for name in names if name in recorded) or list(self.metrics)


def load_study(
    results: Results, config: str | None = None, where: Where | None = None, interval: Interval = "t"
) -> Study:
    if interval not in METHODS:
        raise RekeysimError(f"there is no interval {interval!r}. Choose from: {', '.join(METHODS)}.")
    scalars = results if isinstance(results, pd.DataFrame) else read_scalars_quietly(results)
    origin = origin_of(scalars)
    if origin.fields != ("value",):
        raise RekeysimError("only scalars can be summarized. Give paths, or a frame from read_scalars.")
    present = set(scalars["run"].unique())
    runs = [run for run in origin.runs.values() if run.id in present]
    # A run that failed may have no scalars, and so no row.
    wanted = {config} if config else {run.config for run in runs}
    refuse_unfinished([run for run in origin.runs.values() if not wanted or run.config in wanted])
    if not runs:
        raise RekeysimError("these results hold no scalars")
    if config is not None:
        configs = list(dict.fromkeys(run.config for run in runs))
        if config not in configs:
            raise _unknown("config", config, configs)
        runs = [run for run in runs if run.config == config]
    pooling.require_one_config(runs)
    pooling.require_one_model(runs)

    variables, points = _group(runs)
    if where:
        variables, points = _select(variables, points, where)
    pooling.require_repetitions(list(points.values()))

    sweep = [run for run in origin.runs.values() if run.config == runs[0].config]
    metrics, samples = _samples(scalars, origin, points)
    edited = tuple(run.path for point in points.values() for run in point if run.path in origin.edited)
    return Study(
        config=runs[0].config,
        engine=runs[0].provenance.get("engine", ""),
        variables=tuple(variables),
        points=points,
        metrics=metrics,
        samples=samples,
        edited=edited,
        interval=interval,
        warnings=(*edit_warnings(edited), *missing_runs(variables, points, sweep), *perhaps_cut_off(runs)),
    )


def _group(runs: Sequence[Run]) -> tuple[list[Variable], dict[Point, list[Run]]]:
    table, variables = tabulate_variables(runs, (*COLUMNS, *SUMMARY_COLUMNS))
    columns = [table[variable.name].tolist() for variable in variables]
    points: dict[Point, list[Run]] = {}
    for index, run in enumerate(runs):
        points.setdefault(tuple(column[index] for column in columns), []).append(run)
    ranks = [{value: rank for rank, value in enumerate(variable.values)} for variable in variables]
    order = sorted(points, key=lambda point: [rank[x] for rank, x in zip(ranks, point, strict=True)])
    return variables, {point: points[point] for point in order}


def _select(
    variables: list[Variable], points: dict[Point, list[Run]], where: Where
) -> tuple[list[Variable], dict[Point, list[Run]]]:
    for name, wanted in where.items():
        variable = _variable(variables, name)
        kept = []
        for value in [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else wanted:
            found = variable.find(value)
            if found is None:
                known = ", ".join(map(spell, variable.values))
                raise RekeysimError(f"no run has {name}={spell(value)}. Its values are: {known}.")
            kept.append(found)
        index = variables.index(variable)
        points = {point: runs for point, runs in points.items() if point[index] in kept}
    if not points:
        raise RekeysimError(f"no run has these values of {' and '.join(where)} together")
    left = [set(column) for column in zip(*points, strict=True)]
    return [
        Variable(variable.name, variable.unit, tuple(value for value in variable.values if value in values))
        for variable, values in zip(variables, left, strict=True)
    ], points


def _samples(
    scalars: pd.DataFrame, origin: Origin, points: Mapping[Point, Sequence[Run]]
) -> tuple[tuple[Metric, ...], pd.DataFrame]:
    point_of = {run.id: index for index, runs in enumerate(points.values()) for run in runs}
    rows = scalars[
        scalars["run"].isin(point_of.keys())
        & (scalars["name"] != FORMAT_SCALAR)
        & ~scalars["module"].isin(_PSEUDO_MODULES)
    ]
    if rows.empty:
        raise RekeysimError("these results hold no metrics")
    keys = list(zip(rows["module"].tolist(), rows["name"].tolist(), strict=True))
    position = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    modules_recording = pd.Series([name for _, name in position]).value_counts().to_dict()
    samples = pd.DataFrame(
        {
            "point": rows["run"].map(point_of).to_numpy(dtype=int),
            "metric": [position[key] for key in keys],
            "run": rows["run"].to_numpy(),
            "value": rows["value"].to_numpy(dtype=float),
        }
    )
    extremes = samples.groupby("metric")["value"].agg(["min", "max"]).to_numpy().tolist()
    metrics = []
    for (module, name), (least, most) in zip(position, extremes, strict=True):
        attributes = origin.attributes.get((module, name), {})
        label = name if modules_recording[name] == 1 else f"{module}.{name}"
        kind = kind_of(name, origin.attributes.get((module, FORMAT_SCALAR), {}))
        # The user may have turned a frame's ratios into percentages.
        kind = UNKNOWN if least < kind.least or most > kind.most else kind
        metrics.append(
            Metric(label, module, name, attributes.get("title", ""), attributes.get("unit", ""), kind)
        )
    return tuple(metrics), samples


def _variable(variables: Sequence[Variable], name: str) -> Variable:
    for variable in variables:
        if variable.name in (name, f"${name}"):
            return variable
    raise _unknown("iteration variable", name, [variable.name for variable in variables])


def _unknown(kind: str, name: str, known: Sequence[str]) -> RekeysimError:
    if close := difflib.get_close_matches(name, known, n=1):
        hint = f"Did you mean {close[0]}?"
    else:
        hint = f"They have: {', '.join(known[:40]) or 'none'}{', ...' if len(known) > 40 else '.'}"
    return RekeysimError(f"these results have no {kind} {name!r}. {hint}")
