"""Which figures `rekeysim plot` draws, and what their files are called."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Chart, Kind, plan_chart
from rekeysim._plots.files import file_stem
from rekeysim._results.gaps import examples
from rekeysim._results.study import Study
from rekeysim._results.summary import summarize_study
from rekeysim._results.variables import spell

_MAX_DEFAULT_FIGURES = 12

# Marksteiner, Rainer and Maurhart: the sweep of their Table III, and their Figures 7 to 10.
_TABLE_III: dict[str, tuple[float, ...]] = {
    "installedSas": (5, 15, 40, 70),
    "keyInterval": (25, 50, 100, 200),
    "dataRate": (1, 1.5, 1.7, 1.9),
}
_PAPER_FIGURES = {
    "figure7": ("decipheredRatio", "dataRate", "installedSas", 5),
    "figure8": ("outOfSyncRatio", "dataRate", "installedSas", 5),
    "figure9": ("decipheredRatio", "installedSas", "dataRate", 1.5),
    "figure10": ("outOfSyncRatio", "installedSas", "dataRate", 1.5),
}


@dataclass(frozen=True)
class ChartSet:
    by_name: Mapping[str, Chart]
    warnings: tuple[str, ...]
    #: Names of figures that belong to the set but have no runs.
    left_out: tuple[str, ...] = ()


def default_charts(study: Study, width: float | str | None = None) -> ChartSet:
    is_paper = (
        study.config == "TableIII"
        and {variable.name for variable in study.variables} >= _TABLE_III.keys()
        and {metric.name for metric in study.metrics} >= {figure[0] for figure in _PAPER_FIGURES.values()}
    )
    if not is_paper:
        return chosen_charts(study, width=width)
    paper = _paper_charts(study, width)
    if paper.by_name:
        return paper
    others = chosen_charts(study, width=width)
    return ChartSet(others.by_name, tuple(dict.fromkeys(others.warnings + paper.warnings)), paper.left_out)


def chosen_charts(
    study: Study,
    metric_names: Sequence[str] = (),
    x: str | None = None,
    hue: str | None = None,
    selected: Sequence[str] = (),
    *,
    kind: Kind | None = None,
    y: str | None = None,
    row: str | None = None,
    col: str | None = None,
    width: float | str | None = None,
) -> ChartSet:
    """One chart a metric. Names carry the choices, so that one choice does not overwrite another."""
    metrics = study.find_metrics(metric_names) or study.headline_metrics()
    if not metric_names and len(metrics) > _MAX_DEFAULT_FIGURES:
        raise RekeysimError(
            f"these results have {len(metrics)} metrics. Choose some, as in --metric '{metrics[0].name}'; "
            "'rekeysim summary' lists them."
        )
    summary = summarize_study(study, metrics)
    roles = {"x": x, "y": y, "hue": hue, "row": row, "col": col}
    choices: list[str] = [kind] if kind else []
    choices += [f"{role}={name}" for role, name in roles.items() if name]
    choices += [f"{name}={'+'.join(map(spell, study.variable(name).values))}" for name in selected]
    charts: dict[str, Chart] = {}
    for metric in metrics:
        stem = name = file_stem([study.config, metric.name, *choices])
        for copy in itertools.count(2):
            if name not in charts:
                break
            name = f"{stem}-{copy}"
        charts[name] = plan_chart(summary, metric, x, hue, kind=kind, y=y, row=row, col=col, width=width)
    return ChartSet(charts, summary.warnings)


def _paper_charts(study: Study, width: float | str | None) -> ChartSet:
    summary = summarize_study(study, study.find_metrics(figure[0] for figure in _PAPER_FIGURES.values()))
    charts = {}
    notes = list(summary.warnings)
    for name, (metric, hue, constant, value) in _PAPER_FIGURES.items():
        if value not in study.variable(constant).values:
            notes.append(f"{name} is not drawn: its runs, with {constant}={value}, are missing")
            continue
        (found, *_) = study.find_metrics([metric])
        chart = plan_chart(summary, found, "keyInterval", hue, {constant: value}, width=width)
        charts[name] = chart
        drawn = set(zip(chart.table[hue], chart.table["keyInterval"], strict=True))
        wanted = list(itertools.product(_TABLE_III[hue], _TABLE_III["keyInterval"]))
        if lacking := [f"{hue}={a}, keyInterval={b}" for a, b in wanted if (a, b) not in drawn]:
            listed = examples(lacking, len(lacking))
            notes.append(f"{name} is missing {len(lacking)} of the paper's {len(wanted)} points: {listed}")
    return ChartSet(charts, tuple(notes), tuple(name for name in _PAPER_FIGURES if name not in charts))
