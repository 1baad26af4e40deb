"""Which figures `rekeysim plot` draws, and what their files are called."""

import itertools
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._plots import contest, curves
from rekeysim._plots.chart import Chart, choices, fixed_values, one_metric, plan_chart
from rekeysim._plots.declarations import Declaration, Table, declarations
from rekeysim._plots.files import file_stem
from rekeysim._plots.labels import PLACEHOLDER, Labels, filled
from rekeysim._plots.layout import CURVE_KINDS, NETWORK_KINDS
from rekeysim._plots.look import USUAL, Look
from rekeysim._results.folders import FOLDER
from rekeysim._results.gaps import examples
from rekeysim._results.study import Metric, Study
from rekeysim._results.summary import Summary, summarize_study
from rekeysim._results.variables import spell

_MAX_DEFAULT_FIGURES = 12
# In the order in which they stand in a file's name.
_ROLES = ("against", "x", "y", "hue", "row", "col")

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class ChartSet:
    by_name: Mapping[str, Chart]
    warnings: tuple[str, ...]
    #: Names of figures that belong to the set but have no runs.
    left_out: tuple[str, ...] = ()


def default_charts(study: Study, look: Look = USUAL) -> ChartSet:
    """The figures that the study declares, or else one for each headline metric."""
    declared = ChartSet({}, ())
    for declaration in declarations(study)[1]:
        try:
            needs = _needs(study, declaration)
        except RekeysimError as error:
            # A user's config may have a shipped name and other contents.
            note = f"{declaration.place} is not drawn: {error}"
            declared = ChartSet({}, (note,) * declaration.is_own)
            continue
        if needs and (declared := _declared_charts(study, declaration, needs, look)).by_name:
            return declared
    others = chosen_charts(study, look=look)
    return replace(declared, by_name=others.by_name, warnings=_once(others.warnings + declared.warnings))


def chosen_charts(
    study: Study,
    metric_names: Sequence[str] = (),
    selected: Sequence[str] = (),
    look: Look = USUAL,
    **layout: Any,
) -> ChartSet:
    """One chart a metric. `layout` has the options of `rekeysim.plot`."""
    metrics = _chosen_metrics(study, metric_names)
    summary = summarize_study(study, _once([*metrics, *_against(study, layout)]))
    labels = look.words(declarations(study)[0])
    charts = _ordinary_charts(summary, metrics, layout, choices(study, selected), labels, look)
    return ChartSet(by_name(charts), summary.warnings)


def chosen_curves(
    study: Study, metric_names: Sequence[str], selected: Sequence[str], look: Look, figure: Table
) -> ChartSet:
    """One chart for each vector of `figure`, or else for each metric."""
    metrics = [] if figure["vector"] else _chosen_metrics(study, metric_names)
    where = choices(study, selected) + _conditions(figure)
    charts, notes = _curve_charts(study, metrics, figure, where, look.words(declarations(study)[0]), look)
    ending = f"-by-{study.by}" if study.by else ""
    return ChartSet(by_name((name + ending, each) for name, each in charts), _once([*study.warnings, *notes]))


def _chosen_metrics(study: Study, names: Sequence[str]) -> list[Metric]:
    metrics = study.find_metrics(names) or study.headline_metrics()
    if not names and len(metrics) > _MAX_DEFAULT_FIGURES:
        raise RekeysimError(
            f"these results have {len(metrics)} metrics. Choose some, as in "
            f"--metric {shlex.quote(metrics[0].name)}; "
            "'rekeysim summary' lists them."
        )
    return metrics


def _is_curve(figure: Table) -> bool:
    return figure.get("kind") in CURVE_KINDS or "vector" in figure


def _conditions(figure: Table) -> list[str]:
    lists = {name: x if isinstance(x, list | tuple) else [x] for name, x in figure.get("where", {}).items()}
    return [f"{name}={'+'.join(map(spell, values))}" for name, values in lists.items()]


def _needs(study: Study, declaration: Declaration) -> list[tuple[Table, list[Metric]]]:
    """Each figure with its metrics. Raises if the results lack what a figure needs that is not optional."""
    found = []
    for figure in (each for each in declaration.figures if each.get("kind") not in NETWORK_KINDS):
        try:
            if figure.get("kind") in contest.KINDS:
                found.append((figure, contest.needs(study, figure)))
                continue
            roles = (figure[role] for role in _ROLES[1:] if role in figure)
            for name in (*roles, *figure.get("where", ()), *figure.get("expect", ())):
                if name != curves.MODULE or "vector" not in figure:
                    study.variable(name)
            found.append((figure, study.find_metrics(figure.get("metric", ())) + _against(study, figure)))
        except RekeysimError:
            if not figure.get("optional"):
                raise
    return found


