"""The figures of ini/comparison.ini, in which the protocols stand side by side."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from rekeysim._config.expressions import evaluate_constant
from rekeysim._plots.chart import MAX_SERIES, Chart, unseen_captions, whiskers
from rekeysim._plots.style import (
    COLOURS,
    FONT_SIZE,
    LETTERS_PER_INCH,
    MARKERS,
    PAGE_WIDTH,
    SMALL_FONT_SIZE,
    NotebookFigure,
    add_legend,
    inches,
    plain,
    style_axes,
    with_sample_size,
)
from rekeysim._results.study import Metric, Study
from rekeysim._results.summary import CONFIDENCE, summarize_study
from rekeysim._results.variables import Value, Variable, spell

# In inches.
_NAMES_WIDTH = 1.6
_NARROWEST_PANEL = 1.35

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
class _Contest:
    table: pd.DataFrame
    protocols: Variable
    links: Variable
    #: In inches.
    width: float


@dataclass(frozen=True)
class _Axis:
    metric: str
    label: str
    factor: float = 1
    log: bool = False


@dataclass(frozen=True)
class _Panel:
    title: str
    axis: _Axis
    where: Mapping[str, Value] = field(default_factory=dict)

    def rows(self, table: pd.DataFrame, metric: str | None = None) -> pd.DataFrame:
        rows = table[table["metric"] == (metric or self.axis.metric)]
        for name, value in self.where.items():
            rows = rows[rows[name] == value]
        return rows


_DELIVERY = _Axis("decipheredRatio", "packets delivered (%)", 100)
_KEY_AGE = _Axis("keyAge", "mean key age (s)", log=True)
_CONTROL = _Axis("controlRate", "control traffic (kbit/s)", 1e-3)
_RECOVERY = _Axis("recoveryTime", "recovery time (s)")
# The figures' names, and their captions in a report.
_SUBJECTS = {
    "comparison": "Delivery, key age and control traffic of each protocol on each link",
    "delivery": "Packets delivered by each protocol on each link",
    "key-age": "Mean key age of each protocol on each link",
    "overhead": "Control traffic of each protocol on each link",
    "untuned": "Packets delivered by each protocol on each link",
    "recovery": "Recovery time of each protocol on each link",
    "frontier": "Goodput against data bits per QKD key bit, for each protocol and link",
}
# The metrics and the further iteration variables that each config's figures need.
_NEEDS = {
    "HeadToHead": (("decipheredRatio", "keyAge", "controlBytes"), {"keys"}),
    "Untuned": (("decipheredRatio",), set()),
    "Recovery": (("recoveryTime", "recovered"), {"disturbance"}),
    "Frontier": (("goodput", "dataBitsPerKeyBit", "keyBitsConsumed"), {"keyPeriod"}),
}


def contest_charts(study: Study, width: float | str | None) -> tuple[dict[str, Chart], tuple[str, ...]]:
    """The charts by name and their warnings, or no charts if the study is not one of that file's."""
    if not _suits(study):
        return {}, ()
    metrics = study.find_metrics(_NEEDS[study.config][0])
    summary = summarize_study(study, metrics)
    table = _with_control_rate(study, summary.table)
    protocols, links = study.variable("protocol"), study.variable("link")
    size = PAGE_WIDTH if width is None else inches(width)

    def chart(name: str, rows: pd.DataFrame, draw: Callable[[_Contest], Figure]) -> Chart:
        subject = Metric(_SUBJECTS[name], "", name, "", "")
        drawn_by = partial(draw, _Contest(rows, protocols, links, size))
        return Chart(study.config, subject, rows, None, None, (), (), "line", (), size, drawn_by=drawn_by)

    if study.config == "Frontier":
        # A protocol that takes no key has no data bits per key bit. The figure says so, so nothing is amiss.
        keyless = _keyless(table)
        measured = table[~(table["protocol"].isin(keyless) & (table["metric"] == "dataBitsPerKeyBit"))]
        is_whole = (measured["n"] == measured["n"].max()).all()
        return {"frontier": chart("frontier", table, _draw_frontier)}, (
            study.warnings if is_whole else summary.warnings
        )
    charts = {}
    for name, panels in _dot_plots(study).items():
        parts = [panel.rows(table, metric) for panel in panels for metric in (None, "recovered")]
        charts[name] = chart(name, pd.concat(parts), partial(_draw_dots, panels=panels))
    return charts, summary.warnings


