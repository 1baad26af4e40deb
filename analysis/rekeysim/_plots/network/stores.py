"""The levels of the links' stores and of the senders' buffers around the outages, in one run a point."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rekeysim._errors import RekeysimError
from rekeysim._plots.labels import Labels
from rekeysim._plots.levels import draw_level, shade_outages
from rekeysim._plots.network.sheet import Drawing, Scene, Sheet
from rekeysim._plots.paper import PaperFigure
from rekeysim._plots.samples import RECORD, RunVectors, Samples, part_names
from rekeysim._plots.scales import prefixed
from rekeysim._plots.style import (
    COLOURS,
    FONT_SIZE,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    clipped,
    plain,
    style_axes,
)
from rekeysim._plots.trace import choose_run
from rekeysim._results.files import beside
from rekeysim._results.gaps import examples
from rekeysim._results.sca import Run
from rekeysim._results.variables import with_unit
from rekeysim._results.vec import Floats
from rekeysim._results.wiring import (
    Period,
    in_network,
    links_of,
    measured_period,
    outages_of,
)

_AXES = {"storeLevel": "link stores", "keyBuffer": "end-to-end buffers"}
_NAMED = 6
_TIMES = 400
_PANEL_HEIGHT = 1.25

#: By the vector's name, and then by the link or direction.
Levels = Mapping[str, Mapping[str, Samples]]


class NoLevelsError(RekeysimError):
    pass


@dataclass(frozen=True, eq=False)
class _Course:
    scene: Scene
    run: Run
    levels: Levels
    #: By the link's label.
    outages: Mapping[str, Sequence[Period]]
    span: Period
    #: How many buffers have no sample, as their level has not changed since the warm-up.
    unknown: int

    @property
    def periods(self) -> list[Period]:
        return [period for own in self.outages.values() for period in own]


@dataclass(frozen=True, eq=False)
class _Panel:
    #: The outlines of those that have a line of their own.
    lines: Mapping[str, Samples]
    #: How many others there are, and their least and greatest level at these times.
    others: int
    times: Floats
    band: tuple[Floats, Floats]


def plan_stores(sheet: Sheet) -> Drawing:
    courses = [_read(scene, sheet) for scene in sheet.scenes]
    named = {name: _most_telling(courses, name) for name in _AXES}
    panels = [{name: _panel(own, named[name], c.span) for name, own in c.levels.items()} for c in courses]
    tables = [
        course.scene.with_values(_table(course, own)) for course, own in zip(courses, panels, strict=True)
    ]
    words = [*_AXES.values(), *(label for own in named.values() for label in own)]
    return pd.concat(tables, ignore_index=True), partial(_draw, sheet, courses, panels, named), words


def _read(scene: Scene, sheet: Sheet) -> _Course:
    recorded = [run for run in scene.runs if beside(run.path, ".vec").exists()]
    if not recorded:
        raise NoLevelsError(f"{scene.runs[0].path}: this run has no vector file beside it. {RECORD}")
    repetition = sheet.options.get("repetition")
    run = choose_run(recorded if repetition is None else scene.runs, repetition)
    file = RunVectors(run, _AXES)
    found = {key: samples for key, samples in file.read(file.declared).items() if samples.times.size}
    if not found:
        raise NoLevelsError(f"{file.path}: neither storeLevel nor keyBuffer was recorded. {RECORD}")
    labels = part_names(run, file.modules("keyBuffer"))
    levels: dict[str, dict[str, Samples]] = {name: {} for name in _AXES}
    for (module, name), samples in found.items():
        levels[name][labels.get(module, in_network(module))] = samples
    outages = {labels.get(module, in_network(module)): own for module, own in outages_of(run).items()}

    start, end = measured_period(run)
    end = end if end < math.inf else max(samples.times[-1] for samples in found.values())
    first, last = start, end
    if periods := [period for own in outages.values() for period in own if period[1] > start]:
        # Stores take longer to fill again than to run dry.
        cut, mended = min(begin for begin, _ in periods), max(stop for _, stop in periods)
        first, last = max(start, cut - (mended - cut)), min(end, mended + 2 * (mended - cut))
    first, last = sheet.options.get("start", first), min(sheet.options.get("end", last), end)
    if not 0 <= first < last:
        raise RekeysimError(
            f"there is nothing to show from {first:g} s to {last:g} s. Give a start and a later end, "
            f"within the run's 0 to {end:g} s."
        )
    unknown = len(file.modules("keyBuffer")) - len(levels["keyBuffer"]) if links_of(run) else 0
    return _Course(
        scene, run, {name: own for name, own in levels.items() if own}, outages, (first, last), unknown
    )


def _most_telling(courses: Sequence[_Course], name: str) -> list[str]:
    """The links with an outage, then what falls most in an outage, and then what stays low."""
    scores: dict[str, tuple[bool, float]] = {}
    for course in courses:
        times = np.linspace(*course.span, _TIMES)
        in_outage = np.zeros(_TIMES, bool)
        for start, end in course.periods:
            in_outage |= (start <= times) & (times <= end)
        for label, samples in course.levels.get(name, {}).items():
            lack = np.nan_to_num(1 - samples.at(times) / (samples.values.max() or 1))
            fall = lack[in_outage].mean() - lack[~in_outage].mean() if 0 < in_outage.sum() < _TIMES else 0
            score = label in course.outages, round(max(fall, 0) + lack.mean() / 4, 2)
            scores[label] = max(scores.get(label, score), score)
    return sorted(scores, key=scores.__getitem__, reverse=True)[: _NAMED + (len(scores) == _NAMED + 1)]


def _panel(levels: Mapping[str, Samples], named: Sequence[str], span: Period) -> _Panel:
    times = np.linspace(*span, _TIMES)
    others = np.reshape([own.at(times) for label, own in levels.items() if label not in named], (-1, _TIMES))
    band = np.fmin.reduce(others, initial=np.nan), np.fmax.reduce(others, initial=np.nan)
    return _Panel(
        {each: levels[each].outline(*span) for each in named if each in levels}, len(others), times, band
    )


def _table(course: _Course, panels: Mapping[str, _Panel]) -> pd.DataFrame:
    frames = []
    for name, panel in panels.items():
        lines = dict(panel.lines)
        for word, values in zip(("least", "greatest"), panel.band, strict=True) if panel.others else ():
            lines[f"({word} of the others)"] = Samples(panel.times, values)
        for label, line in lines.items():
            row = {"repetition": course.run.repetition, "name": name, "of": label}
            frames.append(pd.DataFrame(row | {"time": line.times, "value": line.values}).dropna())
    return pd.concat(frames, ignore_index=True)


def _draw(
    sheet: Sheet,
    courses: Sequence[_Course],
    panels: Sequence[Mapping[str, _Panel]],
    named: Mapping[str, Sequence[str]],
) -> Figure:
    letters = int(sheet.width * LETTERS_PER_INCH)
    labels = sheet.labels
    headings = [_heading(course, labels, letters * 4 // 5) for course in courses]
    title = plain(labels.at("title", sheet.title), letters)
    count, lines = sum(map(len, panels)), sum(len(text.splitlines()) for text in (title, *headings))
    height = count * _PANEL_HEIGHT + lines * LINE_HEIGHT + 0.35 * len(courses)
    figure = PaperFigure(figsize=(sheet.width, height), layout="constrained")
    figure.suptitle(title, fontsize=FONT_SIZE)
    rows = iter(figure.subplots(count, squeeze=False)[:, 0])
    firsts: dict[str, Axes] = {}
    for course, own, heading in zip(courses, panels, headings, strict=True):
        stack = [next(rows) for _ in own]
        for axes, (name, panel) in zip(stack, own.items(), strict=True):
            if firsts.setdefault(name, axes) is not axes:
                axes.sharey(firsts[name])
            most = max(s.values.max() for each in courses for s in each.levels.get(name, {}).values())
            divisor, unit = prefixed(most, "b")
            _draw_panel(axes, panel, named[name], divisor, course.periods, labels, letters // 3)
            axes.set_ylabel(plain(with_unit(labels.word(_AXES[name]), unit), 17), fontsize=FONT_SIZE)
            axes.set_xlim(course.span)
            axes.tick_params(labelbottom=axes is stack[-1])
        stack[0].set_title(heading, fontsize=FONT_SIZE, loc="left")
        stack[-1].set_xlabel(plain(labels.at("xlabel", "time", "s"), letters), fontsize=FONT_SIZE)
    figure.align_ylabels()
    return figure


def _heading(course: _Course, labels: Labels, letters: int) -> str:
    start, end = course.span
    cuts = [
        f"{clipped(labels.word(label), 60)} from {a:g} s to {b:g} s"
        for label, periods in course.outages.items()
        for a, b in periods
        if a < end and b > start
    ]
    lines = [", ".join(filter(None, (course.scene.words, f"repetition {course.run.repetition}")))]
    lines += [f"shaded: the outage of {examples(cuts, len(cuts))}"] if cuts else []
    lines += [f"buffers that never changed, and are not drawn: {course.unknown:,}"] if course.unknown else []
    return "\n".join(plain(line, letters) for line in lines[: None if labels.notes else 1])


def _draw_panel(
    axes: Axes,
    panel: _Panel,
    named: Sequence[str],
    divisor: float,
    outages: Sequence[Period],
    words: Labels,
    letters: int,
) -> None:
    shade_outages(axes, outages)
    handles, labels = [], [plain(clipped(words.word(label), letters), letters) for label in panel.lines]
    for label, line in panel.lines.items():
        rank = named.index(label)
        handles.append(
            draw_level(axes, line, divisor, color=COLOURS[rank], label=label, zorder=3 - rank / 10)
        )
    if panel.others:
        least, most = (each / divisor for each in panel.band)
        handles.append(
            axes.fill_between(panel.times, least, most, color=COLOURS[6], alpha=0.2, linewidth=0.6)
        )
        labels.append(f"range of {panel.others:,} others")
    axes.update_datalim([(panel.times[0], 0)])
    axes.grid(color="0.9", linewidth=0.5)
    axes.ticklabel_format(useOffset=False, style="plain")
    style_axes(axes)
    axes.legend(
        handles,
        labels,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        fontsize=SMALL_FONT_SIZE,
        frameon=False,
        title=plain(words.at("legend_title", ""), letters) or None,
        title_fontsize=SMALL_FONT_SIZE,
    )
