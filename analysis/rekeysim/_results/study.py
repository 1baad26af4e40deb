"""A study: the runs of one config, grouped into parameter points and checked to be repetitions."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results import pooling
from rekeysim._results.by_tunnel import require_tunnels, split_by_tunnel, tunnel_labels
from rekeysim._results.edits import edit_warnings
from rekeysim._results.gaps import Point, missing_runs
from rekeysim._results.intervals import METHODS, Interval
from rekeysim._results.kinds import UNKNOWN, Kind, declared_kinds, kind_of
from rekeysim._results.sca import FORMAT_SCALAR, Run
from rekeysim._results.scalars import COLUMNS, Origin, Paths, origin_of, read_scalars_quietly
from rekeysim._results.tunnels import TUNNEL
from rekeysim._results.unfinished import perhaps_cut_off, refuse_unfinished
from rekeysim._results.variables import Value, Variable, spell, tabulate_variables

Results = Paths | pd.DataFrame
Where = Mapping[str, Value | Sequence[Value]]
By = Literal["tunnel"] | None

#: As many as fit side by side in a table. A LaTeX table has these alone.
MAIN_METRICS = ("decipheredRatio", "outOfSyncRatio", "goodput", "dataBitsPerKeyBit")
HEADLINE_METRICS = (
    *MAIN_METRICS,
    "rekeyingLossRatio",
    "worstTunnelLossRatio",
    "dataPerKeyMax",
    "latencyMedian",
    "latencyP99",
)
_TUNNEL_METRICS = (
    "packetsSent",
    "rekeyingLossRatio",
    "goodput",
    "keyAgeMax",
    "decipheredRatio",
    "starvationTime",
    "keyChanges",
    "latencyP99",
)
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
    #: Whether the last variable is ``tunnel``. A run then stands at one point for each of its directions.
    by_tunnel: bool = False
    #: The scalars that a study by tunnel leaves out, as only the whole run has them.
    totals_only: frozenset[str] = frozenset()

    @property
    def runs(self) -> list[Run]:
        return list({run.id: run for runs in self.points.values() for run in runs}.values())

    def variable(self, name: str) -> Variable:
        return _variable(self.variables, name)

    def find_metrics(self, names: Iterable[str]) -> list[Metric]:
        """A bare scalar name stands for that scalar in every module that records it, and ``all`` for all."""
        found: list[Metric] = []
        for name in names:
            matches = [m for m in self.metrics if name in (m.scalar, f"{m.module}.{m.scalar}")]
            if not matches and name == ALL_METRICS:
                matches = list(self.metrics)
            if not matches and name in self.totals_only:
                raise RekeysimError(
                    f"{name} is recorded only for the whole run, not for each tunnel. "
                    "Leave out --by tunnel, or by= in Python."
                )
            if not matches:
                raise _unknown("metric", name, [metric.name for metric in self.metrics])
            found += matches
        return list(dict.fromkeys(found))

    def headline_metrics(self, most: int | None = None) -> list[Metric]:
        """The first `most` headline metrics, or all metrics for a model that records none of them."""
        names = (_TUNNEL_METRICS if self.by_tunnel else HEADLINE_METRICS)[:most]
        recorded = {metric.scalar for metric in self.metrics}
        return self.find_metrics(name for name in names if name in recorded) or list(self.metrics)


def load_study(
    results: Results,
    config: str | None = None,
    where: Where | None = None,
    interval: Interval = "t",
    by: By = None,
) -> Study:
    if by not in (None, TUNNEL):
        raise RekeysimError(f"results cannot be split by {by!r}, only by {TUNNEL!r}.")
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

    variables, points = _group(runs, (*COLUMNS, *SUMMARY_COLUMNS, *([by] if by else [])))
    of_runs = {name: values for name, values in (where or {}).items() if name != by}
    if of_runs:
        variables, points = _select(variables, points, of_runs)
    pooling.require_repetitions(list(points.values()))

    sweep = [run for run in origin.runs.values() if run.config == runs[0].config]
    edited = tuple(run.path for point in points.values() for run in point if run.path in origin.edited)
    warnings = [*edit_warnings(edited), *missing_runs(variables, points, sweep), *perhaps_cut_off(runs)]
    rows = scalars[(scalars["name"] != FORMAT_SCALAR) & ~scalars["module"].isin(_PSEUDO_MODULES)]
    rows = rows[["run", "module", "name", "value"]].assign(tunnel=tunnel_labels(rows, runs))
    totals = rows[rows[TUNNEL].isna()]
    if by:
        rows = rows.dropna(subset=TUNNEL)
        warnings += require_tunnels(rows, [run for point in points.values() for run in point])
        variables, points, rows = split_by_tunnel(variables, points, rows)
        if where and by in where:
            variables, points = _select(variables, points, {by: where[by]})
    metrics, samples = _samples(rows if by else totals, origin, points, bool(by))
    return Study(
        config=runs[0].config,
        engine=runs[0].provenance.get("engine", ""),
        variables=tuple(variables),
        points=points,
        metrics=metrics,
        samples=samples,
        edited=edited,
        interval=interval,
        warnings=tuple(warnings),
        by_tunnel=bool(by),
        totals_only=frozenset(totals["name"]) - frozenset(rows["name"]) if by else frozenset(),
    )


def _group(runs: Sequence[Run], taken: Sequence[str]) -> tuple[list[Variable], dict[Point, list[Run]]]:
    table, variables = tabulate_variables(runs, taken)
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
                known = ", ".join(map(spell, variable.values[:40])) + ", ..." * (len(variable.values) > 40)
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
    rows: pd.DataFrame, origin: Origin, points: Mapping[Point, Sequence[Run]], by_tunnel: bool
) -> tuple[tuple[Metric, ...], pd.DataFrame]:
    point_of = {
        (run.id, point[-1]) if by_tunnel else run.id: index
        for index, (point, runs) in enumerate(points.items())
        for run in runs
    }
    places = zip(rows["run"], rows[TUNNEL], strict=True) if by_tunnel else rows["run"]
    rows = rows.assign(point=[point_of.get(place, -1) for place in places])
    rows = rows[rows["point"] >= 0]
    if rows.empty:
        hint = ". For rows of single tunnels, give by='tunnel'" * any(r.tunnels for r in origin.runs.values())
        raise RekeysimError(f"these results hold no metrics{'' if by_tunnel else hint}")
    keys = list(zip(rows["module"].tolist(), rows["name"].tolist(), strict=True))
    # All directions share one metric of each name, which any of their modules describes.
    described_by = {(TUNNEL, name): (module, name) for module, name in keys} if by_tunnel else {}
    keys = [(TUNNEL, name) for _, name in keys] if by_tunnel else keys
    position = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    modules_recording = pd.Series([name for _, name in position]).value_counts().to_dict()
    samples = pd.DataFrame(
        {
            "point": rows["point"].to_numpy(dtype=int),
            "metric": [position[key] for key in keys],
            "run": rows["run"].to_numpy(),
            "value": rows["value"].to_numpy(dtype=float),
        }
    )
    extremes = samples.groupby("metric")["value"].agg(["min", "max"]).to_numpy().tolist()
    metrics = []
    for (module, name), (least, most) in zip(position, extremes, strict=True):
        attributes = origin.attributes.get(described_by.get((module, name), (module, name)), {})
        label = name if modules_recording[name] == 1 else f"{module}.{name}"
        provenance = origin.attributes.get((module, FORMAT_SCALAR), {})
        kind = declared_kinds().get(name, UNKNOWN) if by_tunnel else kind_of(name, provenance)
        # The user may have turned a frame's ratios into percentages.
        kind = UNKNOWN if least < kind.least or most > kind.most else kind
        metrics.append(
            Metric(label, module, name, attributes.get("title", ""), attributes.get("unit", ""), kind)
        )
    return tuple(metrics), samples


def _variable(variables: Sequence[Variable], name: str) -> Variable:
    for wanted in (name, f"${name}"):
        for variable in variables:
            if variable.name == wanted:
                return variable
    if name == TUNNEL:
        raise RekeysimError("tunnel is a variable only with --by tunnel, or by='tunnel' in Python.")
    raise _unknown("iteration variable", name, [variable.name for variable in variables])


def _unknown(kind: str, name: str, known: Sequence[str]) -> RekeysimError:
    if close := difflib.get_close_matches(name, known, n=1):
        hint = f"Did you mean {close[0]}?"
    else:
        hint = f"They have: {', '.join(known[:40]) or 'none'}{', ...' if len(known) > 40 else '.'}"
    return RekeysimError(f"these results have no {kind} {name!r}. {hint}")
