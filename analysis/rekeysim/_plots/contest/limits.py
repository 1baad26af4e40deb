"""Loss from rekeying against the age of the keys, with each protocol at its best settings."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from rekeysim._plots.contest.parts import Contest, add_key, curve_style, label_of, make_logarithmic
from rekeysim._plots.style import FONT_SIZE, NotebookFigure, plain, style_axes

_CURVE = ["link", "protocol"]
_SETTING = [*_CURVE, "keyAgeLimit", "keysAhead", "rekeyAt"]
_AGES = {"limit": "limit on any key's age (ms)", "mean": "mean key age (ms)"}


def best_settings(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of loss that are drawn, with the kind of `age` that they are best for, and that age in ms."""
    loss = table[table["metric"] == "rekeyingLossRatio"].dropna(subset="mean")
    # Of equal settings the latest rekeying is taken, which costs least.
    ranked = loss.sort_values(["mean", "rekeyAt"], ascending=[True, False])
    at_limit = ranked.drop_duplicates([*_CURVE, "keyAgeLimit"]).sort_index()

    ages = table[table["metric"] == "keyAge"].set_index(_SETTING)["mean"].rename("ageMs") * 1000
    by_age = loss.join(ages, on=_SETTING).query("ageMs > 0").sort_values(["ageMs", "mean"])
    least_before = by_age.groupby(_CURVE)["mean"].transform(lambda x: x.cummin().shift(fill_value=np.inf))
    unbeaten = by_age[by_age["mean"] < least_before]
    return pd.concat(
        [at_limit.assign(age="limit", ageMs=at_limit["keyAgeLimit"]), unbeaten.assign(age="mean")]
    )


def draw_limits(contest: Contest) -> Figure:
    """A column for each link, and a row for each kind of age."""
    table, links, protocols = contest.table, contest.links.values, contest.protocols.values
    figure = NotebookFigure((contest.width, 5.2), layout="constrained")
    grid = figure.subplots(len(_AGES), len(links), sharex="row", sharey=True, squeeze=False)
    least = math.floor(math.log10(min([0.01, *table.loc[table["mean"] > 0, "mean"]])))
    none_seen = 10 ** (least - 0.7)
    for (age, label), row in zip(_AGES.items(), grid, strict=True):
        for link, axes in zip(links, row, strict=True):
            panel = table[(table["link"] == link) & (table["age"] == age)].sort_values("ageMs")
            for index, protocol in enumerate(protocols):
                _draw_curve(axes, panel[panel["protocol"] == protocol], index, none_seen)
            axes.set_title(label_of(link), fontsize=FONT_SIZE)
            axes.set_xlabel(label, fontsize=FONT_SIZE)
        for axes in row:
            _set_scales(axes, least, none_seen)
        row[0].set_ylabel("loss from rekeying", fontsize=FONT_SIZE)
    title = "Each protocol at its best settings"
    if ahead := table["keysAhead"].max():
        title += f". Rapid Rekeying and IPSeQ hold {ahead:g} keys ahead"
    figure.suptitle(plain(title, 100), fontsize=FONT_SIZE + 1)
    handles = [Line2D([], [], **curve_style(index)) for index in range(len(protocols))]
    add_key(figure, contest, handles, contest.protocols, "")
    return figure


def _draw_curve(axes: Axes, curve: pd.DataFrame, index: int, none_seen: float) -> None:
    x = curve["ageMs"].to_numpy(dtype=float)
    mean, low, high = (curve[name].clip(lower=none_seen).to_numpy() for name in ("mean", "ci_low", "ci_high"))
    style = curve_style(index)
    axes.plot(x, mean, **style)
    seen = mean > none_seen
    axes.vlines(x[seen], low[seen], high[seen], color=style["color"], linewidth=0.5, alpha=0.6)


def _set_scales(axes: Axes, least: int, none_seen: float) -> None:
    """The scale of loss runs from 10^`least` to 1, above a band for no loss at all."""
    make_logarithmic(axes)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=12))
    axes.set_yscale("log")
    axes.set_ylim(none_seen / 2, 1.6)
    axes.axhspan(none_seen / 2, none_seen * 2, color="0.93", linewidth=0, zorder=0)
    ticks = 10.0 ** np.arange(least, 1)
    percents = (np.format_float_positional(100 * tick, precision=12, trim="-") for tick in ticks)
    axes.set_yticks([none_seen, *ticks], ["none seen", *(f"{percent}%" for percent in percents)])
    axes.set_yticks([], minor=True)
    axes.grid(color="0.9", linewidth=0.5)
    style_axes(axes)
