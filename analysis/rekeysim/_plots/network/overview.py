"""The map of a key network, with the rankings of its tunnels and links, for each point of a figure."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rekeysim._plots.network.graph import BINDS, DASHES, FEW, USE, WELL, draw_graph
from rekeysim._plots.network.ranking import SUFFERS, Column, amount, draw_ranking, ranking_height
from rekeysim._plots.network.sheet import Drawing, Sheet
from rekeysim._plots.network.standing import BINDING, SUFFERING, Entry, Standing, find_standing
from rekeysim._plots.paper import PaperFigure
from rekeysim._plots.style import (
    FONT_SIZE,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    plain,
    style_axes,
    with_sample_size,
)
from rekeysim._results.summary import CONFIDENCE
from rekeysim._results.vec import Floats

_LISTED = 10
# In inches. Below the first width, the rankings stand one below the other.
_TWO_COLUMNS = 6
_GAP = 0.12
_ALL_HEIGHT = 1.3
_TUNNEL_COLUMNS = (
    ("starvationTime", "waited\nfor keys", "s"),
    ("keyAgeMax", "oldest\nkey", "s"),
    ("rekeyingLossRatio", "lost to\nrekeying", "%"),
)
_LINK_COLUMNS = (
    ("linkUse", "key\nused", "%"),
    ("linkDryRatio", "time\ndry", "%"),
    ("linkKeyRate", "key\nrate", "bps"),
)

#: The left, the top, the width and the height in inches, from the top left corner of a point's panel.
Box = tuple[float, float, float, float]


def plan_map(sheet: Sheet) -> Drawing:
    standings = [find_standing(sheet.study, scene) for scene in sheet.scenes]
    table = pd.concat([each.scene.with_values(each.table) for each in standings], ignore_index=True)
    return table, partial(_draw, sheet, standings), [str(h.get_label()) for h in _legend(standings)]


def _draw(sheet: Sheet, standings: Sequence[Standing]) -> Figure:
    width, letters = sheet.width, int(sheet.width * LETTERS_PER_INCH)
    method = "confidence" if sheet.study.interval == "t" else sheet.study.interval
    shown = with_sample_size(
        f"mean and {CONFIDENCE:.0%} {method} interval", [len(s.runs) for s in sheet.scenes]
    )
    labels, note = sheet.labels, f"{shown}. A tunnel has the values of its worse direction."
    title = plain("\n".join(labels.heading(sheet.title, note * labels.notes, [])), letters)
    legend_title = plain(labels.at("legend_title", ""), letters)
    headings = [plain(each.scene.words, letters) for each in standings]
    layouts = [_layout(each, width) for each in standings]
    handles = _legend(standings)
    columns = max(1, int(width / 2.3))
    heights = [max(top + high for _, top, _, high in boxes.values()) + _GAP for boxes in layouts]
    lines = sum(len(text.splitlines()) for text in (title, legend_title, *headings))
    height = sum(heights) + lines * LINE_HEIGHT + 0.135 * -(-len(handles) // columns) + 2 * _GAP
    figure = PaperFigure(figsize=(width, height))
    figure.suptitle(title, y=1 - 0.05 / height, fontsize=FONT_SIZE)
    figure.legend(
        handles,
        [plain(labels.word(str(handle.get_label())), 60) for handle in handles],
        title=legend_title or None,
        loc="lower center",
        ncols=columns,
        fontsize=SMALL_FONT_SIZE,
        title_fontsize=SMALL_FONT_SIZE,
        frameon=False,
    )

    tunnels = _columns(_TUNNEL_COLUMNS, [tunnel for each in standings for tunnel in each.tunnels])
    links = _columns(_LINK_COLUMNS, [link for each in standings for link in each.links])
    top = len(title.splitlines()) * LINE_HEIGHT + 0.08
    for standing, heading, boxes, own_height in zip(standings, headings, layouts, heights, strict=True):
        figure.text(_GAP / width, 1 - top / height, heading, va="top", fontsize=FONT_SIZE, fontweight="bold")
        top += len(heading.splitlines()) * LINE_HEIGHT
        panels = {name: _add_axes(figure, box, top) for name, box in boxes.items()}
        draw_graph(panels["map"][0], standing, panels["map"][1], _LISTED, links[-1].full)
        for name, verb, entries, own, colour in (
            ("tunnels", "starve or lose", standing.tunnels, tunnels, SUFFERS),
            ("links", "run dry", standing.links, links, BINDS),
        ):
            troubled = sum(each.is_troubled for each in entries)
            count = f"{name.title()} that {verb}: {troubled:,} of {len(entries):,}"
            draw_ranking(
                *panels[name], count, entries[:_LISTED], standing.names, own, colour, name == "tunnels"
            )
        for column in tunnels if "keyAgeMax" in panels else ():
            _draw_all(panels[column.metric][0], standing.tunnels, column)
        top += own_height
    return figure


def _layout(standing: Standing, width: float) -> dict[str, Box]:
    """A small map stands beside the rankings, and a large one above them."""
    tunnels, links = (ranking_height(min(len(each), _LISTED)) for each in (standing.tunnels, standing.links))
    whole, sites = width - 2 * _GAP, len(standing.names)
    half = (whole - _GAP) / 2
    right = width - _GAP - half
    if width >= _TWO_COLUMNS and sites <= FEW:
        bottom = max(tunnels + links, 1.3 + sites / 8)
        boxes = {"map": (_GAP, 0.0, half, bottom), "tunnels": (right, 0.0, half, tunnels)}
        boxes["links"] = (right, tunnels, half, links)
    else:
        bottom = whole * min(0.45 + sites / 500, 0.9) + 0.6 * (width < _TWO_COLUMNS)
        boxes = {"map": (_GAP, 0.0, whole, bottom)}
        if width >= _TWO_COLUMNS:
            boxes |= {"tunnels": (_GAP, bottom, half, tunnels), "links": (right, bottom, half, links)}
            bottom += max(tunnels, links)
        else:
            boxes |= {
                "tunnels": (_GAP, bottom, whole, tunnels),
                "links": (_GAP, bottom + tunnels, whole, links),
            }
            bottom += tunnels + links
    if len(standing.tunnels) > _LISTED:
        for index, (metric, _, _) in enumerate(_TUNNEL_COLUMNS):
            boxes[metric] = (_GAP + index * whole / 3, bottom + _GAP, whole / 3, _ALL_HEIGHT)
    return boxes


def _add_axes(figure: Figure, box: Box, offset: float) -> tuple[Axes, Floats]:
    left, top, wide, high = box
    width, height = figure.get_size_inches()
    axes = figure.add_axes((left / width, 1 - (offset + top + high) / height, wide / width, high / height))
    return axes, np.array([wide, high])


def _columns(kinds: Sequence[tuple[str, str, str]], entries: Sequence[Entry]) -> list[Column]:
    """All points of a figure share their scales."""
    return [
        Column(name, heading, unit, 1 if unit == "%" else np.nanmax([0, *(e.mean(name) for e in entries)]))
        for name, heading, unit in kinds
    ]


def _draw_all(box: Axes, tunnels: Sequence[Entry], column: Column) -> None:
    """Every tunnel, in the order of the ranking."""
    box.set_axis_off()
    axes = box.inset_axes((0.26, 0.28, 0.7, 0.58))
    means = np.array([tunnel.mean(column.metric) for tunnel in tunnels])
    is_troubled = np.array([tunnel.is_troubled for tunnel in tunnels])
    edges = np.arange(len(tunnels) + 1) + 0.5
    for own, colour in ((is_troubled, SUFFERS), (~is_troubled, WELL)):
        axes.stairs(np.where(own, np.nan_to_num(means), 0), edges, fill=True, color=colour)
    most = np.nanmax([0, *means]) or 1
    style_axes(axes)
    axes.set(xlim=(0.5, edges[-1]), ylim=(0, most))
    axes.set_xticks([1, len(tunnels)])
    axes.set_yticks([0, most], ["0", amount(most, column.unit)])
    axes.tick_params(labelsize=SMALL_FONT_SIZE, length=2, pad=1)
    axes.set_title(column.heading.replace("\n", " "), fontsize=SMALL_FONT_SIZE + 1, pad=3)
    axes.set_xlabel("all tunnels, by rank", fontsize=SMALL_FONT_SIZE, labelpad=1)


def _legend(standings: Sequence[Standing]) -> list[Artist]:
    links = [link for each in standings for link in each.links]
    handles: list[Artist] = [
        Line2D([], [], color=USE(use), linewidth=3, label=f"link with {use:.0%} of its key used{more}")
        for use, more in ((0.0, ""), (0.5, ""), (1.0, "; wider is faster"))
    ]
    handles.append(
        Line2D(
            [], [], color=BINDS, linewidth=6, label=f"link that binds: dry {BINDING:.0%} of the time or more"
        )
    )
    if any(link.has_outage for link in links):
        handles.append(
            Line2D([], [], color=USE(0.75), linewidth=2, linestyle=DASHES, label="link with an outage")
        )
    label = f"tunnel that waits or loses {SUFFERING:.0%} or more"
    handles.append(Line2D([], [], color=SUFFERS, linewidth=0.9, marker="o", markersize=4, label=label))
    if any(len(each.tunnels) <= _LISTED for each in standings):
        handles.append(Line2D([], [], color=WELL, linewidth=0.5, label="other tunnel"))
    relay = Line2D([], [], color="0.15", marker="o", markersize=4, markerfacecolor="white", linestyle="")
    relay.set_label("site without tunnels")
    return [*handles, relay]
