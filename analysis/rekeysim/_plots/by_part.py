"""Figures of a study by tunnel or by link: a row for each while they fit, and a ranking beyond that."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Chart, choices, unseen_captions, whiskers
from rekeysim._plots.declarations import declarations
from rekeysim._plots.files import file_stem
from rekeysim._plots.layout import MAX_SERIES, Layout
from rekeysim._plots.look import USUAL, Look
from rekeysim._plots.paper import PaperFigure
from rekeysim._plots.scales import y_scale
from rekeysim._plots.sets import ChartSet, chosen_charts
from rekeysim._plots.style import (
    COLOURS,
    COLUMN_WIDTH,
    FONT_SIZE,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    MARKERS,
    SMALL_FONT_SIZE,
    add_heading,
    add_legend,
    clipped,
    legend_columns,
    plain,
    style_axes,
    with_sample_size,
)
from rekeysim._results.parts import NOUNS
from rekeysim._results.study import Study
from rekeysim._results.summary import CONFIDENCE, UNSEEN, summarize_study
from rekeysim._results.variables import Variable, spell, with_unit

_MOST_ROWS = 40
# In inches.
_ROW_HEIGHT = 0.15
_SERIES_HEIGHT = 0.06
_RANKING_HEIGHT = 2.2

Series = list[pd.DataFrame]


def part_charts(
    study: Study,
    metric_names: Sequence[str] = (),
    selected: Sequence[str] = (),
    look: Look = USUAL,
    **layout: Any,
) -> ChartSet:
    """With a `layout`, or with too many points for one panel, the part is a variable like any other."""
    *others, part = study.variables
    varying = tuple(variable for variable in others if len(variable.values) > 1)
    chosen = {name: value for name, value in layout.items() if value is not None and name != "formula"}
    points = len({point[:-1] for point in study.points})
    if chosen or points > MAX_SERIES:
        if len(part.values) > _MOST_ROWS:
            mend = "Leave out the layout" if chosen else f"Keep at most {MAX_SERIES} points with --where"
            raise RekeysimError(
                f"{len(part.values):,} {NOUNS[part.name]}s are too many for this figure, which holds "
                f"{_MOST_ROWS}. {mend}, or keep some with "
                f"--where {shlex.quote(f'{part.name}={part.values[0]}')}."
            )
        # The formula is about a whole run.
        general = chosen_charts(study, metric_names, selected, look, formula=False, **chosen)
        named = {f"{name.replace('-noformula', '')}-by-{study.by}": c for name, c in general.by_name.items()}
        return ChartSet(named, general.warnings)

    summary = summarize_study(study, study.find_metrics(metric_names) or study.headline_metrics())
    constants = tuple(variable for variable in others if variable not in varying)
    places = Layout(part, None, (), constants, "line", (), look.inches(COLUMN_WIDTH))
    labels, draw = look.words(declarations(study)[0]), partial(_draw, part=part, varying=varying)
    charts = {}
    for metric in summary.metrics:
        table = summary.table[summary.table["metric"] == metric.name].reset_index(drop=True)
        chart = Chart(**vars(places), config=study.config, metric=metric, table=table, labels=labels)
        name = f"{file_stem([study.config, metric.name, *choices(study, selected)])}-by-{study.by}"
        charts[name] = replace(chart, interval=study.interval, drawn_by=draw)
    return ChartSet(charts, summary.warnings)


def _draw(chart: Chart, part: Variable, varying: Sequence[Variable]) -> Figure:
    letters = int(chart.width * LETTERS_PER_INCH)
    divisor, unit = y_scale(chart)
    table = chart.table.assign(**{c: chart.table[c] / divisor for c in ("mean", "ci_low", "ci_high")})
    drawn = table[np.isfinite(table["mean"])]
    labels, series, entries = chart.labels, [drawn], []
    if varying:
        groups = drawn.groupby([variable.name for variable in varying], sort=False)
        words = [dict(zip(each.values, labels.of(each).values, strict=True)) for each in varying]
        series = [rows for _, rows in groups]
        texts = ([spell(own[x]) for own, x in zip(words, values, strict=True)] for values, _ in groups)
        entries = [plain(", ".join(each), letters - 10) for each in texts]

    figure = PaperFigure(layout="constrained")
    axes = figure.add_subplot()
    style_axes(axes)
    method = "confidence" if chart.interval == "t" else chart.interval
    lines = [with_sample_size(f"mean and {CONFIDENCE:.0%} {method} interval", list(drawn["n"]) or [0])]
    metric, shown = labels.metric(chart.metric), labels.of(part)
    has_rows = len(part.values) <= _MOST_ROWS
    if captions := unseen_captions(drawn):
        lines.append(f"{'filled' if has_rows else 'no interval'}: {'; '.join(captions)}")
    if has_rows:
        names = _row_labels(shown, letters)
        _draw_rows(axes, part, series, names)
        across, up = labels.at("xlabel", metric, unit), labels.at("ylabel", "")
        tallest = max(len(name.splitlines()) for name in names)
        height = 0.6 + len(part.values) * max(_ROW_HEIGHT * tallest, _SERIES_HEIGHT * (len(series) + 1))
    else:
        _draw_ranking(axes, series)
        across = labels.at("xlabel", f"{NOUNS[part.name]}s, from the highest mean to the lowest")
        up = labels.at("ylabel", metric, unit)
        lines += _ends_of_ranking(part, drawn)
        height = _RANKING_HEIGHT

    axes.set_xlabel(plain(across, letters // 2 + 6 if has_rows else letters + 10), fontsize=FONT_SIZE)
    axes.set_ylabel(plain(up, 28), fontsize=FONT_SIZE)
    rows = add_heading(figure, chart.heading(lines), letters)
    if varying and series:
        handles: list[Artist] = [
            Line2D([], [], color=COLOURS[i], marker=MARKERS[i] if has_rows else "", markerfacecolor="white")
            for i in range(len(series))
        ]
        title = ", ".join(with_unit(each.name, each.unit) for each in map(labels.of, varying))
        title = labels.at("legend_title", title, varying[0].unit if len(varying) == 1 else "")
        add_legend(figure, handles, entries, letters, plain(title, letters))
        rows += len(series) // legend_columns(entries, letters) + 2
    figure.set_size_inches(chart.width, height + rows * LINE_HEIGHT)
    return figure


def _row_labels(part: Variable, letters: int) -> list[str]:
    return [plain(clipped(str(name), letters + letters // 4), letters // 2) for name in part.values]


def _draw_rows(axes: Axes, part: Variable, series: Series, names: list[str]) -> None:
    place = {name: row for row, name in enumerate(part.values)}
    for index, rows in enumerate(series):
        down = rows[part.name].map(place) + 0.8 * ((index + 0.5) / len(series) - 0.5)
        colour = COLOURS[index]
        axes.errorbar(rows["mean"], down, xerr=whiskers(rows), fmt="none", color=colour, linewidth=1)
        faces = [colour if unseen else "white" for unseen in rows[UNSEEN]]
        axes.scatter(
            rows["mean"], down, 14, marker=MARKERS[index], facecolors=faces, edgecolors=colour, zorder=3
        )
    for name in place.keys() - {name for rows in series for name in rows[part.name]}:
        axes.text(
            0.02,
            place[name],
            "no value",
            transform=axes.get_yaxis_transform(),
            va="center",
            color="0.4",
            fontsize=SMALL_FONT_SIZE,
            bbox={"color": "white", "pad": 0},
        )
    # Zero is in view, so that equal tunnels look equal.
    axes.update_datalim([(0, 0)])
    axes.autoscale_view()
    if not any(rows["mean"].any() for rows in series):
        axes.set_xlim(-0.05, 1)  # By itself, the axis would run as far below zero as above.
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axes.set_yticks(range(len(place)), names)
    axes.set_ylim(len(place) - 0.5, -0.5)
    axes.grid(color="0.9", linewidth=0.5)


def _draw_ranking(axes: Axes, series: Series) -> None:
    for index, rows in enumerate(series):
        ranked = rows.sort_values("mean", ascending=False, kind="stable")
        rank, (below, above) = np.arange(1, len(ranked) + 1), whiskers(ranked)
        mean, colour = ranked["mean"].to_numpy(), COLOURS[index]
        axes.vlines(rank, mean - below, mean + above, color=colour, alpha=0.25, linewidth=0.5)
        # One direction in a thousand is too narrow to see as a step, so both ends have a marker.
        ends = [0, len(ranked) - 1] if len(ranked) else None
        axes.plot(rank, mean, color=colour, drawstyle="steps-mid", marker=".", markevery=ends, linewidth=1.2)
    axes.update_datalim([(1, 0)])
    axes.autoscale_view()
    axes.grid(color="0.9", linewidth=0.5)


def _ends_of_ranking(part: Variable, drawn: pd.DataFrame) -> list[str]:
    lines = []
    if drawn["mean"].nunique() > 1:
        for word, mean in (("highest", drawn["mean"].max()), ("lowest", drawn["mean"].min())):
            first, *equal = drawn.loc[drawn["mean"] == mean, part.name].unique()
            lines.append(f"{word}: {first}" + (f" and {len(equal):,} more" if equal else ""))
    if idle := len(part.values) - drawn[part.name].nunique():
        lines.append(f"no value for {idle:,} of {len(part.values):,} {NOUNS[part.name]}s")
    return lines
