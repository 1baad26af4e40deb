"""Loss from rekeying against the age of the keys, with each series at its best settings."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from rekeysim._plots.contest.parts import Contest, add_title_and_key, curve_style, make_logarithmic
from rekeysim._plots.paper import PaperFigure
from rekeysim._plots.style import FONT_SIZE, plain, style_axes
from rekeysim._results.variables import Variable

_MS = {"us": 1e-3, "s": 1e3, "min": 6e4, "h": 3.6e6}


def best_settings(table: pd.DataFrame, roles: Mapping[str, Variable]) -> pd.DataFrame:
    """The rows of loss that are drawn, with the kind of `age` that they are best for, and that age in ms."""
    limit, curve, setting = (
        roles["x"],
        [roles["col"].name, roles["hue"].name],
        [v.name for v in roles.values()],
    )
    loss = table[table["metric"] == "rekeyingLossRatio"].dropna(subset="mean")
    # Of equal settings the greatest is taken, such as the latest rekeying.
    ranked = loss.sort_values(["mean", roles["over"].name], ascending=[True, False])
    at_limit = ranked.drop_duplicates([*curve, limit.name]).sort_index()

    ages = table[table["metric"] == "keyAge"].set_index(setting)["mean"].rename("ageMs") * 1000
    by_age = loss.join(ages, on=setting).query("ageMs > 0").sort_values(["ageMs", "mean"])
    least_before = by_age.groupby(curve)["mean"].transform(lambda x: x.cummin().shift(fill_value=np.inf))
    unbeaten = by_age[by_age["mean"] < least_before]
    limits = at_limit[limit.name] * _MS.get(limit.unit, 1)
    return pd.concat([at_limit.assign(age="limit", ageMs=limits), unbeaten.assign(age="mean")])


def draw_limits(contest: Contest) -> Figure:
    """A column for each value of `col`, and a row for each kind of age."""
    table, hue, col, words = contest.table, contest.roles["hue"], contest.roles["col"], contest.labels.names
    ages = {"limit": contest.labels.of(contest.roles["x"]).name, "mean": words.get("keyAge", "mean key age")}
    figure = PaperFigure((contest.width, 5.2), layout="constrained")
    grid = figure.subplots(len(ages), len(col.values), sharex="row", sharey=True, squeeze=False)
    least = math.floor(math.log10(min([0.01, *table.loc[table["mean"] > 0, "mean"]])))
    none_seen = 10 ** (least - 0.7)
    for (age, label), row in zip(ages.items(), grid, strict=True):
        for value, title, axes in zip(col.values, contest.names("col"), row, strict=True):
            panel = table[(table[col.name] == value) & (table["age"] == age)].sort_values("ageMs")
            for index, series in enumerate(hue.values):
                _draw_curve(axes, panel[panel[hue.name] == series], index, none_seen)
            axes.set_title(title, fontsize=FONT_SIZE)
            axes.set_xlabel(plain(contest.labels.at("xlabel", label, "ms"), 40), fontsize=FONT_SIZE)
        for axes in row:
            _set_scales(axes, least, none_seen)
        loss = contest.labels.at("ylabel", words.get("rekeyingLossRatio", "loss from rekeying"))
        row[0].set_ylabel(plain(loss, 36), fontsize=FONT_SIZE)
    handles = [Line2D([], [], **curve_style(index)) for index in range(len(hue.values))]
    add_title_and_key(figure, contest, handles)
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
