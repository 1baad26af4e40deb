"""What the figures of a contest share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from rekeysim._plots.chart import unseen_captions
from rekeysim._plots.labels import Labels
from rekeysim._plots.style import (
    COLOURS,
    FONT_SIZE,
    LETTERS_PER_INCH,
    MARKERS,
    add_legend,
    plain,
    with_sample_size,
)
from rekeysim._results.summary import CONFIDENCE
from rekeysim._results.variables import Variable


@dataclass(frozen=True, eq=False)
class Contest:
    table: pd.DataFrame
    #: The variables, by the keys of the figure that name them.
    roles: Mapping[str, Variable]
    labels: Labels
    title: str
    note: str
    #: In inches.
    width: float

    def names(self, role: str) -> list[str]:
        return [plain(self.labels.title(self.roles[role], value), 26) for value in self.roles[role].values]


def dot(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": MARKERS[index], "markersize": 3.6, "markeredgewidth": 0}


def make_logarithmic(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 150 * low else (1, 2, 5), numticks=12))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def add_title_and_key(figure: Figure, contest: Contest, handles: list[Line2D], note: str = "") -> None:
    labels = contest.labels
    if title := labels.at("title", contest.title):
        figure.suptitle(plain(title, int(contest.width * LETTERS_PER_INCH)), fontsize=FONT_SIZE + 1)
    note = "".join(f"; {each}" for each in (contest.note, note) if each)
    counts = contest.table.loc[contest.table["n"] > 0, "n"]
    shown = with_sample_size(f"Mean and {CONFIDENCE:.0%} confidence interval", list(counts) or [0])
    drawn = contest.table[~contest.table["metric"].isin(["recovered", "keyBitsConsumed"])]
    note += "".join(f"; no interval: {caption}" for caption in unseen_captions(drawn))
    letters = int(contest.width * LETTERS_PER_INCH * 1.2)
    lines = filter(None, ((shown + note) * labels.notes, labels.at("legend_title", "")))
    add_legend(figure, list(handles), contest.names("hue"), letters, plain("\n".join(lines), letters))


def curve_style(index: int) -> dict[str, Any]:
    return dot(index) | {
        "markersize": 4.5,
        "markerfacecolor": "none",
        "markeredgewidth": 0.8,
        "linewidth": 0.9,
    }
