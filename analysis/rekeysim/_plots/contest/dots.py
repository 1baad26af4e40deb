"""Panels with a band for each value of `y`, and in it a dot for each value of `hue`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rekeysim._plots.chart import whiskers
from rekeysim._plots.contest.parts import Contest, add_title_and_key, dot, make_logarithmic
from rekeysim._plots.labels import Labels
from rekeysim._plots.paper import PaperFigure
from rekeysim._plots.style import (
    COLOURS,
    FONT_SIZE,
    LETTERS_PER_INCH,
    SMALL_FONT_SIZE,
    plain,
    style_axes,
)
from rekeysim._results.study import Metric
from rekeysim._results.variables import Value

CONTROL, RECOVERY = "controlRate", "recoveryTime"
# In inches.
_NAMES_WIDTH = 1.6
_NARROWEST_PANEL = 1.35


@dataclass(frozen=True)
class Axis:
    metric: str
    label: str
    unit: str
    factor: float = 1
    log: bool = False
    from_zero: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    axis: Axis
    where: Mapping[str, Value]

    def rows(self, table: pd.DataFrame, metric: str | None = None) -> pd.DataFrame:
        rows = table[table["metric"] == (metric or self.axis.metric)]
        for name, value in self.where.items():
            rows = rows[rows[name] == value]
        return rows

    def recovered(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.rows(table, "recovered") if self.axis.metric == RECOVERY else table.iloc[:0]


_AXES = {
    "decipheredRatio": Axis("decipheredRatio", "packets delivered", "%", 100),
    "rekeyingLossRatio": Axis("rekeyingLossRatio", "loss from rekeying", "%", 100, from_zero=True),
    "keyAge": Axis("keyAge", "mean key age", "s", log=True),
    "controlBytes": Axis(CONTROL, "control traffic", "kbps", 1e-3, from_zero=True),
    RECOVERY: Axis(RECOVERY, "recovery time", "s", from_zero=True),
}


def axis_of(metric: Metric, labels: Labels) -> Axis:
    axis = _AXES.get(metric.name, Axis(metric.name, labels.metric(metric), metric.unit))
    return replace(axis, label=labels.names.get(metric.name, axis.label))


def draw_dots(contest: Contest, panels: Sequence[Panel]) -> Figure:
    count = len(contest.roles["y"].values)
    columns = max(1, min(len(panels), int((contest.width - _NAMES_WIDTH) / _NARROWEST_PANEL)))
    rows = math.ceil(len(panels) / columns)
    figure = PaperFigure((contest.width, 0.65 + rows * (0.6 + 0.33 * count)))
    figure.set_layout_engine("constrained", wspace=0.06)
    is_one_scale = len({panel.axis for panel in panels}) == 1
    grid = list(figure.subplots(rows, columns, sharex=is_one_scale, sharey=True, squeeze=False).flat)
    while len(grid) > len(panels):
        grid.pop().remove()
    has_bounds = False
    for axes, panel in zip(grid, panels, strict=True):
        has_bounds |= _draw_panel(axes, contest, panel)
        for band in range(0, count, 2):
            axes.axhspan(band - 0.5, band + 0.5, color="0.95", linewidth=0, zorder=0)
        axes.set_ylim(count - 0.5, -0.5)
        axes.set_yticks(range(count), contest.names("y"))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", color="0.85", linewidth=0.5)
        axes.tick_params(labelbottom=True)
        label = contest.labels.at("xlabel", panel.axis.label, panel.axis.unit)
        axes.set_xlabel(plain(label, 40), fontsize=FONT_SIZE)
        axes.set_title(plain(panel.title, int((contest.width - 1) * LETTERS_PER_INCH)), fontsize=FONT_SIZE)
        style_axes(axes)
    for axes in grid[::columns]:
        axes.set_ylabel(plain(contest.labels.at("ylabel", ""), 36), fontsize=FONT_SIZE)
    for axes, panel in zip(grid, panels, strict=True):
        if panel.axis.from_zero:
            axes.set_xlim(left=-0.03 * axes.get_xlim()[1])
    handles = [Line2D([], [], linestyle="none", **dot(index)) for index in range(len(contest.names("hue")))]
    note = "an arrow marks a lower bound, as some runs did not recover" if has_bounds else ""
    add_title_and_key(figure, contest, handles, note)
    return figure


def _draw_panel(axes: Axes, contest: Contest, panel: Panel) -> bool:
    """Returns whether some mean is only a lower bound."""
    bands, series = contest.roles["y"], contest.roles["hue"]
    recovered = panel.recovered(contest.table).set_index([bands.name, series.name])["mean"]
    rows = panel.rows(contest.table)
    shown = np.isfinite(rows["mean"]) & ((rows["mean"] > 0) | (not panel.axis.log))
    points = {(row[bands.name], row[series.name]): row for row in rows.assign(shown=shown).to_dict("records")}
    for (index, hue), (band, contestant) in product(enumerate(series.values), enumerate(bands.values)):
        y = band + 0.8 * ((index + 0.5) / len(series.values) - 0.5)
        row = points.get((contestant, hue))
        if not row or not row["shown"]:
            reason = f"{row['mean']:g}".replace("nan", "NaN") if row else "no runs"
            style: dict[str, Any] = {"fontsize": SMALL_FONT_SIZE, "color": COLOURS[index], "va": "center"}
            axes.text(0.03, y, reason, transform=axes.get_yaxis_transform(), **style)
            continue
        mean, bars = panel.axis.factor * row["mean"], panel.axis.factor * whiskers(pd.DataFrame([row]))
        axes.errorbar(mean, y, xerr=bars, elinewidth=0.9, **dot(index))
        if recovered.get((contestant, hue), 1) < 1:
            arrow = {"arrowstyle": "<-", "color": COLOURS[index], "linewidth": 0.8}
            axes.annotate("", (mean, y), (14, 0), textcoords="offset points", arrowprops=arrow)
    if panel.axis.log and shown.any():
        make_logarithmic(axes)
    elif axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator("auto", min_n_ticks=3, steps=[1, 2, 5, 10]))
    return bool((recovered < 1).any())