def _declared_charts(
    study: Study, declaration: Declaration, needs: list[tuple[Table, list[Metric]]], look: Look
) -> ChartSet:
    means = [(figure, metrics) for figure, metrics in needs if not _is_curve(figure)]
    summary = summarize_study(study, _once(metric for _, metrics in means for metric in metrics))
    is_explained = all(contest.explains_gaps(summary, figure) for figure, _ in means)
    notes = list(study.warnings if is_explained else summary.warnings)
    charts: list[tuple[str, Chart]] = []
    left_out = []
    for figure, needed in needs:
        labels = look.words(declaration.labels, figure)
        for name in PLACEHOLDER.findall(" ".join(figure.get(key, "") for key in ("title", "note", "suffix"))):
            if name not in summary.table and declaration.is_own:
                notes.append(f"{declaration.place}: {{{name}}} is no variable, so its sentence is left out")
        if figure.get("kind") in contest.KINDS:
            charts += contest.charts(summary, figure, needed, labels, look)
            continue
        where = _conditions(figure)
        name = figure.get("name") or f"{study.config}-{needed[0].name if needed else figure['vector'][0]}"
        if (
            fixed_values(study, {n: x for n, x in figure.get("where", {}).items() if n != curves.MODULE})
            is None
        ):
            left_out.append(name)
            notes.append(f"{name} is not drawn: its runs, with {', '.join(where)}, are missing")
            continue
        metrics = study.find_metrics(figure.get("metric", ()))
        try:
            if _is_curve(figure):
                own, gaps = _curve_charts(study, metrics, {"kind": "time", **figure}, where, labels, look)
            else:
                own = list(_ordinary_charts(summary, metrics, figure, where, labels, look))
                gaps = [note for name, chart in own if (note := _missing_points(study, figure, name, chart))]
        except curves.NotRecordedError as error:
            # Vectors are off unless the user wants them.
            left_out.append(name)
            own, gaps = [], [] if figure.get("optional") else [f"{name} is not drawn: {error}"]
        except RekeysimError as error:
            raise RekeysimError(f"{declaration.place}: {error}") from None
        charts += own
        notes += gaps
    return ChartSet(by_name(charts), _once(notes), tuple(left_out))


def _ordinary_charts(
    summary: Summary, metrics: Sequence[Metric], figure: Table, where: list[str], labels: Labels, look: Look
) -> Iterator[tuple[str, Chart]]:
    """Names carry the choices, so that one choice does not overwrite another."""
    study = summary.study
    layout = {key: figure[key] for key in ("kind", "log", "formula", *_ROLES) if figure.get(key) is not None}
    chosen = [layout["kind"]] if "kind" in layout else []
    chosen += ["log" if layout["log"] else "linear"] if "log" in layout else []
    chosen += [] if layout.get("formula", True) else ["noformula"]
    chosen += [f"{role}={layout[role]}" for role in _ROLES if layout.get(role)]
    layout["against"] = next(iter(_against(study, figure)), None)
    layout["fixed"] = fixed_values(study, figure.get("where", {}))
    for metric in metrics:
        chart = plan_chart(summary, metric, width=look.width, **layout)
        if published := figure.get("published"):
            chart = _with_marks(study, chart, published)
        yield _named(chart, figure, [*chosen, *where], len(metrics), labels)


def _curve_charts(
    study: Study, metrics: Sequence[Metric], figure: Table, where: list[str], labels: Labels, look: Look
) -> tuple[list[tuple[str, Chart]], list[str]]:
    """With warnings."""
    planned = [curves.scalar_chart(study, metric, figure, look.width) for metric in metrics]
    planned += [curves.vector_chart(study, name, figure, look.width) for name in figure.get("vector", ())]
    chosen = ["vector"] * (figure["kind"] == "cdf" and not metrics) + [figure["kind"]]
    chosen += [flag for flag in ("rate", "log") if figure.get(flag)]
    chosen += [f"{key}={spell(figure[key])}" for key in ("start", "end", "bin", *_ROLES) if key in figure]
    charts = [_named(chart, figure, [*chosen, *where], len(planned), labels) for chart, _ in planned]
    return charts, [note for _, notes in planned for note in notes]


def _named(chart: Chart, figure: Table, chosen: list[str], count: int, labels: Labels) -> tuple[str, Chart]:
    """One of the `count` charts of a figure, with its words."""
    parts = [chart.config, chart.metric.name, *chosen]
    if "name" in figure:
        parts = [figure["name"], *[chart.metric.name] * (count > 1)]
    title = filled(figure.get("title", ""), chart.table)
    return "-".join(parts), replace(chart, labels=labels, title=title, caption=figure.get("caption", ""))


def _with_marks(study: Study, chart: Chart, published: Table) -> Chart:
    """A point is left out if the chart has no runs at its place."""
    if chart.x is None or chart.against or chart.kind == "heatmap":
        raise RekeysimError("published points need lines or bars over a variable. Name one as x.")
    marks, placed = [], [chart.x, *(each for each in chart.facets if each.name != FOLDER)]
    for point in published["points"]:
        if lacking := [each.name for each in placed if each.name not in point]:
            raise RekeysimError(f"a published point has no {lacking[0]}, so it has no place. Add it.")
        place = {name: study.variable(name).find(value) for name, value in point.items() if name != "value"}
        if (chart.table[list(place)] == pd.Series(place)).all(axis=1).any():
            marks.append({**place, "value": point["value"]})
    return replace(chart, source=published["source"], marks=tuple(marks))


def _missing_points(study: Study, figure: Table, name: str, chart: Chart) -> str:
    expected = {study.variable(key): values for key, values in figure.get("expect", {}).items()}
    drawn = set(zip(*(chart.table[variable.name] for variable in expected), strict=True)) or {()}
    wanted = list(itertools.product(*([(v, x) for x in values] for v, values in expected.items())))
    lacking = [
        ", ".join(f"{variable.name}={spell(value)}" for variable, value in point)
        for point in wanted
        if tuple(variable.find(value) for variable, value in point) not in drawn
    ]
    listed = examples(lacking, len(lacking))
    return f"{name} is missing {len(lacking)} of its {len(wanted)} points: {listed}" if lacking else ""


def _against(study: Study, figure: Table) -> list[Metric]:
    return [one_metric(study, figure["against"])] if figure.get("against") else []


def by_name(charts: Iterable[tuple[str, Chart]]) -> dict[str, Chart]:
    named: dict[str, Chart] = {}
    for wanted, chart in charts:
        stem = file_stem([wanted])
        names = (f"{stem}-{copy}" if copy > 1 else stem for copy in itertools.count(1))
        named[next(name for name in names if name not in named)] = chart
    return named


def _once(items: Iterable[_Item]) -> tuple[_Item, ...]:
    return tuple(dict.fromkeys(items))
