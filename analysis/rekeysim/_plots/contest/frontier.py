"""Goodput against data bits per key bit."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rekeysim._plots.chart import whiskers
from rekeysim._plots.contest.parts import Contest, add_title_and_key, curve_style, make_logarithmic
from rekeysim._plots.paper import PaperFigure
from rekeysim._plots.style import FONT_SIZE, plain, style_axes
from rekeysim._results.variables import Value


def keyless(table: pd.DataFrame, hue: str) -> list[Value]:
    consumed = table[table["metric"] == "keyBitsConsumed"].groupby(hue)["mean"].max()
    return list(consumed.index[consumed == 0])


def draw_frontier(contest: Contest) -> Figure:
    """A series that takes no QKD key stands beyond the end of the scale."""
    hue, col, words = contest.roles["hue"], contest.roles["col"], contest.labels.names
    columns = min(2 if contest.width > 5 else 1, len(col.values))
    rows = math.ceil(len(col.values) / columns)
    figure = PaperFigure((contest.width, 0.7 + 2.1 * rows), layout="constrained")
    table = contest.table.sort_values(contest.roles["x"].name)
    ratios = table.loc[table["metric"] == "dataBitsPerKeyBit", "mean"]
    ratios = ratios[ratios > 0]
    low, high = (ratios.min() / 1.5, ratios.max() * 1.6) if len(ratios) else (1, 10)
    beyond = high * (high / low) ** 0.06
    infinite = keyless(table, hue.name)
    first = None
    for place, panel in enumerate(col.values):
        axes = figure.add_subplot(rows, columns, place + 1, sharey=first)
        first = first or axes
        for index, series in enumerate(hue.values):
            curve = table[(table[col.name] == panel) & (table[hue.name] == series)]
            if curve.empty:
                continue
            x, y = (curve[curve["metric"] == name] for name in ("dataBitsPerKeyBit", "goodput"))
            axes.errorbar(
                np.full(len(x), beyond) if series in infinite else x["mean"],
                y["mean"] / 1e6,
                xerr=whiskers(x),
                yerr=whiskers(y) / 1e6,
                elinewidth=0.6,
                **curve_style(index),
            )
        axes.set_xlim(low, beyond**2 / high if infinite else high)
        make_logarithmic(axes)
        if infinite:
            axes.axvspan(high, beyond**2 / high, color="0.93", linewidth=0, zorder=0)
            ticks = [tick for tick in axes.get_xticks() if low <= tick <= high]
            axes.set_xticks([*ticks, beyond], [*(f"{tick:,g}" for tick in ticks), "∞"])
            axes.set_xticks([tick for tick in axes.get_xticks(minor=True) if low <= tick <= high], minor=True)
        axes.grid(color="0.9", linewidth=0.5)
        axes.set_title(contest.names("col")[place], fontsize=FONT_SIZE)
        if place + columns >= len(col.values):
            label = contest.labels.at("xlabel", words.get("dataBitsPerKeyBit", "data bits per QKD key bit"))
            axes.set_xlabel(plain(label, 60), fontsize=FONT_SIZE)
        if place % columns == 0:
            label = contest.labels.at("ylabel", words.get("goodput", "goodput"), "Mbps")
            axes.set_ylabel(plain(label, 36), fontsize=FONT_SIZE)
        style_axes(axes)
    handles = [Line2D([], [], **curve_style(index)) for index in range(len(hue.values))]
    add_title_and_key(figure, contest, handles)
    return figure
