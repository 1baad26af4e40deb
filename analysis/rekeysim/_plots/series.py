"""Lines and bars. Markers, dashes and hatches tell the series apart in grey print too."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from rekeysim._plots.chart import Cells, Chart
from rekeysim._plots.layout import Panel
from rekeysim._plots.scales import XScale
from rekeysim._plots.style import COLOURS, MARKERS, SMALL_FONT_SIZE
from rekeysim._results.variables import spell

DASHES = ("-", "--", "-.", ":")
_HATCHES = ("", "/////", "\\\\\\\\\\", "xxxxx", "", "-----", ".....", "+++++", "|||||", "ooo")


def legend_handle(chart: Chart, index: int, scale: XScale) -> Artist:
    return Patch(**_bar_style(index)) if chart.kind == "bar" else Line2D([], [], **line_style(index, scale))


def draw_series(axes: Axes, chart: Chart, cells: Cells, scale: XScale) -> None:
    count = len(cells.mean)
    step = 0.8 / count if chart.kind == "bar" else 0.5 / count if scale.categorical else 0
    places = np.array(scale.positions) + (np.arange(count)[:, None] - (count - 1) / 2) * step
    for index, (x, mean) in enumerate(zip(places, cells.mean, strict=True)):
        reach = cells.whiskers[:, index]
        label = spell(chart.hue.values[index]) if chart.hue else None
        if chart.kind == "bar":
            whiskers = {"elinewidth": 0.8, "capthick": 0.8, "capsize": 2 if places.size <= 24 else 0}
            axes.bar(x, mean, step, yerr=reach, error_kw=whiskers, label=label, **_bar_style(index))
        else:
            # A point without a value stays NaN, which breaks the line there.
            style = line_style(index, scale)
            axes.errorbar(x, mean, yerr=reach, elinewidth=0.8, capsize=2, label=label, **style)
            fill_unseen(axes, x, mean, index, cells.unseen)
    if cells.formula is not None:
        _draw_formula(axes, places, cells.formula, joined=not scale.categorical)
    notes = dict(cells.gaps)
    if chart.kind == "bar":
        # The axis hides a bar of no height.
        notes |= dict.fromkeys(map(tuple, np.argwhere(cells.mean == 0)), "0")
        notes |= {place: event.mark for place, event in cells.unseen.items() if event.mark.isalpha()}
    _name_gaps(axes, [(places[place], place[0], note) for place, note in notes.items()])
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(axis="y" if chart.kind == "bar" else "both", color="0.9", linewidth=0.5)


def draw_marks(axes: Axes, chart: Chart, panel: Panel, scale: XScale, divisor: float) -> None:
    for mark in chart.marks:
        if chart.x and all(mark.get(f.name, own) == own for f, own in zip(chart.facets, panel, strict=True)):
            x = scale.positions[chart.x.values.index(mark[chart.x.name])]
            axes.plot(x, float(mark["value"]) / divisor, "*", color="black", markersize=6, gid="published")


def fill_unseen(
    axes: Axes, x: NDArray[np.float64], y: NDArray[np.float64], index: int, places: Iterable[tuple[int, int]]
) -> None:
    """A hollow marker without whiskers would pass for an exact value."""
    if own := [column for row, column in places if row == index]:
        axes.plot(x[own], y[own], MARKERS[index], color=COLOURS[index], markersize=4, gid="unseen")


def _draw_formula(axes: Axes, places: NDArray[np.float64], values: NDArray[np.float64], joined: bool) -> None:
    for index, (x, y) in enumerate(zip(places, values, strict=True)):
        if joined:
            axes.plot(x, y, color=COLOURS[index], alpha=0.3, linewidth=3, zorder=1.5)
        axes.plot(x, y, "x", color="black", markersize=3, markeredgewidth=0.6, zorder=3, gid="formula")


def _name_gaps(axes: Axes, gaps: list[tuple[float, int, str]]) -> None:
    """In words, since a mark on the axis or an empty place would be read as zero."""
    at: dict[float, list[tuple[int, str]]] = {}
    for x, index, reason in gaps:
        at.setdefault(x, []).append((index, reason))
    for x, found in at.items():
        axes.text(
            x,
            0.03,
            ", ".join(dict.fromkeys(reason for _, reason in found)),
            transform=axes.get_xaxis_transform(),
            rotation=0 if found[0][1] == "0" else 90,
            ha="center",
            va="bottom",
            fontsize=SMALL_FONT_SIZE,
            color=COLOURS[found[0][0]] if len(found) == 1 else "0.3",
            in_layout=False,
        )


def line_style(index: int, scale: XScale) -> dict[str, Any]:
    return {
        "color": COLOURS[index],
        "marker": MARKERS[index],
        "markersize": 4,
        "markerfacecolor": "none",
        "markeredgewidth": 0.8,
        "linewidth": 1,
        # A line between categories would suggest values in between.
        "linestyle": "none" if scale.categorical else DASHES[index % len(DASHES)],
    }


def _bar_style(index: int) -> dict[str, Any]:
    # A pale face keeps the lower half of the interval visible.
    colour = COLOURS[index]
    return {
        "facecolor": to_rgba(colour, 0.45),
        "edgecolor": colour,
        "linewidth": 0.6,
        "hatch": _HATCHES[index],
    }
