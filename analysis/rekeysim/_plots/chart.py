"""What a figure shows, and the plan of one that has a metric's means against a variable."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rekeysim._errors import RekeysimError
from rekeysim._formula.probability import METRICS as FORMULA_METRICS
from rekeysim._formula.recorded import formula_at_points
from rekeysim._plots.labels import Labels
from rekeysim._plots.layout import CURVE_KINDS, NETWORK_KINDS, Layout, Panel, lay_out
from rekeysim._plots.maths import as_typed
from rekeysim._results.intervals import Interval
from rekeysim._results.kinds import Unseen
from rekeysim._results.study import ALL_METRICS, Metric, Study
from rekeysim._results.summary import UNSEEN, Summary
from rekeysim._results.variables import Value, spell

Kind = Literal["line", "bar", "heatmap"]

FORMULA = "formula_value"
# These span many powers of ten.
_LOGARITHMIC_METRICS = ("epsilon", "epsilonCipher")


@dataclass(frozen=True, eq=False)
class Cells:
    """One panel's numbers, with a row for each value of `hue` and a column for each value of `x`."""

    #: NaN wherever there is nothing to draw.
    mean: NDArray[np.float64]
    #: How far the interval reaches below the mean, and then how far above it.
    whiskers: NDArray[np.float64]
    #: Why there is nothing to draw, by row and column.
    gaps: dict[tuple[int, int], str]
    #: The events that were not seen, which have no whiskers.
    unseen: dict[tuple[int, int], Unseen]
    #: The formula for UDP control, if the chart has it. NaN where it does not apply.
    formula: NDArray[np.float64] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Chart(Layout):
    config: str
    metric: Metric
    #: The summary's rows for this metric, with a column `FORMULA` if that is drawn.
    table: pd.DataFrame
    #: Whether the metric's axis is logarithmic.
    log: bool = False
    #: The same layout for the metric on the horizontal axis. The values of `x` then label the points.
    against: "Chart | None" = None
    #: For a figure with a layout of its own, in place of the one that the other fields describe.
    drawn_by: Callable[["Chart"], Figure] | None = None
    interval: Interval = "t"
    labels: Labels = field(default_factory=Labels)
    #: In place of the config's name.
    title: str = ""
    #: What a report says first of it.
    caption: str = ""
    #: Who published `marks`. Each has a `value`, and the values of the variables that place it.
    source: str = ""
    marks: tuple[Mapping[str, Value], ...] = ()
    #: What a label can name in it, besides variables and metrics.
    words: tuple[str, ...] = ()

    @property
    def numbers(self) -> pd.DataFrame:
        """The summary's rows for all that is drawn."""
        return pd.concat([self.table, self.against.table], ignore_index=True) if self.against else self.table

    def rows(self, panel: Panel) -> pd.DataFrame:
        rows = self.table
        for facet, value in zip(self.facets, panel, strict=True):
            rows = rows[rows[facet.name] == value]
        return rows

    def heading(self, notes: Iterable[str]) -> list[str]:
        constants = ", ".join(self.labels.describe(each, each.values[0]) for each in self.constants)
        return self.labels.heading(self.title or self.config, constants, notes)

    def panel_title(self, panel: Panel) -> str:
        return "\n".join(self.labels.describe(*pair) for pair in zip(self.facets, panel, strict=True))

    def cells(self, panel: Panel, divisor: float) -> Cells:
        rows = self.rows(panel)
        down, across = (
            [axis.values.index(value) for value in rows[axis.name]] if axis else [0] * len(rows)
            for axis in (self.hue, self.x)
        )
        height, length = (len(axis.values) if axis else 1 for axis in (self.hue, self.x))
        mean, formula = np.full((2, height, length), np.nan)
        reach = np.full((2, height, length), np.nan)
        mean[down, across] = rows["mean"] / divisor
        reach[:, down, across] = whiskers(rows) / divisor
        measured = dict(zip(zip(down, across, strict=True), rows[UNSEEN], strict=True))
        unseen = {place: event for place, event in measured.items() if event}
        shown = np.isfinite(mean) & (mean > 0 if self.log else True)
        gaps = {
            place: f"{mean[place]:g}".replace("nan", "NaN") if place in measured else "no runs"
            for place in itertools.product(range(height), range(length))
            if not shown[place]
        }
        gaps |= {place: event.mark for place, event in unseen.items() if place in gaps}
        if FORMULA not in rows:
            return Cells(np.where(shown, mean, np.nan), reach, gaps, unseen)
        formula[down, across] = rows[FORMULA] / divisor
        formula[formula <= 0 if self.log else False] = np.nan
        return Cells(np.where(shown, mean, np.nan), reach, gaps, unseen, formula)


def free_chart(study: Study, subject: str, table: pd.DataFrame, draw: Callable[[], Figure]) -> Chart:
    """For a figure that is about no single metric, and has a layout of its own."""
    layout, metric = Layout(None, None, (), (), "line", (), 0), Metric(as_typed(subject), "", "", "", "")
    return Chart(**vars(layout), config=study.config, metric=metric, table=table, drawn_by=lambda _: draw())


