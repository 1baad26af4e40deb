"""Draws the timeline of one direction: its key, the packets that it lost, and the store that feeds it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rekeysim._plots.declarations import declarations
from rekeysim._plots.fonts import add_fonts
from rekeysim._plots.labels import Labels
from rekeysim._plots.levels import draw_level, shade, shade_outages
from rekeysim._plots.paper import PaperFigure, own_style
from rekeysim._plots.samples import Samples
from rekeysim._plots.scales import prefixed
from rekeysim._plots.style import (
    COLOURS,
    FONT_SIZE,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    add_heading,
    add_legend,
    plain,
    style_axes,
)
from rekeysim._plots.trace import LOSSES, Trace
from rekeysim._results.variables import spell_unit
from rekeysim._results.vec import Floats
from rekeysim._results.wiring import Period

_KEY, _WINDOW, _RESET, _STORE, _STARVED = COLOURS[4], "#B3DDF5", COLOURS[3], COLOURS[0], "#FBE7BD"
_LOSS_COLOURS = dict(zip(LOSSES, (COLOURS[1], COLOURS[2], COLOURS[8]), strict=True))
_STORES = {"keyBuffer": "key buffer", "storeLevel": "key store"}
_PANELS = {"keys": "key position", "lead": "keys ahead of the window", "age": "key age", "whole": "packets"}
_WHOLE_RUN = "time (s) in the whole run; the span above is shaded"
# All that a label can replace.
_WORDS = (
    *(*_PANELS.values(), *_STORES.values(), _WHOLE_RUN, "master's key", "key in use", "slave's window"),
    *("out of sync", "held back", "not authentic, or replayed", "reset", "waiting for a key", "QKD outage"),
)
# In inches: the panels, and all that is around them.
_HEIGHTS = {"keys": 1.8, "lead": 1.2, "age": 0.9, "store": 0.9, "whole": 0.55}
_MARGINS = 1.15
_BINS = 120
_FEW_READINGS = 60
# Beyond this many samples, a PDF holds the marks as a picture, so that it stays small.
_MOST_SHAPES = 3000
_WITHOUT_VECTORS = {"packetsLostOnLink": "lost on the link", "packetsDroppedInQueue": "dropped in a queue"}
_REJECTED = {"packetsFailedAuthentication": "failed authentication", "packetsReplayed": "replayed"}


def timeline_labels(trace: Trace, given: Labels) -> tuple[Labels, list[str]]:
    """With the study's own, and warnings."""
    return given.over(declarations(trace.study)[0]), given.unused(trace.study.variables, _WORDS)


def draw_timeline(trace: Trace, start: float, end: float, width: float, words: Labels) -> Figure:
    with own_style():
        return add_fonts(_draw(trace, start, end, width, words))


def _draw(trace: Trace, start: float, end: float, width: float, words: Labels) -> Figure:
    letters = int(width * LETTERS_PER_INCH)
    store = next((name for name in _STORES if name in trace.vectors), "")
    has_age = "keyInstalledAt" in trace.vectors and (store or not trace.has_window)
    absent = {"lead": not trace.has_window, "age": not has_age, "store": not store}
    heights = {name: height for name, height in _HEIGHTS.items() if not absent.get(name)}
    figure = PaperFigure(layout="constrained")
    lines = add_heading(figure, _title(trace, words), letters) + bool(words.at("legend_title", ""))
    figure.set_size_inches(width, sum(heights.values()) + _MARGINS + lines * LINE_HEIGHT)
    panels = dict(zip(heights, figure.subplots(len(heights), height_ratios=[*heights.values()]), strict=True))

    handles = _draw_keys(panels["keys"], trace, start, end, None)
    names, units = _PANELS | {"store": _STORES.get(store, "")}, {}
    if "lead" in panels:
        _draw_keys(panels["lead"], trace, start, end, trace["windowLast"])
    if "age" in panels:
        units["age"] = _draw_age(panels["age"], trace, start, end)
    if "store" in panels:
        level = trace[store].outline(start, end)
        divisor, units["store"] = prefixed(np.nanmax(level.values, initial=0), "b")
        # A store is read when key is drawn, and the line between few readings is a guess.
        marker = "." if level.is_linear and level.times.size <= _FEW_READINGS else ""
        draw_level(
            panels["store"], level, divisor, color=_STORE, marker=marker, markersize=3, markevery=slice(1, -1)
        )
        panels["store"].update_datalim([(start, 0)])
    _draw_whole_run(panels["whole"], trace, start, end)

    *spanned, whole = panels.values()
    starved = [(a, b) for a, b in trace.starved if a < end and b > start]
    outages = [(a, b) for a, b in trace.outages if a < end and b > start]
    for axes in spanned:
        if axes is not spanned[0]:
            axes.sharex(spanned[0])
        axes.tick_params(labelbottom=axes is spanned[-1])
        axes.grid(color="0.9", linewidth=0.5)
    handles += [_shade_starved(axes, starved) for axes in spanned[: -1 if store else None] if starved][:1]
    handles += shade_outages(spanned[-1], outages)
    spanned[0].set_xlim(start, end)
    spanned[-1].set_xlabel(plain(words.at("xlabel", "time", "s"), letters - 10), fontsize=FONT_SIZE)
    whole.set_xlabel(plain(words.word(_WHOLE_RUN), letters - 10), fontsize=FONT_SIZE)
    for name, axes in panels.items():
        style_axes(axes)
        unit = f"\n({spell_unit(units[name])})" if name in units else ""
        axes.set_ylabel(plain(words.word(names[name]), 15) + unit, fontsize=FONT_SIZE)
        is_count = name not in ("age", "store")
        axes.yaxis.set_major_locator(
            MaxNLocator("auto", integer=is_count, steps=[1, 2, 5, 10], min_n_ticks=1)
        )
        axes.ticklabel_format(useOffset=False, style="plain")
    whole.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    figure.align_ylabels()
    # An entry may end in its counts.
    entries = (str(handle.get_label()).partition(" (") for handle in handles)
    texts = [plain(words.word(name) + "".join(counts), letters - 7) for name, *counts in entries]
    add_legend(figure, handles, texts, letters, plain(words.at("legend_title", ""), letters))
    return figure


