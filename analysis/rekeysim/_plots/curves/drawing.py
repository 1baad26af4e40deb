"""Draws curves as steps, each with its band."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter

from rekeysim._plots.chart import Chart
from rekeysim._plots.levels import shade_outages
from rekeysim._plots.paper import BAND, PaperFigure
from rekeysim._plots.scales import prefixed
from rekeysim._plots.series import DASHES
from rekeysim._plots.style import (
    COLOURS,
    FONT_SIZE,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    add_heading,
    add_legend,
    legend_columns,
    plain,
    style_axes,
)
from rekeysim._results.variables import spell
from rekeysim._results.vec import Floats
from rekeysim._results.wiring import Period

#: A column of the table: how many runs the curve's point has, of which ``n`` have a value.
RUNS = "n_runs"
# In inches.
_PANEL_HEIGHT = 2.05
_MARGIN = 0.65
# A logarithmic axis has plain numbers up to here, and powers of ten beyond.
_PLAIN_UP_TO = 10_000


@dataclass(frozen=True)
class Extras:
    #: What is drawn, for the heading.
    notes: Sequence[str]
    #: What a CDF is a share of.
    counted: str = ""
    outages: Sequence[Period] = ()


def draw_curves(chart: Chart, extras: Extras) -> Figure:
    rows, columns, labels, is_cdf = len(chart.grid), len(chart.grid[0]), chart.labels, chart.kind == "cdf"
    letters = int(chart.width * LETTERS_PER_INCH)
    panel_letters = int((chart.width - _MARGIN) * LETTERS_PER_INCH / columns)
    values = chart.table["value" if is_cdf else "mean"].to_numpy()
    values = values[np.isfinite(values) & ((values > 0) | (not chart.log))]
    divisor, unit = prefixed(np.abs(values).max(initial=0), chart.metric.unit)
    metric = labels.metric(chart.metric), unit
    across, up = (
        (metric, (f"cumulative share of {extras.counted}", "")) if is_cdf else (("time", "s"), metric)
    )
    if is_cdf:
        limits = _limits(values / divisor, chart.log)
    else:
        limits = chart.table["bin_start"].min(), chart.table["bin_end"].max()

    figure = PaperFigure(layout="constrained")
    for down, row in enumerate(chart.grid):
        for place, panel in enumerate(row):
            first = next(iter(figure.axes), None)
            axes = figure.add_subplot(rows, columns, down * columns + place + 1, sharex=first, sharey=first)
            if chart.log and values.size:
                (axes.set_xscale if is_cdf else axes.set_yscale)("log")
            _draw_panel(axes, chart, chart.rows(panel), divisor, limits)
            shade_outages(axes, extras.outages)
            axes.set_xlabel(plain(labels.at("xlabel", *across), max(panel_letters, 20)), fontsize=FONT_SIZE)
            axes.set_ylabel(plain(labels.at("ylabel", *up) * (place == 0), 28), fontsize=FONT_SIZE)
            axes.tick_params(which="both", labelleft=place == 0, labelsize=FONT_SIZE)
            axes.set_title(plain(chart.panel_title(panel), panel_letters), fontsize=FONT_SIZE)

    lines = add_heading(figure, chart.heading(extras.notes), letters)
    lines += rows * max(len(axes.get_title().splitlines()) for axes in figure.axes)
    if chart.hue:
        hue = labels.of(chart.hue)
        entries = [plain(spell(value), letters - 10) for value in hue.values]
        handles: list[Artist] = [Line2D([], [], **_style(index)) for index in range(len(entries))]
        add_legend(figure, handles, entries, letters, plain(labels.legend_title(hue), letters))
        lines += math.ceil(len(entries) / legend_columns(entries, letters)) + 1
    figure.set_size_inches(chart.width, rows * _PANEL_HEIGHT + (lines + 0.5) * LINE_HEIGHT)
    return figure


def _limits(values: Floats, log: bool) -> Period:
    if not values.size:
        return 0, 1
    low, high = (np.log10 if log else np.asarray)([values.min(), values.max()])
    margin = 0.05 * ((high - low) or abs(high) or 1)
    return (10 ** (low - margin), 10 ** (high + margin)) if log else (low - margin, high + margin)


def _draw_panel(axes: Axes, chart: Chart, rows: pd.DataFrame, divisor: float, limits: Period) -> None:
    for index, value in enumerate(chart.hue.values if chart.hue else [None]):
        own = rows[rows[chart.hue.name] == value] if chart.hue else rows
        if own.empty:
            continue
        mean, low, high = (np.repeat(own[name].to_numpy(float), 2) for name in ("mean", "ci_low", "ci_high"))
        high[np.isinf(high)] = np.nan
        if chart.kind == "cdf":
            edges = np.clip(np.r_[own["value"] / divisor, np.inf], *limits)
            whole = mean
            # Beyond a curve's ends, its band would only cover the other curves.
            low[:2] = low[-2:] = np.nan
        else:
            edges = np.r_[own["bin_start"], own["bin_end"].iloc[-1]]
            mean, low, high = mean / divisor, low / divisor, high / divisor
            mean = np.where(mean <= 0, np.nan, mean) if chart.log else mean
            whole = np.where(np.repeat((own["n"] == own[RUNS]).to_numpy(), 2), mean, np.nan)
        x, style = np.repeat(edges, 2)[1:-1], _style(index)
        before = axes.dataLim.frozen()
        axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0, gid=BAND)
        # Where only two runs have a value, the band would dwarf all else. There it runs off the axis.
        axes.dataLim.set(before)
        axes.update_datalim(np.c_[np.r_[x, x], np.r_[low, high]][np.tile(np.isfinite(whole), 2)])
        if np.isnan(whole).sum() > np.isnan(mean).sum():
            axes.plot(x, mean, **style, alpha=0.4, gid="some runs")
        axes.plot(x, whole, **style, label=spell(value) if chart.hue else None)
    if not rows["n"].any():
        place: dict[str, Any] = {
            "transform": axes.transAxes,
            "ha": "center",
            "fontsize": SMALL_FONT_SIZE,
            "color": "0.3",
        }
        axes.text(0.5, 0.5, "no values", **place)
    axes.set_xlim(limits)
    if chart.kind == "cdf":
        axes.set_ylim(-0.02, 1.02)
    if not chart.log:
        axes.ticklabel_format(useOffset=False)
    elif axes.get_xscale() == "log" and 1 <= limits[0] < limits[1] <= _PLAIN_UP_TO:
        axes.xaxis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter(labelOnlyBase=False))
    axes.grid(color="0.9", linewidth=0.5)
    style_axes(axes)


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "linestyle": DASHES[index % len(DASHES)], "linewidth": 1}