def choices(study: Study, selected: Iterable[str]) -> list[str]:
    """The values that ``--where`` has left, for a file's name."""
    return [f"{name}={'+'.join(map(spell, study.values_of(name)))}" for name in selected]


def whiskers(rows: pd.DataFrame) -> NDArray[np.float64]:
    """For ``errorbar``. The bound on an event that was not seen would dwarf all else, so it is not drawn."""
    reach = np.array([rows["mean"] - rows["ci_low"], rows["ci_high"] - rows["mean"]])
    return np.where(rows[UNSEEN].isna(), reach, np.nan)


def unseen_captions(rows: pd.DataFrame) -> list[str]:
    """What the points without whiskers stand for, such as ``None in 1,200 packets or more``."""
    alike: dict[tuple[str, str], list[Unseen]] = {}
    for event in rows[UNSEEN].dropna():
        alike.setdefault((event.claim, event.noun), []).append(event)
    captions = []
    for events in alike.values():
        fewest = min(events, key=lambda event: event.count)
        captions.append(fewest.words + " or more" * any(event.count > fewest.count for event in events))
    return captions


def one_metric(study: Study, name: str) -> Metric:
    metrics = study.find_metrics([name])
    if len(metrics) > 1 and name == ALL_METRICS:
        raise RekeysimError(f"a figure cannot show all metrics. Name one, such as {metrics[0].name!r}.")
    if len(metrics) > 1:
        raise RekeysimError(f"{len(metrics)} modules record {name}. Name one, such as {metrics[0].name!r}.")
    return metrics[0]


def fixed_values(study: Study, where: Mapping[str, Value]) -> dict[str, Value] | None:
    """The values as the study has them, or None if no run has them all."""
    wanted = {study.variable(name).name: study.variable(name).find(value) for name, value in where.items()}
    for point in study.points:
        found = {v.name: value for v, value in zip(study.variables, point, strict=True) if v.name in wanted}
        if found == wanted:
            return found
    return None


def plan_chart(
    summary: Summary,
    metric: Metric,
    x: str | None = None,
    hue: str | None = None,
    fixed: Mapping[str, Value] | None = None,
    *,
    kind: Kind | None = None,
    y: str | None = None,
    row: str | None = None,
    col: str | None = None,
    width: float | str | None = None,
    against: Metric | None = None,
    log: bool | None = None,
    formula: bool = True,
) -> Chart:
    """Lay out the rows of `summary` that have the `fixed` values. There must be some."""
    study = summary.study
    rows = summary.table
    for name, value in (fixed or {}).items():
        rows = rows[rows[name] == value]
    table = rows[rows["metric"] == metric.name]

    kind = kind or ("heatmap" if y else "line" if against or log else None)
    if kind != "line" and (against or log):
        feature = "one metric against another" if against else "a logarithmic axis"
        raise RekeysimError(f"only lines can show {feature}. Leave out kind and y.")
    _check_kind(kind, hue, y)
    wishes = {"x": x, "y": y, "hue": hue, "row": row, "col": col}
    layout = lay_out(study.variables, table, kind, wishes, width)
    if formula and metric.scalar in FORMULA_METRICS and layout.kind != "heatmap" and not against:
        table = _with_formula(summary, table, metric.scalar)
    table = table.reset_index(drop=True)
    log = layout.kind == "line" and _suits_logarithm(metric, table) if log is None else log
    chart = Chart(**vars(layout), config=study.config, metric=metric, table=table, log=log)
    chart = replace(chart, interval=study.interval)
    if against is None:
        return chart
    other = rows[rows["metric"] == against.name].reset_index(drop=True)
    return replace(
        chart, against=replace(chart, metric=against, table=other, log=_suits_logarithm(against, other))
    )


def _with_formula(summary: Summary, table: pd.DataFrame, metric: str) -> pd.DataFrame:
    values = np.array(formula_at_points(summary.study, metric))[table.index // len(summary.metrics)]
    return table if np.isnan(values).all() else table.assign(**{FORMULA: values})


def _suits_logarithm(metric: Metric, table: pd.DataFrame) -> bool:
    return metric.scalar in _LOGARITHMIC_METRICS and bool((table["mean"] > 0).any())


def _check_kind(kind: Kind | None, hue: str | None, y: str | None) -> None:
    if kind not in (None, *get_args(Kind)):
        kinds = ", ".join((*get_args(Kind), *CURVE_KINDS, *NETWORK_KINDS))
        raise RekeysimError(f"there is no kind of figure {kind!r}. Choose from: {kinds}.")
    if kind == "heatmap" and hue:
        raise RekeysimError(f"a heat map has no series. Give {hue} as y, row or col instead of hue.")
    if kind != "heatmap" and y:
        raise RekeysimError(f"only a heat map has a variable on its y axis. Give {y} as hue instead of y.")