def _dot_plots(study: Study) -> dict[str, list[_Panel]]:
    """The panels follow the study's values, since a user's copy may have others."""

    def by(name: str, axis: _Axis) -> list[_Panel]:
        return [_Panel(_name(value), axis, {name: value}) for value in study.variable(name).values]

    if study.config == "Untuned":
        return {"untuned": [_Panel("Without tuning", _DELIVERY)]}
    if study.config == "Recovery":
        return {"recovery": by("disturbance", _RECOVERY)}
    delivery, age, control = (by("keys", axis) for axis in (_DELIVERY, _KEY_AGE, _CONTROL))
    outage = [panel for panel in delivery[1:] if panel.where["keys"] == "outage"]
    overview = [delivery[0], age[0], control[0], *outage]
    return {"comparison": overview, "delivery": delivery, "key-age": age, "overhead": control}


def _suits(study: Study) -> bool:
    """A user's config may have a shipped name and other contents, and no variable may be averaged over."""
    if study.config not in _NEEDS:
        return False
    metrics, further = _NEEDS[study.config]
    needed = {"protocol", "link", *further}
    sizes = {variable.name: len(variable.values) for variable in study.variables}
    return (
        set(metrics) <= {metric.name for metric in study.metrics}
        and {name for name, size in sizes.items() if size > 1} <= needed <= sizes.keys()
        and all(sizes[name] <= MAX_SERIES for name in needed - {"keyPeriod"})
    )


def _with_control_rate(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """Turns controlBytes into controlRate, in bit/s over the measured time."""
    table = table.copy()
    is_control = table["metric"] == "controlBytes"
    if is_control.any():
        seconds = np.array([_measured_seconds(runs[0].settings) for runs in study.points.values()])
        table.loc[is_control, ["mean", "ci_low", "ci_high"]] *= 8 / seconds[:, None]
        table.loc[is_control, "metric"] = _CONTROL.metric
    return table


def _measured_seconds(settings: Mapping[str, str]) -> float:
    end, start = (
        evaluate_constant(settings.get(key, "0s"), "double", "s").number
        for key in ("sim-time-limit", "warmup-period")
    )
    return end - start if end > start else np.nan


def _keyless(table: pd.DataFrame) -> list[Value]:
    consumed = table[table["metric"] == "keyBitsConsumed"].groupby("protocol")["mean"].max()
    return list(consumed.index[consumed == 0])


def _name(value: Value) -> str:
    return _NAMES.get(spell(value), spell(value))


def _label(value: Value) -> str:
    return plain(_name(value), 26)


def _periods(contest: _Contest) -> str:
    return plain(", ".join(map(spell, dict.fromkeys(contest.table["keyPeriod"].sort_values()))), 200)


def _draw_dots(contest: _Contest, panels: Sequence[_Panel]) -> Figure:
    """A band for each protocol, and in it a dot for each link."""
    protocols, links = contest.protocols, contest.links
    count = len(protocols.values)
    columns = max(1, min(len(panels), int((contest.width - _NAMES_WIDTH) / _NARROWEST_PANEL)))
    rows = math.ceil(len(panels) / columns)
    figure = NotebookFigure((contest.width, 0.65 + rows * (0.6 + 0.33 * count)))
    figure.set_layout_engine("constrained", wspace=0.06)
    if "keyPeriod" in contest.table:
        goal = f"The goal is a new key every {_periods(contest)} ms, from QKD where the protocol can take one"
        figure.suptitle(plain(goal, int(contest.width * LETTERS_PER_INCH)), fontsize=FONT_SIZE + 1)
    is_one_scale = len({panel.axis for panel in panels}) == 1
    grid = list(figure.subplots(rows, columns, sharex=is_one_scale, sharey=True, squeeze=False).flat)
    while len(grid) > len(panels):
        grid.pop().remove()
    has_bounds = False
    for axes, panel in zip(grid, panels, strict=True):
        has_bounds |= _draw_panel(axes, contest, panel)
        for band in range(0, count, 2):
            axes.axhspan(band - 0.5, band + 0.5, color="0.95", linewidth=0, zorder=0)
        axes.set_ylim(count - 0.5, -0.5)
        axes.set_yticks(range(count), [_label(value) for value in protocols.values])
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", color="0.85", linewidth=0.5)
        axes.tick_params(labelbottom=True)
        axes.set_xlabel(panel.axis.label, fontsize=FONT_SIZE)
        axes.set_title(plain(panel.title, int((contest.width - 1) * LETTERS_PER_INCH)), fontsize=FONT_SIZE)
        style_axes(axes)
    for axes, panel in zip(grid, panels, strict=True):
        if panel.axis in (_CONTROL, _RECOVERY):
            axes.set_xlim(left=-0.03 * axes.get_xlim()[1])
    handles = [Line2D([], [], linestyle="none", **_dot(index)) for index in range(len(links.values))]
    note = "; an arrow marks a lower bound, as some runs did not recover" if has_bounds else ""
    _add_legend(figure, contest, handles, links, note)
    return figure


def _draw_panel(axes: Axes, contest: _Contest, panel: _Panel) -> bool:
    """Returns whether some mean is only a lower bound."""
    protocols, links = contest.protocols, contest.links
    recovered = panel.rows(contest.table, "recovered").set_index(["protocol", "link"])["mean"]
    rows = panel.rows(contest.table)
    shown = np.isfinite(rows["mean"]) & ((rows["mean"] > 0) | (not panel.axis.log))
    points = {
        (row["protocol"], row["link"]): row
        for row in rows.assign(shown=shown, reach=list(whiskers(rows).T)).to_dict("records")
    }
    for (index, link), (band, protocol) in product(enumerate(links.values), enumerate(protocols.values)):
        y = band + 0.8 * ((index + 0.5) / len(links.values) - 0.5)
        row = points.get((protocol, link))
        if not row or not row["shown"]:
            reason = f"{row['mean']:g}".replace("nan", "NaN") if row else "no runs"
            style: dict[str, Any] = {"fontsize": SMALL_FONT_SIZE, "color": COLOURS[index], "va": "center"}
            axes.text(0.03, y, reason, transform=axes.get_yaxis_transform(), **style)
            continue
        mean = panel.axis.factor * row["mean"]
        axes.errorbar(mean, y, xerr=panel.axis.factor * row["reach"][:, None], elinewidth=0.9, **_dot(index))
        if recovered.get((protocol, link), 1) < 1:
            arrow = {"arrowstyle": "<-", "color": COLOURS[index], "linewidth": 0.8}
            axes.annotate("", (mean, y), (14, 0), textcoords="offset points", arrowprops=arrow)
    if panel.axis.log and shown.any():
        _make_logarithmic(axes)
    elif axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator("auto", min_n_ticks=3, steps=[1, 2, 5, 10]))
    return bool((recovered < 1).any())


