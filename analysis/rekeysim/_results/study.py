"""A study: the runs of one config, grouped into parameter points and checked to be repetitions."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results import pooling
from rekeysim._results.by_part import PART, part_rows, require_parts, split_by_part, total_rows
from rekeysim._results.edits import edit_warnings
from rekeysim._results.gaps import Point, missing_runs
from rekeysim._results.intervals import METHODS, Interval
from rekeysim._results.kinds import UNKNOWN, Kind, declared_kinds, kind_of
from rekeysim._results.parts import LINK, NOUNS, TUNNEL, PartKind
from rekeysim._results.sca import FORMAT_SCALAR, Run
from rekeysim._results.scalars import COLUMNS, Origin, Paths, origin_of, read_scalars_quietly
from rekeysim._results.unfinished import perhaps_cut_off, refuse_unfinished
from rekeysim._results.variables import Value, Variable, spell, tabulate_variables

Results = Paths | pd.DataFrame
Where = Mapping[str, Value | Sequence[Value]]
By = PartKind | None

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
_LINK_METRICS = ("linkUse", "linkKeyRate", "linkDryRatio", "linkBitsDiscarded")
_HEADLINES = {None: HEADLINE_METRICS, TUNNEL: _TUNNEL_METRICS, LINK: _LINK_METRICS}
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
    #: The last variable, if that is ``tunnel`` or ``link``. A run then stands at one point for each of those.
    by: By
    #: The scalars that it leaves out, each with the `by` of the study that has it.
    elsewhere: Mapping[str, By]
    #: What it was made from.
    scalars: pd.DataFrame

    @property
    def runs(self) -> list[Run]:
        return list({run.id: run for runs in self.points.values() for run in runs}.values())

    def of_parts(self, runs: Sequence[Run], by: PartKind) -> "Study":
        """The study of some of its runs, by tunnel or by link."""
        rows = self.scalars[self.scalars["run"].isin([run.id for run in runs])]
        return load_study(rows, self.config, None, self.interval, by)

    def variable(self, name: str) -> Variable:
        return find_variable(self.variables, name)

    def values_of(self, name: str) -> tuple[Value, ...]:
        return self.variable(name).values

    def find_metrics(self, names: Iterable[str]) -> list[Metric]:
        """A bare scalar name stands for that scalar in every module that records it, and ``all`` for all."""
        found: list[Metric] = []
        for name in names:
            matches = [m for m in self.metrics if name in (m.scalar, f"{m.module}.{m.scalar}")]
            if not matches and name == ALL_METRICS:
                matches = list(self.metrics)
            if not matches and (by := self.elsewhere.get(name)):
                raise RekeysimError(
                    f"{name} is recorded for each {by}. Give --by {by}, or by='{by}' in Python."
                )
            if not matches and name in self.elsewhere:
                raise RekeysimError(
                    f"{name} is recorded only for the whole run, not for each {self.by}. "
                    f"Leave out --by {self.by}, or by= in Python."
                )
            if not matches:
                raise _unknown("metric", name, [metric.name for metric in self.metrics])
            found += matches
        return list(dict.fromkeys(found))

    def headline_metrics(self, most: int | None = None) -> list[Metric]:
        """The first `most` headline metrics, or all metrics for a model that records none of them."""
        names = _HEADLINES[self.by][:most]
        recorded = {metric.scalar for metric in self.metrics}
        return self.find_metrics(name for name in names if name in recorded) or list(self.metrics)


def load_study(
    results: Results,
    config: str | None = None,
    where: Where | None = None,
    interval: Interval = "t",
    by: By = None,
) -> Study:
    if by not in _HEADLINES:
        raise RekeysimError(f"results cannot be split by {by!r}, only by {TUNNEL!r} or {LINK!r}.")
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
    rows = rows[["run", "module", "name", "value"]]
    own = part_rows(rows, runs, by) if by else total_rows(rows, runs)
    elsewhere = _elsewhere(rows, runs, set(own["name"].unique()))
    if by:
        warnings += require_parts(own, [run for point in points.values() for run in point], by)
        variables, points, own = split_by_part(variables, points, own, by)
        if where and by in where:
            variables, points = _select(variables, points, {by: where[by]})
    metrics, samples = _samples(own, origin, points, by)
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
        by=by,
        elsewhere=elsewhere,
        scalars=scalars,
    )


def _elsewhere(rows: pd.DataFrame, runs: Sequence[Run], own: set[str]) -> dict[str, By]:
    """A total goes before a part's scalar of the same name."""
    kinds = {module: part.by for run in runs for module, part in run.parts.items()}
    found: dict[str, By] = {}
    if kinds:
        others = rows.loc[~rows["name"].isin(own), ["module", "name"]].drop_duplicates()
        for module, name in zip(others["module"].tolist(), others["name"].tolist(), strict=True):
            found[name] = kinds.get(module) if found.get(name, True) else None
    return found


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
        variable = find_variable(variables, name)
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
    rows: pd.DataFrame, origin: Origin, points: Mapping[Point, Sequence[Run]], by: By
) -> tuple[tuple[Metric, ...], pd.DataFrame]:
    point_of = {
        (run.id, point[-1]) if by else run.id: index
        for index, (point, runs) in enumerate(points.items())
        for run in runs
    }
    places = zip(rows["run"], rows[PART], strict=True) if by else rows["run"]
    rows = rows.assign(point=[point_of.get(place, -1) for place in places])
    rows = rows[rows["point"] >= 0]
    if rows.empty:
        kinds = sorted({part.by for run in origin.runs.values() for part in run.parts.values()})
        hint = "".join(f". For rows of single {kind}s, give by='{kind}'" for kind in kinds)
        raise RekeysimError(f"these results hold no metrics{'' if by else hint}")
    keys = list(zip(rows["module"].tolist(), rows["name"].tolist(), strict=True))
    # All parts share one metric of each name, which any of their modules describes.
    described_by = {(by, name): (module, name) for module, name in keys} if by else {}
    keys = [(by, name) for _, name in keys] if by else keys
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
        kind = declared_kinds().get(name, UNKNOWN) if by else kind_of(name, provenance)
        # The user may have turned a frame's ratios into percentages.
        kind = UNKNOWN if least < kind.least or most > kind.most else kind
        metrics.append(
            Metric(label, module, name, attributes.get("title", ""), attributes.get("unit", ""), kind)
        )
    return tuple(metrics), samples


def find_variable(variables: Sequence[Variable], name: str) -> Variable:
    for wanted in (name, f"${name}"):
        for variable in variables:
            if variable.name == wanted:
                return variable
    if name in NOUNS:
        raise RekeysimError(f"{name} is a variable only with --by {name}, or by='{name}' in Python.")
    raise _unknown("iteration variable", name, [variable.name for variable in variables])


def _unknown(kind: str, name: str, known: Sequence[str]) -> RekeysimError:
    if close := difflib.get_close_matches(name, known, n=1):
        hint = f"Did you mean {close[0]}?"
    else:
        hint = f"They have: {', '.join(known[:40]) or 'none'}{', ...' if len(known) > 40 else '.'}"
    return RekeysimError(f"these results have no {kind} {name!r}. {hint}")
