"""One metric against another: a curve for each series, with a point for each value of `x`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from rekeysim._plots.chart import Cells, Chart
from rekeysim._plots.scales import XScale
from rekeysim._plots.series import fill_unseen, line_style
from rekeysim._plots.style import SMALL_FONT_SIZE, plain, style_axes
from rekeysim._results.variables import spell

# Where a label may stand, as an offset in points from its marker, best first.
_OFFSETS = ((3, 3), (-3, 3), (3, -3), (-3, -3))


def draw_tradeoff(axes: Axes, chart: Chart, cells: Cells, against: Cells, scale: XScale) -> Cells:
    """Returns `cells` with a gap wherever either metric has one."""
    labels = [plain(spell(value), 20) for value in chart.labels.of(chart.x).values] if chart.x else []
    for index, (x, y) in enumerate(zip(against.mean, cells.mean, strict=True)):
        axes.errorbar(
            x,
            y,
            xerr=against.whiskers[:, index],
            yerr=cells.whiskers[:, index],
            elinewidth=0.8,
            capsize=2,
            label=spell(chart.hue.values[index]) if chart.hue else None,
            **line_style(index, scale),
        )
        fill_unseen(axes, x, y, index, against.unseen | cells.unseen)
        for place in np.flatnonzero(np.isfinite(x) & np.isfinite(y)) if labels else ():
            axes.annotate(
                labels[place],
                (x[place], y[place]),
                _OFFSETS[0],
                textcoords="offset points",
                fontsize=SMALL_FONT_SIZE,
                color=line_style(index, scale)["color"],
                in_layout=False,
            )
    axes.margins(0.2, 0.08)
    axes.ticklabel_format(useOffset=False)
    axes.grid(color="0.9", linewidth=0.5)
    style_axes(axes)
    return replace(cells, gaps=against.gaps | cells.gaps)


def untangle_labels(figure: Figure, panels: Iterable[Axes]) -> None:
    """Moves each label to a free corner of its point, and drops one that has none."""
    figure.draw_without_rendering()
    for axes in panels:
        taken: list[Bbox] = []
        for label in [text for text in axes.texts if isinstance(text, Annotation)]:
            for right, up in _OFFSETS:
                label.set(position=(right, up), ha="left" if right > 0 else "right")
                label.set(va="bottom" if up > 0 else "top")
                if not (box := label.get_window_extent()).count_overlaps(taken):
                    taken.append(box)
                    break
            else:
                label.remove()
