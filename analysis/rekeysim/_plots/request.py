"""What `rekeysim plot` and `rekeysim.plot` have in common: from the user's options to the charts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from rekeysim._compare.matching import redefined_between
from rekeysim._errors import RekeysimError
from rekeysim._plots.by_part import part_charts
from rekeysim._plots.curves import MODULE
from rekeysim._plots.labels import Labels
from rekeysim._plots.layout import CURVE_KINDS
from rekeysim._plots.look import Look
from rekeysim._plots.maths import marked
from rekeysim._plots.network import KINDS, network_charts, with_network_charts
from rekeysim._plots.sets import ChartSet, chosen_charts, chosen_curves, default_charts
from rekeysim._results.folders import FOLDER, Folders, load_folders
from rekeysim._results.intervals import Interval
from rekeysim._results.study import By, Results, Study, Where, load_study

# The options that only curves take, and those that they do not.
_OF_CURVES = {"start": "--vector", "end": "--vector", "bin": "--vector and --kind time"}
_OF_CURVES["rate"] = _OF_CURVES["bin"]
_OF_MEANS = ("x", "y", "against", "formula")


def load(
    results: Results | Mapping[str, Results],
    config: str | None,
    where: Where | None,
    interval: Interval,
    by: By,
    vectors: Sequence[str],
) -> Study:
    if vectors and by:
        raise RekeysimError(
            f"a vector takes no by. Its variable {MODULE} has each {by}, as in --hue {MODULE}."
        )
    where = {name: values for name, values in (where or {}).items() if not (vectors and name == MODULE)}
    if isinstance(results, Mapping):
        return load_folders(results, config, where, interval, by)
    try:
        return load_study(results, config, where, interval, by)
    except RekeysimError as error:
        if not (isinstance(results, list | tuple) and sum(Path(path).is_dir() for path in results) > 1):
            raise
        raise RekeysimError(
            f"{error}\nSeveral folders are read as one sweep. To draw them side by side, add --compare, or "
            "in Python give a dict of them."
        ) from None


def with_folder_maths(labels: Labels, folders: Sequence[str]) -> Labels:
    """For labels that the user has typed. A folder's own name is never maths."""
    return labels.over(Labels(values={FOLDER: {label: marked(label) for label in folders}}))


def requested_charts(
    study: Study,
    metrics: Sequence[str],
    vectors: Sequence[str],
    where: Where,
    look: Look,
    options: Mapping[str, Any],
) -> ChartSet:
    """`options` has None for those that are not given. With none at all, the study chooses its figures."""
    given = {name: value for name, value in options.items() if value is not None}
    kind = given.get("kind", "time" if vectors else None)
    selected = [name for name in where if name != MODULE or not vectors]
    if kind in KINDS:
        others = {**given, "kind": None, "metric": metrics or None, "vector": vectors or None, "by": study.by}
        charts = network_charts(study, kind, selected, look, others)
    else:
        _check(kind, metrics, vectors, given)
        if kind in CURVE_KINDS:
            modules = {MODULE: where[MODULE]} if MODULE in where else {}
            figure = {**given, "kind": kind, "vector": vectors, "where": modules}
            charts = chosen_curves(study, metrics, selected, look, figure)
        elif study.by:
            charts = part_charts(study, metrics, selected, look, **given)
        elif metrics or given:
            charts = chosen_charts(study, metrics, selected, look, **given)
        else:
            usual = chosen_charts(study, (), selected, look) if where else default_charts(study, look)
            charts = with_network_charts(study, usual, selected, look)
    notes = [*_unused_labels(study, charts, look.labels), *_redefined(study, charts)]
    return replace(charts, warnings=(*charts.warnings, *notes))


def _check(
    kind: str | None, metrics: Sequence[str], vectors: Sequence[str], given: Mapping[str, Any]
) -> None:
    if vectors and metrics:
        raise RekeysimError("a figure shows a metric or a vector. Leave one of them out.")
    if vectors and kind not in CURVE_KINDS:
        raise RekeysimError(f"a vector cannot be drawn as the kind {kind}. Choose time or cdf.")
    if kind == "time" and not vectors:
        raise RekeysimError("a figure of the kind time needs a vector. Name one, as in --vector latency.")
    for name in given:
        if name in _OF_MEANS and kind in CURVE_KINDS:
            raise RekeysimError(f"a figure of the kind {kind} takes no {name}. Leave that option out.")
        if name in _OF_CURVES and (not vectors or (kind == "cdf" and name in ("bin", "rate"))):
            raise RekeysimError(f"{name} applies only with {_OF_CURVES[name]}. Leave that option out.")


def _unused_labels(study: Study, charts: ChartSet, labels: Labels) -> list[str]:
    every = charts.by_name.values()
    placed = [v for chart in every for v in (chart.hue, *chart.facets, *chart.constants) if v]
    names = {name for metric in study.metrics for name in (metric.name, metric.scalar)}
    return labels.unused([*placed, *study.variables], names.union(*(chart.words for chart in every)))


def _redefined(study: Study, charts: ChartSet) -> list[str]:
    members = study.members if isinstance(study, Folders) else {}
    drawn = {name for chart in charts.by_name.values() for name in set(chart.numbers.get("metric", ()))}
    return [
        f"release {release} corrected the definition of {name}, so {one} and {other} measure different things"
        for one, other in combinations(members, 2)
        for release, names in redefined_between(members[one], members[other]).items()
        for name in names
        if name in drawn
    ]
