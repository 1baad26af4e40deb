"""Draws a chart. It uses neither pyplot nor rcParams, so it needs no display and changes no global state."""

import io
import math
import textwrap
from typing import Final

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rekeysim._plots.chart import Chart
from rekeysim._plots.scales import XScale, x_scale, y_scale
from rekeysim._results.summary import CONFIDENCE
from rekeysim._results.variables import Variable, spell, with_unit

# The widths of one column and of a whole page in a two-column paper, in inches.
COLUMN_WIDTH = 3.5
PAGE_WIDTH = 7.16
_PANEL_HEIGHT = 2.05
_LINE_HEIGHT = 0.17
_FONT_SIZE = 8
_LETTERS_PER_INCH = 15

# Okabe and Ito's palette for colour-blind readers. Markers and dashes tell series apart in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9", "#999999")
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
_DASHES: Final = ("-", "--", "-.", ":")


class NotebookFigure(Figure):
    """Jupyter shows a plain Figure as a picture only once pyplot has chosen a backend."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=150)
        return picture.getvalue()


def draw(chart: Chart) -> Figure:
    panels = chart.panels()
    columns = 1 if len(panels) == 1 else 2 if len(panels) in (2, 4) else 3
    rows = math.ceil(len(panels) / columns)
    width = COLUMN_WIDTH if columns == 1 else PAGE_WIDTH
    letters = int(width * _LETTERS_PER_INCH)
    title = _title(chart, letters)
    labels = [_plain(spell(value), letters - 10) for value in chart.hue.values] if chart.hue else []
    legend_columns = max(1, min(len(labels), letters // (max(map(len, labels), default=0) + 7)))
    legend_lines = math.ceil(len(labels) / legend_columns) + 1.5 if labels else 0
    lines = title.count("\n") + 1 + legend_lines + rows * len(chart.facets)

    figure = NotebookFigure(
        figsize=(width, rows * _PANEL_HEIGHT + lines * _LINE_HEIGHT), layout="constrained"
    )
    figure.suptitle(title, fontsize=_FONT_SIZE)
    x = chart.x or Variable("config", "", (chart.config,))
    scale = x_scale(x)
    divisor, unit = y_scale(chart)
    for index, (values, table) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1, sharey=figure.axes[0] if index else None)
        _draw_panel(axes, chart, table, scale, divisor)
        _style_axes(axes, scale)
        axes.set_xlabel(_plain(with_unit(x.name, x.unit), letters // columns), fontsize=_FONT_SIZE)
        if index % columns == 0:
            label = with_unit(chart.metric.title or chart.metric.name, unit)
            axes.set_ylabel(_plain(label, 28), fontsize=_FONT_SIZE)
        else:
            axes.tick_params(labelleft=False)
        names = (facet.describe(value) for facet, value in zip(chart.facets, values, strict=True))
        axes.set_title("\n".join(_plain(name, letters // columns) for name in names), fontsize=_FONT_SIZE)

    if chart.hue:
        figure.legend(
            [_series_style(index, scale) for index in range(len(labels))],
            labels,
            title=_plain(with_unit(chart.hue.name, chart.hue.unit), letters),
            loc="outside lower center",
            ncols=legend_columns,
            fontsize=_FONT_SIZE,
            title_fontsize=_FONT_SIZE,
            frameon=False,
            columnspacing=1.2,
            handletextpad=0.5,
            borderpad=0,
        )
    return figure


def _plain(text: str, letters: int) -> str:
    """Wrapped, and with no $ left to start a formula."""
    return textwrap.fill(text, letters).replace("$", r"\$")


def _title(chart: Chart, letters: int) -> str:
    constants = ", ".join(variable.describe(variable.values[0]) for variable in chart.constants)
    fewest, most = chart.table["n"].min(), chart.table["n"].max()
    n = f"n = {most}" if fewest == most else f"n = {fewest} to {most}"
    lines = [
        f"{chart.config}: {constants}" if constants else chart.config,
        f"mean and {CONFIDENCE:.0%} confidence interval, {n}" if most > 1 else f"{n}, so no intervals",
    ]
    if hidden := int((~np.isfinite(chart.table["mean"])).sum()):
        lines.append(f"no finite value at {hidden} of {len(chart.table)} points")
    return "\n".join(_plain(line, letters) for line in lines)


def _series_style(index: int, scale: XScale) -> Line2D:
    return Line2D(
        [],
        [],
        color=_COLOURS[index],
        marker=_MARKERS[index],
        markersize=4,
        markerfacecolor="none",
        markeredgewidth=0.8,
        linewidth=1,
        # A line between categories would suggest values in between.
        linestyle="none" if scale.categorical else _DASHES[index % len(_DASHES)],
    )


def _draw_panel(axes: Axes, chart: Chart, table: pd.DataFrame, scale: XScale, divisor: float) -> None:
    series = [table[table[chart.hue.name] == value] for value in chart.hue.values] if chart.hue else [table]
    for index, rows in enumerate(series):
        # A missing point stays NaN, which breaks the line there.
        estimates = np.full((len(scale.positions), 3), np.nan)
        places = [chart.x.values.index(value) for value in rows[chart.x.name]] if chart.x else [0] * len(rows)
        estimates[places] = rows[["mean", "ci_low", "ci_high"]].to_numpy() / divisor
        mean, low, high = np.where(np.isfinite(estimates), estimates, np.nan).T
        shift = (index - (len(series) - 1) / 2) * 0.5 / len(series) if scale.categorical else 0
        style = _series_style(index, scale)
        axes.errorbar(
            np.array(scale.positions) + shift,
            mean,
            yerr=[mean - low, high - mean],
            color=style.get_color(),
            marker=style.get_marker(),
            markersize=style.get_markersize(),
            markerfacecolor="none",
            markeredgewidth=style.get_markeredgewidth(),
            linestyle=style.get_linestyle(),
            linewidth=style.get_linewidth(),
            elinewidth=0.8,
            capsize=2,
            label=spell(chart.hue.values[index]) if chart.hue else None,
        )


def _style_axes(axes: Axes, scale: XScale) -> None:
    first, last = scale.positions[0], scale.positions[-1]
    if scale.logarithmic:
        axes.set_xscale("log")
        margin = (last / first) ** 0.05
        axes.set_xlim(first / margin, last * margin)
        axes.set_xticks(scale.positions, [""] * len(scale.positions), minor=True)
    else:
        margin = 0.5 if scale.categorical else (last - first) * 0.05
        axes.set_xlim(first - margin, last + margin)
    if scale.ticks:
        labels = [_plain(label, 20) for label in scale.ticks.values()]
        if scale.categorical and scale.is_crowded:
            axes.set_xticks(list(scale.ticks), labels, rotation=30, ha="right", rotation_mode="anchor")
        else:
            axes.set_xticks(list(scale.ticks), labels)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.tick_params(labelsize=_FONT_SIZE)
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_offset_text().set_fontsize(_FONT_SIZE)
    axes.grid(color="0.9", linewidth=0.5)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