def _title(trace: Trace, words: Labels) -> list[str]:
    study = trace.study
    point = [words.describe(variable, variable.values[0]) for variable in study.variables]
    run = ", ".join([*point, f"repetition {trace.run.repetition}", trace.direction.words])
    fates = _WITHOUT_VECTORS | ({} if "rejected" in trace.vectors else _REJECTED)
    lines = []
    if others := [f"{n:,.0f} {fate}" for name, fate in fates.items() if (n := trace.totals.get(name))]:
        lines.append(f"packets of the whole run that are not drawn: {', '.join(others)}")
    if not trace.key.times.size:
        lines.append("no key went into use in the recorded time")
    if any(key.endswith("vector-recording-intervals") for key in trace.run.settings):
        lines.append("outside vector-recording-intervals, the last key seems to stay in use")
    return words.heading(study.config, run, lines)


def _draw_keys(axes: Axes, trace: Trace, start: float, end: float, origin: Samples | None) -> list[Artist]:
    """Key positions, counted from `origin` if there is one."""
    steps = [trace.key, trace["windowFirst"], trace["windowLast"]]
    times = np.unique(np.concatenate([[start, end], *(each.between(start, end).times for each in steps)]))
    shown = {name: trace[name].between(start, end) for name in (*LOSSES, "reset")}

    def relative(times: Floats, positions: Floats) -> Floats:
        return positions - origin.at(times) if origin else positions

    def count(name: str) -> str:
        return f"({shown[name].times.size:,} of {trace[name].times.size:,})"

    def crosses(name: str, marker: str, label: str) -> Sequence[Artist]:
        lost = shown[name]
        style: dict[str, Any] = {"color": _LOSS_COLOURS[name], "markersize": 3.5, "markeredgewidth": 0.7}
        return axes.plot(
            lost.times, relative(lost.times, lost.values), marker, label=f"{label} {count(name)}", **style
        )

    key, first, last = (relative(times, each.at(times)) for each in steps)
    # A step that ends in NaN would not be drawn at all.
    stairs = np.repeat(times, 2)[1:], np.repeat(key, 2)[:-1]
    label = "master's key" if trace.has_window else "key in use"
    handles: list[Artist] = [*axes.plot(*stairs, color=_KEY, linewidth=0.7, label=label, zorder=3)]
    if trace.has_window:
        # Half a key of margin puts a key inside the band exactly when the slave holds it.
        band = times, first - 0.5, last + 0.5
        handles.append(
            axes.fill_between(*band, step="post", color=_WINDOW, linewidth=0, label="slave's window")
        )
    handles += crosses("outOfSync", "x", "out of sync")
    held, along = shown["heldBack"].times, axes.get_xaxis_transform()
    label = f"held back {count('heldBack')}"
    handles += axes.plot(
        held, np.full(held.size, 0.03), "|", color=_LOSS_COLOURS["heldBack"], transform=along, label=label
    )
    if trace["rejected"].times.size:
        handles += crosses("rejected", "+", "not authentic, or replayed")
    if trace.has_window:
        resets, label = shown["reset"].times, f"reset {count('reset')}"
        handles.append(
            axes.vlines(resets, 0, 1, _RESET, "dashed", transform=along, linewidth=0.9, label=label)
        )
    for handle in handles:
        handle.set_rasterized(times.size + sum(each.times.size for each in shown.values()) > _MOST_SHAPES)
    axes.margins(y=0.1)
    return handles


def _draw_age(axes: Axes, trace: Trace, start: float, end: float) -> str:
    """Gives the unit."""
    edges = np.unique(np.r_[start, trace.key.between(start, end).times, end])
    installed = np.where(np.isnan(trace.key.at(edges)), np.nan, trace["keyInstalledAt"].at(edges))
    times = np.repeat(edges, 2)[1:-1]
    ages = times - np.repeat(installed[:-1], 2)
    divisor, unit = prefixed(np.nanmax(ages, initial=0), "s")
    axes.plot(
        times,
        ages / divisor,
        color=_KEY,
        linewidth=0.7,
        label="key age",
        rasterized=times.size > _MOST_SHAPES,
    )
    axes.update_datalim([(start, 0)])
    return unit


def _shade_starved(axes: Axes, periods: Sequence[Period]) -> Artist:
    style = {"color": _STARVED, "linewidth": 0, "rasterized": len(periods) > _MOST_SHAPES}
    return shade(axes, periods, label="waiting for a key", **style)


def _draw_whole_run(axes: Axes, trace: Trace, start: float, end: float) -> None:
    edges = np.linspace(0, trace.duration, _BINS + 1)
    below = np.zeros(_BINS)
    for name, colour in _LOSS_COLOURS.items():
        top = below + np.histogram(trace[name].times, edges)[0]
        axes.stairs(top, edges, baseline=below, fill=True, color=colour)
        below = top
    axes.axvspan(start, end, facecolor="0.85", edgecolor="0.4", linewidth=0.6, zorder=0.8)
    axes.set(xlim=(0, trace.duration), ylim=(0, 1.15 * max(below.max(), 1)))
