"""What the figures of the comparison share."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from rekeysim._plots.chart import unseen_captions
from rekeysim._plots.style import (
    COLOURS,
    LETTERS_PER_INCH,
    MARKERS,
    add_legend,
    plain,
    with_sample_size,
)
from rekeysim._results.summary import CONFIDENCE
from rekeysim._results.variables import Value, Variable, spell

_NAMES = {
    "rrpTcp": "Rapid Rekeying, TCP",
    "rrpUdp": "Rapid Rekeying, UDP",
    "rrpExtension": "Rapid Rekeying, extended",
    "ipseq": "IPSeQ",
    "ikev2": "IKEv2 (no QKD)",
    "ikev2Ppk": "IKEv2 with a PPK",
    "mkmp": "MKMP",
    "metro": "Metro fibre",
    "wan": "Lossy WAN",
    "satellite": "Satellite",
    "bursty": "Bursty loss",
    "plentiful": "Plentiful key",
    "scarce": "Scarce key",
    "outage": "Key outage",
    "shortCut": "Short link cut",
    "longCut": "Long link cut",
    "keyOutage": "Key outage",
}


@dataclass(frozen=True, eq=False)
class Contest:
    table: pd.DataFrame
    protocols: Variable
    links: Variable
    #: In inches.
    width: float


def keyless_protocols(table: pd.DataFrame) -> list[Value]:
    consumed = table[table["metric"] == "keyBitsConsumed"].groupby("protocol")["mean"].max()
    return list(consumed.index[consumed == 0])


def name_of(value: Value) -> str:
    return _NAMES.get(spell(value), spell(value))


def label_of(value: Value) -> str:
    return plain(name_of(value), 26)


def periods(contest: Contest) -> str:
    return plain(", ".join(map(spell, dict.fromkeys(contest.table["keyPeriod"].sort_values()))), 200)


def dot(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": MARKERS[index], "markersize": 3.6, "markeredgewidth": 0}


def make_logarithmic(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 150 * low else (1, 2, 5), numticks=12))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def add_key(figure: Figure, contest: Contest, handles: list[Line2D], series: Variable, note: str) -> None:
    counts = contest.table.loc[contest.table["n"] > 0, "n"]
    shown = with_sample_size(f"Mean and {CONFIDENCE:.0%} confidence interval", list(counts) or [0])
    drawn = contest.table[~contest.table["metric"].isin(["recovered", "keyBitsConsumed"])]
    note += "".join(f"; no interval: {caption}" for caption in unseen_captions(drawn))
    letters = int(contest.width * LETTERS_PER_INCH * 1.2)
    add_legend(
        figure, list(handles), [label_of(x) for x in series.values], letters, plain(shown + note, letters)
    )


def curve_style(index: int) -> dict[str, Any]:
    return dot(index) | {
        "markersize": 4.5,
        "markerfacecolor": "none",
        "markeredgewidth": 0.8,
        "linewidth": 0.9,
    }
