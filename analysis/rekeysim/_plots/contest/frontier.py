"""Goodput against data bits per key bit."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rekeysim._plots.chart import whiskers
from rekeysim._plots.contest.parts import (
    Contest,
    add_key,
    curve_style,
    keyless_protocols,
    label_of,
    make_logarithmic,
    periods,
)
from rekeysim._plots.style import (
    FONT_SIZE,
    NotebookFigure,
    style_axes,
)


def draw_frontier(contest: Contest) -> Figure:
    """A protocol that takes no QKD key stands beyond the end of the scale."""
    protocols, links = contest.protocols, contest.links
    columns = min(2 if contest.width > 5 else 1, len(links.values))
    rows = math.ceil(len(links.values) / columns)
    figure = NotebookFigure((contest.width, 0.7 + 2.1 * rows), layout="constrained")
    table = contest.table.sort_values("keyPeriod")
    ratios = table.loc[table["metric"] == "dataBitsPerKeyBit", "mean"]
    ratios = ratios[ratios > 0]
    low, high = (ratios.min() / 1.5, ratios.max() * 1.6) if len(ratios) else (1, 10)
    beyond = high * (high / low) ** 0.06
    keyless = keyless_protocols(contest.table)
    first = None
    for place, link in enumerate(links.values):
        axes = figure.add_subplot(rows, columns, place + 1, sharey=first)
        first = first or axes
        for index, protocol in enumerate(protocols.values):
            curve = table[(table["link"] == link) & (table["protocol"] == protocol)]
            if curve.empty:
                continue
            x, y = (curve[curve["metric"] == name] for name in ("dataBitsPerKeyBit", "goodput"))
            axes.errorbar(
                np.full(len(x), beyond) if protocol in keyless else x["mean"],
                y["mean"] / 1e6,
                xerr=whiskers(x),
                yerr=whiskers(y) / 1e6,
                elinewidth=0.6,
                **curve_style(index),
            )
        axes.set_xlim(low, beyond**2 / high if keyless else high)
        make_logarithmic(axes)
        if keyless:
            axes.axvspan(high, beyond**2 / high, color="0.93", linewidth=0, zorder=0)
            ticks = [tick for tick in axes.get_xticks() if low <= tick <= high]
            axes.set_xticks([*ticks, beyond], [*(f"{tick:,g}" for tick in ticks), "∞"])
            axes.set_xticks([tick for tick in axes.get_xticks(minor=True) if low <= tick <= high], minor=True)
        axes.grid(color="0.9", linewidth=0.5)
        axes.set_title(label_of(link), fontsize=FONT_SIZE)
        if place + columns >= len(links.values):
            axes.set_xlabel("data bits per QKD key bit", fontsize=FONT_SIZE)
        if place % columns == 0:
            axes.set_ylabel("goodput, both ways (Mbit/s)", fontsize=FONT_SIZE)
        style_axes(axes)
    handles = [Line2D([], [], **curve_style(index)) for index in range(len(protocols.values))]
    add_key(
        figure, contest, handles, protocols, f"; a point for each goal of a key every {periods(contest)} ms"
    )
    return figure
