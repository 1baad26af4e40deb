"""Which figures `rekeysim plot` draws, and what their files are called."""

import itertools
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Chart, Kind, plan_chart
from rekeysim._plots.contest import contest_charts
from rekeysim._plots.files import file_stem
from rekeysim._results.gaps import examples
from rekeysim._results.study import ALL_METRICS, Metric, Study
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
class _Figures:
    metrics: tuple[str, ...]
    x: str | None = None
    against: str | None = None
    col: str | None = None
    log: bool | None = None

    def suit(self, study: Study) -> bool:
        """A user's config may have a shipped name and other contents."""
        recorded = {metric.name for metric in study.metrics} | {None}
        variables = {variable.name for variable in study.variables} | {None}
        return {*self.metrics, self.against} <= recorded and {self.x, self.col} <= variables


# The shipped studies whose result is not in the headline metrics.
_STUDY_FIGURES = {
    "Formula": _Figures(("outOfSyncRatio",), log=True),
    "FormulaJitter": _Figures(("outOfSyncRatio",), log=True),
    "Laboratory": _Figures(("pingAnsweredRatio", "pingRtt")),
    "OmitSingle": _Figures(("pingAnsweredRatio", "resets")),
    "OmitBurst": _Figures(("pingAnsweredRatio", "resets")),
    "LinkCut": _Figures(("pingAnsweredRatio", "resets")),
    "KeyFailure": _Figures(("decipheredRatio", "resets")),
    "KeyPeriod": _Figures(("goodput", "pingAnsweredRatio")),
    "Endurance": _Figures(("pingAnsweredRatio", "keyChanges")),
    "Adaptive": _Figures(("dataBitsPerKeyBit", "keyChanges")),
    "L2Ping": _Figures(("pingRtt",), x="scenario"),
    "L2Throughput": _Figures(("goodput",), x="scenario"),
    "L2SteadyState": _Figures(("goodput", "latency")),
    "L2Rotation": _Figures(("keyAge", "keyChanges")),
    "L2Starvation": _Figures(("decipheredRatio", "keyAgeMax")),
    "L2ShimLoss": _Figures(("decipheredRatio", "outOfSyncRatio")),
    "IkeInterval": _Figures(("outOfSyncRatio", "controlBytes")),
    "IkeVolume": _Figures(("latency", "keyChangeDelay")),
    "IkeHandshake": _Figures(("controlBytes", "handshakeDelay")),
    "IkeLoss": _Figures(("decipheredRatio", "timeWithoutKey")),
    "IkeCollisions": _Figures(("rekeyCollisions",)),
    "IkeRestart": _Figures(("decipheredRatio",)),
    "Epsilon": _Figures(("epsilon", "epsilonCipher"), against="goodput", col="suite"),
    "Steady": _Figures(("keyReuse",)),
    "Latency": _Figures(("pingRtt", "keyChangeDelay", "handshakeDelay")),
    "UpdateFrequency": _Figures(("goodput", "decipheredRatio", "keyChanges")),
    "ReuseDistance": _Figures(("keyReuse", "keyBitsGenerated")),
    "ReuseStep": _Figures(("keyReuse",)),
    "Buffers": _Figures(("decipheredRatio", "starvationTime")),
    "Forgery": _Figures(("keyBitsDrained", "keyBitsStored", "decipheredRatio")),
    "PpkThroughput": _Figures(("goodput",)),
    "PpkPolicy": _Figures(("decipheredRatio", "ppkCoverage", "ppkAgeMax")),
    "PpkRenewal": _Figures(("controlBytes", "ppksAgreed")),
    "PpkRotation": _Figures(("ppksAgreed", "ppkAge", "decipheredRatio"), col="outage"),
    "Ftp": _Figures(("goodput",), x="protection"),
    "ProcessingTime": _Figures(("latency",), col="direction"),
    "RefreshPeriod": _Figures(("decipheredRatio", "latency")),
    "BrokerLoad": _Figures(("brokerUtilization", "ppkDelay")),
}


@dataclass(frozen=True)
class ChartSet:
    by_name: Mapping[str, Chart]
    warnings: tuple[str, ...]
    #: Names of figures that belong to the set but have no runs.
    left_out: tuple[str, ...] = ()


def default_charts(study: Study, width: float | str | None = None) -> ChartSet:
    if (contest := ChartSet(*contest_charts(study, width))).by_name:
        return contest
    if (own := _STUDY_FIGURES.get(study.config)) and own.suit(study):
        return chosen_charts(
            study, own.metrics, own.x, against=own.against, col=own.col, log=own.log, width=width
        )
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
    against: str | None = None,
    log: bool | None = None,
    formula: bool = True,
) -> ChartSet:
    """One chart a metric. Names carry the choices, so that one choice does not overwrite another."""
    metrics = study.find_metrics(metric_names) or study.headline_metrics()
    if not metric_names and len(metrics) > _MAX_DEFAULT_FIGURES:
        raise RekeysimError(
            f"these results have {len(metrics)} metrics. Choose some, as in "
            f"--metric {shlex.quote(metrics[0].name)}; "
            "'rekeysim summary' lists them."
        )
    other = one_metric(study, against) if against else None
    summary = summarize_study(study, list(dict.fromkeys([*metrics, other] if other else metrics)))
    roles = {"against": against, "x": x, "y": y, "hue": hue, "row": row, "col": col}
    choices: list[str] = [kind] if kind else []
    choices += [] if log is None else ["log" if log else "linear"]
    choices += [] if formula else ["noformula"]
    choices += [f"{role}={name}" for role, name in roles.items() if name]
    choices += [f"{name}={'+'.join(map(spell, study.variable(name).values))}" for name in selected]
    charts: dict[str, Chart] = {}
    for metric in metrics:
        stem = name = file_stem([study.config, metric.name, *choices])
        for copy in itertools.count(2):
            if name not in charts:
                break
            name = f"{stem}-{copy}"
        charts[name] = plan_chart(
            summary,
            metric,
            x,
            hue,
            kind=kind,
            y=y,
            row=row,
            col=col,
            width=width,
            against=other,
            log=log,
            formula=formula,
        )
    return ChartSet(charts, summary.warnings)


def one_metric(study: Study, name: str) -> Metric:
    metrics = study.find_metrics([name])
    if len(metrics) > 1 and name == ALL_METRICS:
        raise RekeysimError(f"a figure cannot show all metrics. Name one, such as {metrics[0].name!r}.")
    if len(metrics) > 1:
        raise RekeysimError(f"{len(metrics)} modules record {name}. Name one, such as {metrics[0].name!r}.")
    return metrics[0]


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
