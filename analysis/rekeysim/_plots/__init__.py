"""Figures of metrics against iteration variables, of vectors, and of the course of one run."""

import warnings
from collections.abc import Mapping
from typing import Literal

from matplotlib.figure import Figure

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Kind, one_metric
from rekeysim._plots.drawing import draw
from rekeysim._plots.history import draw_timeline, timeline_labels
from rekeysim._plots.labels import given_labels
from rekeysim._plots.look import Look
from rekeysim._plots.network import KINDS, NetworkKind, one_figure
from rekeysim._plots.request import load, requested_charts, with_folder_maths
from rekeysim._plots.style import inches
from rekeysim._plots.trace import load_trace
from rekeysim._results.intervals import Interval
from rekeysim._results.study import By, Results, Where

__all__ = ["plot", "timeline"]

_METRIC = "decipheredRatio"


def plot(
    results: Results | Mapping[str, Results],
    metric: str = _METRIC,
    *,
    kind: Kind | Literal["cdf", "time"] | NetworkKind | None = None,
    x: str | None = None,
    y: str | None = None,
    hue: str | None = None,
    row: str | None = None,
    col: str | None = None,
    against: str | None = None,
    log: bool | None = None,
    formula: bool = True,
    width: float | str | None = None,
    where: Where | None = None,
    config: str | None = None,
    interval: Interval = "t",
    by: By = None,
    vector: str | None = None,
    start: float | None = None,
    end: float | None = None,
    bin: float | None = None,
    rate: bool = False,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    legend_title: str | None = None,
    labels: Mapping[str, str] | None = None,
    notes: bool = True,
    math: bool = False,
) -> Figure:
    r"""Draw a metric or a vector with its 95% confidence interval over the runs, as a matplotlib Figure.

    **Results.** `results` is what `read_scalars` takes, or rows of what it returns. Several paths are read
    as one sweep. To compare folders, give a dict such as ``{"before": "old", "after": "new"}``. Its keys
    become the values of a variable ``folder``, which is the default `hue`, and their runs are never pooled.
    `where` keeps the runs with the given values, as in ``{"installedSas": 5, "dataRate": [1, 1.5]}``.
    `config` chooses among several configs, and `interval` is that of `summarize`. ``by="tunnel"`` draws each
    sending direction, and ``by="link"`` each QKD link. With a layout, ``tunnel`` or ``link`` is a variable
    like any other.

    **Layout.** `kind` ``"line"``, ``"bar"`` or ``"heatmap"`` draws the mean of `metric` against the variable
    `x`. The default is a heat map if `y` is given, lines if `x` is numeric, and else bars. Each value of
    `hue` is a series, up to 10, and `y` is the second axis of a heat map. By default these and `x` are the
    variables with the most values. Each combination of the other variables is a panel, up to 24, so no
    variable is averaged over. `row` and `col` arrange the panels.

    `against` puts a second metric on the horizontal axis, and the values of `x` then label the points. The
    two intervals of a point hold separately, and are no joint confidence region. `log` makes the axis of the
    metric or vector logarithmic, as it is by default for lines of ``epsilon``. ``formula=False`` leaves out
    the formula for UDP control, which ``outOfSyncRatio`` and ``rekeyingLossRatio`` show where it holds.
    `width` is ``"column"`` (3.5 in), ``"page"`` (7.16 in), a number of inches or a length such as ``"85mm"``.

    **Distributions.** ``kind="cdf"`` draws the cumulative distribution of `metric` over the runs of each
    point, with Clopper and Pearson's interval at each value. With `vector` it draws the mean of the runs' own
    distributions: a share of the samples, or for a level a share of the time. The curve is exact at some
    600 values, and steps from one to the next.

    **Vectors.** `vector` names a recorded vector, such as ``"latency"``, in place of `metric`. The default
    kind is then ``"time"``: each run gives one value in each bin of `bin` seconds, from `start` to `end`.
    By default there are at most 150 bins, from the end of the warm-up to the time limit. A level, such as
    ``"keyBuffer"``, holds from each sample to the next and is averaged over time. A ``linear`` one, such as
    ``"storeLevel"``, follows straight lines. Both are unknown before their first sample.
    For any other vector, a bin has the mean of its samples, or with ``rate=True`` their number
    per second. The vector's ``interpolationmode`` tells the two apart.

    Every run counts alike, and the band comes from the spread between runs. It holds for each bin or value
    alone. A run without a value in a bin is left out there, and the line is pale. Samples that are NaN or
    infinite are left out. The variable ``module`` names who recorded the vector: `where` can select modules,
    with ``*`` as a wildcard. Each module's level has its own curve. Other samples of one run are taken
    together, unless ``module`` is the `hue`, `row` or `col`.

    **Key networks.** ``kind="map"`` draws the links and the worst tunnels, and needs ``perTunnel``. A tunnel
    is marked if a direction waited for keys 1% of the time or lost 1% of its packets to rekeying.
    ``kind="stores"`` draws the vectors ``storeLevel`` and ``keyBuffer`` around the outages, in each point's
    first run. These two kinds take no metric or layout, and up to 4 points.

    **Text.** `title`, `xlabel`, `ylabel` and `legend_title` replace those texts, and ``""`` removes one. For
    a heat map, `legend_title` labels the colour bar. The axis chooses a unit such as Mbit/s, and adds it
    unless your text ends with it. `labels` renames variables, metrics, vectors and single values, as in
    ``{"keyInterval": "interval", "transport=tcp": "TCP"}``. The fixed legend entries and panels of a key
    network go by the text that they show. Other names have the labels of the study's ``NAME.figures.toml``,
    or are split into words. ``notes=False`` removes the lines that give n and explain the marks.
    With ``math=True``, what stands between two ``$`` in these texts and in the keys of `results` is maths,
    as in ``r"$\Delta t$"``, and ``\$`` is a dollar. No other text ever becomes maths.

    **Saving.** ``savefig`` writes the same PDF and PNG as the command, and PDF and EPS files have no Type 3
    fonts. The figure neither uses nor changes ``rcParams``, and pyplot does not know of it. Only in
    ``PdfPages`` does your own ``pdf.fonttype`` count, so set it to 42 there.

    Warnings and errors are those of `summarize`. Bad maths raises `RekeysimError`, and a label that names
    nothing gives a `UserWarning`.
    """
    places = {"title": title, "xlabel": xlabel, "ylabel": ylabel, "legend_title": legend_title}
    words, hints = given_labels(labels, math, notes, **places)
    if not isinstance(vector, str | None):
        raise RekeysimError(f"vector cannot be {vector!r:.60}. Give one name, such as 'latency'.")
    vectors = [vector] if vector else []
    study = load(results, config, where, interval, by, vectors)
    if math and isinstance(results, Mapping):
        words = with_folder_maths(words, list(results))
    metrics = [] if metric == _METRIC and (vectors or kind in KINDS) else [metric]
    if not vectors and kind not in KINDS:
        one_metric(study, metric)
    layout = {
        "kind": kind,
        "x": x,
        "y": y,
        "hue": hue,
        "row": row,
        "col": col,
        "against": against,
        "log": log,
    }
    options = {**layout, "start": start, "end": end, "bin": bin, "rate": rate or None}
    options["formula"] = None if formula or kind in KINDS else False
    charts = requested_charts(study, metrics, vectors, where or {}, Look(width, words), options)
    for warning in (*hints, *one_figure(charts).warnings):
        warnings.warn(warning, stacklevel=2)
    return draw(*charts.by_name.values())


