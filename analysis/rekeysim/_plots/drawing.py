"""Draws a chart. It uses neither pyplot nor rcParams, so it needs no display and changes no global state."""

import math
from collections.abc import Collection, Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rekeysim._plots.chart import FORMULA, Cells, Chart, unseen_captions
from rekeysim._plots.fonts import add_fonts
from rekeysim._plots.heatmap import draw_heatmaps, write_in_cells
from rekeysim._plots.paper import PaperFigure, own_style
from rekeysim._plots.scales import XScale, x_scale, y_scale
from rekeysim._plots.series import draw_marks, draw_series, legend_handle
from rekeysim._plots.style import (
    FONT_SIZE,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    add_heading,
    add_legend,
    legend_columns,
    plain,
    style_axes,
    with_sample_size,
)
from rekeysim._plots.tradeoff import draw_tradeoff, untangle_labels
from rekeysim._results.summary import CONFIDENCE
from rekeysim._results.variables import Variable, spell, with_unit

# In inches. The margin is what the y axis and a colour bar each take from the width.
_PANEL_HEIGHT = 2.05
_TALLEST_PANEL = 4.5
_CELL_HEIGHT = 0.28
_MARGIN = 0.65


def draw(chart: Chart) -> Figure:
    with own_style():
        return add_fonts((chart.drawn_by or _draw_panels)(chart))


def _draw_panels(chart: Chart) -> Figure:
    rows, columns = len(chart.grid), len(chart.grid[0])
    letters = int(chart.width * LETTERS_PER_INCH)
    labels = chart.labels
    hue = labels.of(chart.hue) if chart.hue else None
    y = hue if chart.kind == "heatmap" else None
    series = [plain(spell(value), letters - 10) for value in hue.values] if hue and not y else []
    panel_letters = int((chart.width - _MARGIN * (2 if y else 1)) * LETTERS_PER_INCH / columns)
    x = labels.of(chart.x) if chart.x else Variable("config", "", (chart.config,))
    scale = x_scale(x, panel_letters - 1, categorical=chart.kind != "line")
    divisor, unit = y_scale(chart)
    metric = labels.metric(chart.metric), unit
    y_label = labels.at("ylabel", *((y.name, y.unit) if y else metric))

    figure = PaperFigure(layout="constrained")
    panels: dict[Axes, Cells] = {}
    for down, row in enumerate(chart.grid):
        for across, panel in enumerate(row):
            first = next(iter(panels), None)
            axes = figure.add_subplot(rows, columns, down * columns + across + 1, sharey=first)
            panels[axes] = chart.cells(panel, divisor)
            if chart.against:
                x_divisor, x_unit = y_scale(chart.against)
                x_label = labels.at("xlabel", labels.metric(chart.against.metric), x_unit)
                against = chart.against.cells(panel, x_divisor)
                panels[axes] = draw_tradeoff(axes, chart, panels[axes], against, scale)
            else:
                x_label = labels.at("xlabel", x.name, x.unit)
                if not y:
                    draw_series(axes, chart, panels[axes], scale)
                    draw_marks(axes, chart, panel, scale, divisor)
                _set_x_axis(axes, scale)
            axes.set_xlabel(plain(x_label, max(panel_letters, 20)), fontsize=FONT_SIZE)
            if across == 0:
                axes.set_ylabel(plain(y_label, 28), fontsize=FONT_SIZE)
            else:
                axes.tick_params(labelleft=False)
            axes.set_title(plain(chart.panel_title(panel), panel_letters), fontsize=FONT_SIZE)

    _set_logarithmic_axes(chart, panels)
    method = "confidence" if chart.interval == "t" else chart.interval
    shown = f"mean {'± half the' if y else 'and'} {CONFIDENCE:.0%} {method} interval"
    lines = add_heading(figure, _title(chart, panels.values(), shown), letters)
    lines += rows * max(len(axes.get_title().splitlines()) for axes in panels)
    lines += math.ceil(len(series) / legend_columns(series, letters)) + 1 if series else 0
    height = max(_PANEL_HEIGHT, min(_CELL_HEIGHT * (len(y.values) + 2), _TALLEST_PANEL) if y else 0)
    figure.set_size_inches(
        chart.width, rows * height + (lines + 2 * rows * scale.slanted + 0.5) * LINE_HEIGHT
    )

    if y:
        draw_heatmaps(figure, panels, y, plain(labels.at("legend_title", *metric), 28 * rows))
        if not write_in_cells(figure, panels):
            add_heading(figure, _title(chart, panels.values(), "mean (no room for the intervals)"), letters)
    elif hue:
        handles = [legend_handle(chart, index, scale) for index in range(len(series))]
        add_legend(figure, handles, series, letters, plain(labels.legend_title(hue), letters))
    if chart.against:
        untangle_labels(figure, panels)
    return figure


def _set_logarithmic_axes(chart: Chart, panels: Mapping[Axes, Cells]) -> None:
    # Without a value, a logarithmic axis has no range.
    drawn = any(len(cells.gaps) < cells.mean.size for cells in panels.values())
    for axes in panels if drawn else ():
        if chart.log:
            axes.set_yscale("log")
        if chart.against and chart.against.log:
            axes.set_xscale("log")
        axes.tick_params(which="minor", labelsize=FONT_SIZE)


def _title(chart: Chart, panels: Collection[Cells], shown: str) -> list[str]:
    lines = [with_sample_size(shown, list(chart.numbers["n"]))]
    if captions := unseen_captions(chart.numbers):
        is_filled = chart.kind == "line" and any(
            c.unseen.keys() - c.gaps.keys() or chart.against for c in panels
        )
        lines.append(f"{'filled' if is_filled else 'no interval'}: {'; '.join(captions)}")
    if FORMULA in chart.table:
        lines.append("crosses: the formula for UDP control")
    if chart.marks:
        lines.append(f"stars: {chart.source}")
    if chart.against and chart.x:
        lines.append(f"points are labelled with {with_unit(chart.labels.of(chart.x).name, chart.x.unit)}")
    points = sum(cells.mean.size for cells in panels)
    unrun = points - len(chart.table)
    if unmeasured := sum(len(cells.gaps) for cells in panels) - unrun:
        logarithmic = chart.log or (chart.against and chart.against.log)
        lines.append(
            f"no {'positive ' if logarithmic else ''}finite value at {unmeasured} of {points} points"
        )
    if unrun:
        lines.append(f"no runs at {unrun} of {points} points")
    return chart.heading(lines)


def _set_x_axis(axes: Axes, scale: XScale) -> None:
    first, last = scale.positions[0], scale.positions[-1]
    if scale.logarithmic:
        axes.set_xscale("log")
        margin = (last / first) ** 0.05
        axes.set_xlim(first / margin, last * margin)
        axes.set_xticks(scale.positions, [""] * len(scale.positions), minor=True)
    else:
        margin = 0.5 if scale.categorical else (last - first) * 0.05
        axes.set_xlim(first - margin, last + margin)
    labels = [plain(label, 20) for label in scale.ticks.values()]
    if scale.slanted:
        axes.set_xticks(list(scale.ticks), labels, rotation=40, ha="right", rotation_mode="anchor")
    elif labels:
        axes.set_xticks(list(scale.ticks), labels)
    else:
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    style_axes(axes)