def _dot(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": MARKERS[index], "markersize": 3.6, "markeredgewidth": 0}


def _make_logarithmic(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 150 * low else (1, 2, 5), numticks=12))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _add_legend(
    figure: Figure, contest: _Contest, handles: list[Line2D], series: Variable, note: str
) -> None:
    counts = contest.table.loc[contest.table["n"] > 0, "n"]
    shown = with_sample_size(f"Mean and {CONFIDENCE:.0%} confidence interval", list(counts) or [0])
    drawn = contest.table[~contest.table["metric"].isin(["recovered", "keyBitsConsumed"])]
    note += "".join(f"; no interval: {caption}" for caption in unseen_captions(drawn))
    letters = int(contest.width * LETTERS_PER_INCH * 1.2)
    add_legend(
        figure, list(handles), [_label(x) for x in series.values], letters, plain(shown + note, letters)
    )


def _draw_frontier(contest: _Contest) -> Figure:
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
    keyless = _keyless(contest.table)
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
                **_curve(index),
            )
        axes.set_xlim(low, beyond**2 / high if keyless else high)
        _make_logarithmic(axes)
        if keyless:
            axes.axvspan(high, beyond**2 / high, color="0.93", linewidth=0, zorder=0)
            ticks = [tick for tick in axes.get_xticks() if low <= tick <= high]
            axes.set_xticks([*ticks, beyond], [*(f"{tick:,g}" for tick in ticks), "∞"])
            axes.set_xticks([tick for tick in axes.get_xticks(minor=True) if low <= tick <= high], minor=True)
        axes.grid(color="0.9", linewidth=0.5)
        axes.set_title(_label(link), fontsize=FONT_SIZE)
        if place + columns >= len(links.values):
            axes.set_xlabel("data bits per QKD key bit", fontsize=FONT_SIZE)
        if place % columns == 0:
            axes.set_ylabel("goodput, both ways (Mbit/s)", fontsize=FONT_SIZE)
        style_axes(axes)
    handles = [Line2D([], [], **_curve(index)) for index in range(len(protocols.values))]
    _add_legend(
        figure, contest, handles, protocols, f"; a point for each goal of a key every {_periods(contest)} ms"
    )
    return figure


def _curve(index: int) -> dict[str, Any]:
    return _dot(index) | {
        "markersize": 4.5,
        "markerfacecolor": "none",
        "markeredgewidth": 0.8,
        "linewidth": 0.9,
    }