def timeline(
    results: Results,
    *,
    where: Where | None = None,
    repetition: int | None = None,
    start: float | None = None,
    end: float | None = None,
    tunnel: str | None = None,
    sender: str | None = None,
    receiver: str | None = None,
    width: float | str = "page",
    config: str | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    legend_title: str | None = None,
    labels: Mapping[str, str] | None = None,
    notes: bool = True,
    math: bool = False,
) -> Figure:
    """Draw the key in use, the lost packets and the key store of one direction in one run, for any protocol.

    The run needs ``'--**.vector-recording=true'``. `results`, `width` and `config` are those of `plot`.
    `where` must leave one parameter point, and `repetition` defaults to its first run.

    `start` and `end` are in seconds, and ``start=0`` shows the whole run. Without either, the figure shows
    the first burst of refused packets, or else the longest wait for a key. A run without trouble shows its
    first 40 key changes, or all of itself if it has an outage.

    `tunnel` is a direction as `summarize` names it, such as ``"hub->spoke[2]"``. `sender` and `receiver` are
    hosts or sites. Of the directions that fit them, the figure shows the one that lost most packets, or else
    the one that waited longest for keys.

    The panel "key position" shows the key in use. A cross is a packet that the receiver refused, and a tick
    is one that the sender held back. Rapid Rekeying adds the slave's window, and a panel "keys ahead of the
    window": above 0, the slave lacks the master's key. The panel "key store" joins the readings of a limited
    source with straight lines. In a key network, "key buffer" shows the sender's emptiest buffer instead.
    The panel "packets" counts the lost packets of the whole run.

    The legend counts the marks in the span and in the whole run. Its resets include the initial one, which
    the scalar ``resets`` does not. Nothing is recorded in the warm-up. Packets that a link or a queue lost
    have no vector, so the title gives their totals.

    `title`, `xlabel`, `legend_title`, `labels`, `notes` and `math` work as in `plot`, and so does saving.
    `labels` names a panel or a legend entry by the text that it shows, as in
    ``{"out of sync": "lost", "key position": "key number"}``.
    """
    size = inches(width)
    given, hints = given_labels(labels, math, notes, title=title, xlabel=xlabel, legend_title=legend_title)
    if isinstance(results, Mapping):
        raise RekeysimError("a timeline shows one run, so it cannot compare folders. Give one of them.")
    trace = load_trace(
        results,
        config=config,
        where=where,
        repetition=repetition,
        tunnel=tunnel,
        sender=sender,
        receiver=receiver,
    )
    words, unused = timeline_labels(trace, given)
    for warning in (*hints, *unused):
        warnings.warn(warning, stacklevel=2)
    return draw_timeline(trace, *trace.span(start, end), size, words)
