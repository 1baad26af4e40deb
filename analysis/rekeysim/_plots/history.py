"""Draws the timeline of one run: the master's key, the slave's window and the packets that were lost."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rekeysim._plots.style import (
    COLOURS,
    FONT_SIZE,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    NotebookFigure,
    add_legend,
    plain,
    style_axes,
)
from rekeysim._plots.trace import Floats, Samples, Trace

_MASTER, _WINDOW, _OUT_OF_SYNC, _HELD_BACK, _RESET = COLOURS[4], "#B3DDF5", COLOURS[1], COLOURS[2], COLOURS[3]
_HEIGHT = 4.7
_BINS = 120
# Beyond this many samples, a PDF holds the marks as a picture, so that it stays small.
_MOST_SHAPES = 3000
_WITHOUT_VECTORS = {
    "packetsLostOnLink": "lost on the link",
    "packetsDroppedInQueue": "dropped in a queue",
    "packetsFailedAuthentication": "failed authentication",
    "packetsReplayed": "replayed",
}


def draw_timeline(trace: Trace, start: float, end: float, width: float) -> Figure:
    letters = int(width * LETTERS_PER_INCH)
    title = "\n".join(plain(line, letters) for line in _title(trace))
    height = _HEIGHT + len(title.splitlines()) * LINE_HEIGHT
    figure = NotebookFigure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, fontsize=FONT_SIZE)
    keys, lead, whole = figure.subplots(3, height_ratios=(3, 2, 0.9))
    lead.sharex(keys)
    keys.tick_params(labelbottom=False)

    _draw_keys(keys, trace, start, end, None)
    handles = _draw_keys(lead, trace, start, end, trace.vectors["windowLast"])
    keys.set_xlim(start, end)
    _draw_whole_run(whole, trace, start, end)
    for axes, across, up in (
        (keys, "", "key position"),
        (lead, "time (s)", "keys ahead of\nthe window"),
        (whole, "time (s) in the whole run; the span above is shaded", "packets"),
    ):
        style_axes(axes)
        axes.set_xlabel(plain(across, letters - 10), fontsize=FONT_SIZE)
        axes.set_ylabel(up, fontsize=FONT_SIZE)
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(useOffset=False, style="plain")
    whole.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    figure.align_ylabels()
    add_legend(figure, handles, [str(handle.get_label()) for handle in handles], letters)
    return figure


def _title(trace: Trace) -> list[str]:
    study = trace.study
    point = [variable.describe(variable.values[0]) for variable in study.variables]
    run = ", ".join([*point, f"repetition {trace.repetition}", f"{trace.sender} to {trace.receiver}"])
    others = [f"{n:,.0f} {fate}" for name, fate in _WITHOUT_VECTORS.items() if (n := trace.totals.get(name))]
    lines = [f"{study.config}: {run}"]
    return [*lines, f"packets of the whole run that are not drawn: {', '.join(others)}"] if others else lines


def _draw_keys(axes: Axes, trace: Trace, start: float, end: float, origin: Samples | None) -> list[Artist]:
    """Key positions, counted from `origin` if there is one."""
    shown = {name: samples.between(start, end) for name, samples in trace.vectors.items()}
    steps = ("masterKey", "windowFirst", "windowLast")
    times = np.unique(np.concatenate([[start, end], *(shown[name].times for name in steps)]))

    def relative(times: Floats, positions: Floats) -> Floats:
        return positions - origin.at(times) if origin else positions

    def count(name: str) -> str:
        return f"({shown[name].times.size:,} of {trace.vectors[name].times.size:,})"

    master, first, last = (relative(times, trace.vectors[name].at(times)) for name in steps)
    lost, held, resets = shown["outOfSync"], shown["heldBack"].times, shown["reset"].times
    along = axes.get_xaxis_transform()
    # Half a key of margin puts a key inside the band exactly when the slave holds it.
    window = axes.fill_between(
        times, first - 0.5, last + 0.5, step="post", color=_WINDOW, linewidth=0, label="slave's window"
    )
    handles: list[Artist] = [
        *axes.step(times, master, where="post", color=_MASTER, linewidth=0.7, label="master's key", zorder=3),
        window,
        *axes.plot(
            lost.times,
            relative(lost.times, lost.values),
            "x",
            color=_OUT_OF_SYNC,
            markersize=3.5,
            markeredgewidth=0.7,
            label=f"out of sync {count('outOfSync')}",
        ),
        *axes.plot(
            held,
            np.full(held.size, 0.03),
            "|",
            color=_HELD_BACK,
            transform=along,
            label=f"held back {count('heldBack')}",
        ),
        axes.vlines(
            resets, 0, 1, _RESET, "dashed", transform=along, linewidth=0.9, label=f"reset {count('reset')}"
        ),
    ]
    for handle in handles:
        handle.set_rasterized(times.size + lost.times.size + held.size > _MOST_SHAPES)
    axes.margins(y=0.1)
    axes.grid(color="0.9", linewidth=0.5)
    return handles


def _draw_whole_run(axes: Axes, trace: Trace, start: float, end: float) -> None:
    edges = np.linspace(0, trace.duration, _BINS + 1)
    lost, held = (np.histogram(trace.vectors[name].times, edges)[0] for name in ("outOfSync", "heldBack"))
    axes.stairs(lost, edges, fill=True, color=_OUT_OF_SYNC)
    axes.stairs(lost + held, edges, baseline=lost, fill=True, color=_HELD_BACK)
    axes.axvspan(start, end, facecolor="0.85", edgecolor="0.4", linewidth=0.6, zorder=0.8)
    axes.set(xlim=(0, trace.duration), ylim=(0, 1.15 * max((lost + held).max(), 1)))
