"""The figures of a key network: its map, and the levels of its stores over time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Chart, choices, fixed_values, free_chart
from rekeysim._plots.declarations import Table, declarations
from rekeysim._plots.fonts import drawable
from rekeysim._plots.labels import Labels, filled
from rekeysim._plots.layout import NETWORK_KINDS as KINDS
from rekeysim._plots.look import USUAL, Look
from rekeysim._plots.network.overview import plan_map
from rekeysim._plots.network.sheet import Drawing, Scene, Sheet
from rekeysim._plots.network.stores import NoLevelsError, plan_stores
from rekeysim._plots.sets import ChartSet, by_name
from rekeysim._plots.style import PAGE_WIDTH
from rekeysim._results.study import Study
from rekeysim._results.variables import spell
from rekeysim._results.wiring import links_of, site_names

__all__ = ["KINDS", "NetworkKind", "network_charts", "one_figure", "with_network_charts"]

NetworkKind = Literal["map", "stores"]

_PLANS: dict[str, Callable[[Sheet], Drawing]] = {"map": plan_map, "stores": plan_stores}
_SUBJECTS = {"map": "The QKD links and the worst tunnels", "stores": "Key stores and buffers over time"}
_UNPLACED = {
    "map": dict.fromkeys(("xlabel", "ylabel"), "It has no axes."),
    "stores": {"ylabel": "Label its panels one by one, as in --label 'link stores' TEXT."},
}
# Up to this many points share a figure, and of more only so many get theirs unasked.
_MOST_PANELS = 4
_MOST_UNASKED = 12


def network_charts(
    study: Study, kind: str, selected: Sequence[str], look: Look, others: Mapping[str, object]
) -> ChartSet:
    """`others` are the options that these kinds do not take."""
    if given := [name for name, value in others.items() if value is not None]:
        raise RekeysimError(f"a figure of the kind {kind} takes no {given[0]}. Leave that option out.")
    for place in look.labels.places.keys() & _UNPLACED[kind]:
        raise RekeysimError(f"a figure of the kind {kind} takes no {place}. {_UNPLACED[kind][place]}")
    charts = _charts(study, {"kind": kind}, declarations(study)[0], selected, look)
    return ChartSet(by_name(charts), (*study.warnings, *_font_warnings(study)))


def one_figure(charts: ChartSet) -> ChartSet:
    if len(charts.by_name) > 1:
        raise RekeysimError(
            f"these results have {len(charts.by_name)} parameter points, and this figure holds "
            f"{_MOST_PANELS}. Choose some with where=."
        )
    return charts


def with_network_charts(
    study: Study, others: ChartSet, selected: Sequence[str] = (), look: Look = USUAL
) -> ChartSet:
    """Each kind as the study declares it, or else by itself if these are the results of a key network."""
    is_network = any(map(links_of, study.runs))
    labels, found = declarations(study)
    declaration = next((each for each in found if not selected and (each.is_own or is_network)), None)
    declared = [each for each in declaration.figures if each.get("kind") in KINDS] if declaration else []
    kinds = [kind for kind in KINDS if is_network and all(each["kind"] != kind for each in declared)]
    charts: list[tuple[str, Chart]] = []
    notes = []
    for figure in [*declared, *({"kind": kind} for kind in kinds)]:
        kind, is_declared = figure["kind"], figure in declared
        own = declaration.labels if declaration and is_declared else labels
        try:
            if not is_declared and len(study.points) > _MOST_UNASKED:
                notes.append(
                    f"a key network's figures are left out for more than {_MOST_UNASKED} points. "
                    "Keep some with --where, or give --kind map or --kind stores"
                )
            else:
                charts += list(_charts(study, figure, own, selected, look))
        except RekeysimError as error:
            # Vectors are off unless the user wants them.
            if not figure.get("optional") and (is_declared or not isinstance(error, NoLevelsError)):
                place = f"{declaration.place}: " if declaration and is_declared else ""
                notes.append(f"{place}the figure of the kind {kind} is not drawn: {error}")
    return replace(
        others,
        by_name=by_name([*charts, *others.by_name.items()]) if charts else others.by_name,
        warnings=tuple(dict.fromkeys([*others.warnings, *notes, *(_font_warnings(study) if charts else ())])),
    )


def _font_warnings(study: Study) -> list[str]:
    names = (name for runs in study.points.values() for name in site_names(runs[0]).values())
    return [
        f"no font that matplotlib knows has the letters of {name}, so figures show their codes. "
        "Install one, such as Noto Sans, and remove matplotlib's cache"
        for name in names
        if drawable(name) != name
    ][:1]


def _charts(
    study: Study, figure: Table, labels: Labels, selected: Sequence[str], look: Look
) -> Iterator[tuple[str, Chart]]:
    kind, where = figure["kind"], figure.get("where", {})
    if (fixed := fixed_values(study, where)) is None:
        raise RekeysimError(f"no run has {', '.join(f'{n}={spell(value)}' for n, value in where.items())}.")
    labels = look.words(labels, figure)
    scenes = []
    for point, runs in study.points.items():
        pairs = list(zip(study.variables, point, strict=True))
        values = {variable.name: value for variable, value in pairs}
        if values | fixed == values:
            scenes.append(Scene(values, ", ".join(labels.describe(*pair) for pair in pairs), runs))
    size = look.inches(PAGE_WIDTH)
    chosen = choices(study, selected)
    chosen += [f"{name}={spell(value)}" for name, value in fixed.items()]
    stem = figure.get("name", "-".join([study.config, kind, *chosen]))
    varying = [v.name for v in study.variables if len({scene.values[v.name] for scene in scenes}) > 1]
    for group in [scenes] if len(scenes) <= _MOST_PANELS else [[scene] for scene in scenes]:
        title = filled(figure.get("title", ""), pd.DataFrame([scene.values for scene in group]))
        table, draw, words = _PLANS[kind](Sheet(study, group, figure, title or study.config, labels, size))
        own = [f"{name}={spell(group[0].values[name])}" for name in varying if group is not scenes]
        subject = _SUBJECTS[kind] + (f", at {group[0].words}" if len(group) == 1 and study.variables else "")
        chart = free_chart(study, subject, table, draw)
        yield "-".join([stem, *own]), replace(chart, caption=figure.get("caption", ""), words=tuple(words))
