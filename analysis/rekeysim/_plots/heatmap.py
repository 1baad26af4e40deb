"""Heat maps. All panels share one colour scale, and a cell without a value has no colour."""

import itertools
import math
import re
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from rekeysim._plots.chart import Cells
from rekeysim._plots.style import FONT_SIZE, SMALL_FONT_SIZE, plain
from rekeysim._results.tables import estimate
from rekeysim._results.variables import Variable, spell

_MOST_Y_LABELS = 16
_POINTS_PER_INCH = 72
# The part of a cell's width and height that its text may take.
_FILL = 0.96


def draw_heatmaps(figure: Figure, panels: Mapping[Axes, Cells], y: Variable, label: str) -> None:
    means = np.concatenate([cells.mean[np.isfinite(cells.mean)] for cells in panels.values()])
    norm = Normalize(means.min(), means.max()) if means.size else Normalize(0, 1)
    ticks = range(0, len(y.values), math.ceil(len(y.values) / _MOST_Y_LABELS))
    for axes, cells in panels.items():
        down, across = (np.arange(count + 1) - 0.5 for count in cells.mean.shape)
        hatching = Rectangle((0, 0), 1, 1, fill=False, hatch="////", edgecolor="0.75", linewidth=0, zorder=0)
        axes.add_artist(hatching).set(transform=axes.transAxes, visible=bool(cells.gaps))
        # Cividis looks the same to colour-blind readers, and its lightness rises evenly in grey print.
        mesh = axes.pcolormesh(across, down, cells.mean, cmap="cividis", norm=norm)
        axes.set_yticks(ticks, [plain(spell(y.values[tick]), 14) for tick in ticks])
    bar = figure.colorbar(mesh, ax=list(panels), aspect=8 * figure.get_figheight(), pad=0.02)
    bar.set_label(label, fontsize=FONT_SIZE)
    bar.ax.ticklabel_format(useOffset=False)
    bar.ax.tick_params(labelsize=FONT_SIZE)
    bar.ax.yaxis.get_offset_text().set_fontsize(FONT_SIZE)


def write_in_cells(figure: Figure, panels: Mapping[Axes, Cells]) -> bool:
    """Write the numbers if all of them fit, and say whether they did. The layout must be complete."""
    figure.draw_without_rendering()
    first, (rows, columns) = next((axes, cells.mean.shape) for axes, cells in panels.items())
    width, height = first.bbox.width / columns, first.bbox.height / rows
    if min(width, height) < SMALL_FONT_SIZE * figure.dpi / _POINTS_PER_INCH:
        return False

    numbers: list[Text] = []
    reasons: list[Text] = []
    for axes, cells in panels.items():
        dark = np.less(axes.collections[0].norm(cells.mean), 0.5)
        for row, column in itertools.product(range(rows), range(columns)):
            text = axes.text(
                column, row, "", ha="center", va="center", fontsize=SMALL_FONT_SIZE, in_layout=False
            )
            if reason := cells.gaps.get((row, column)):
                text.set(text=reason, bbox={"facecolor": "white", "linewidth": 0, "pad": 1})
                reasons.append(text)
            else:
                mean, (below, above) = cells.mean[row, column], cells.whiskers[:, row, column]
                unseen = cells.unseen.get((row, column))
                words = unseen.mark if unseen else estimate(mean, mean - below, mean + above)
                text.set(
                    text=re.sub(" (?=[±(])", "\n", words), color="white" if dark[row, column] else "black"
                )
                numbers.append(text)
    _keep_if_fitting(reasons, width, height)
    return _keep_if_fitting(numbers, width, height)


def _keep_if_fitting(texts: list[Text], width: float, height: float) -> bool:
    """Upright, or else on their side."""
    boxes = [text.get_window_extent() for text in texts]
    upright, sideways = (
        all(box.width <= along * _FILL and box.height <= over * _FILL for box in boxes)
        for along, over in ((width, height), (height, width))
    )
    for text in [] if upright else texts:
        if sideways:
            text.set_rotation(90)
        else:
            text.remove()
    return upright or sideways
