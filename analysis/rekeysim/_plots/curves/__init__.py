"""The kinds of figure that have a curve for each parameter point: a CDF, and a vector against time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Chart, fixed_values
from rekeysim._plots.curves.drawing import RUNS, Extras, draw_curves
from rekeysim._plots.curves.source import NotRecordedError, Source, find_sources, how_to_record, is_level
from rekeysim._plots.curves.statistics import share_of_runs
from rekeysim._plots.curves.vectors import (
    Reading,
    against_time,
    bin_edges,
    choose_periods,
    distributions,
    span_of,
)
from rekeysim._plots.declarations import Table
from rekeysim._plots.labels import readable
from rekeysim._plots.layout import Layout, lay_out
from rekeysim._plots.style import with_sample_size
from rekeysim._results.edits import edit_warnings
from rekeysim._results.gaps import Point, examples, name_point
from rekeysim._results.intervals import CONFIDENCE
from rekeysim._results.sca import Run
from rekeysim._results.study import Metric, Study
from rekeysim._results.summary import require_one_value_a_run
from rekeysim._results.variables import Variable, spell
from rekeysim._results.wiring import outages_of

__all__ = ["MODULE", "NotRecordedError", "scalar_chart", "vector_chart"]

#: The variable that a vector adds. An ini file's variable of this name is ``$module``.
MODULE = "module"

# Of the time that a figure covers.
_NEGLIGIBLE = 0.02

Width = float | str | None


def scalar_chart(study: Study, metric: Metric, figure: Table, width: Width) -> tuple[Chart, list[str]]:
    """The CDF of a metric over the runs, and warnings."""
    samples = study.samples[study.samples["metric"] == study.metrics.index(metric)]
    require_one_value_a_run(study, samples)
    points, values = _points(study, figure), dict(iter(samples.groupby("point")["value"]))
    curves = {
        point: share_of_runs(np.asarray(values.get(index, ()), float)).assign(**{RUNS: len(points[point])})
        for index, point in enumerate(study.points)
        if point in points
    }
    table = _table(study.variables, metric, curves)
    notes = [with_sample_size(f"pointwise {CONFIDENCE:.0%} Clopper-Pearson band", [*table["n"]])]
    gaps = _gaps(curves.values())
    if endless := sum(
        round(own["n"][0] * (1 - own["mean"].iloc[-1])) for own in curves.values() if own["n"][0]
    ):
        gaps.append(f"{endless:,} runs have an infinite value")
    layout = _layout(study.variables, table, figure, width)
    chart = _chart(study, layout, metric, table, figure, Extras([*notes, *gaps], "runs"))
    return chart, [f"{metric.name}: {gap}" for gap in gaps]


def vector_chart(study: Study, name: str, figure: Table, width: Width) -> tuple[Chart, list[str]]:
    """With warnings. The modules of a level stay apart, as their mean would hide the one that runs dry."""
    points, modules = _points(study, figure), figure.get("where", {}).get(MODULE, ())
    variables = [*study.variables, Variable(MODULE, "", ("",))]
    # A layout that cannot work is refused before the files are read.
    names = [variable.name for variable in variables]
    _layout(variables, pd.DataFrame([(*point, "") for point in points], columns=names), figure, width)
    sources, edited = find_sources(
        points, name, [*map(spell, modules if isinstance(modules, list | tuple) else [modules])]
    )
    every = [source for own in sources.values() for source in own]
    vector = next(iter(every[0].vectors.values()))
    kinds = {(is_level(v), v.attributes.get("unit", "")) for source in every for v in source.vectors.values()}
    if len(kinds) > 1:
        raise RekeysimError(
            f"the vectors called {name} differ in their unit or interpolationmode. Keep those of one kind, "
            f"with --where {MODULE}=NAME."
        )
    (level, unit), rate = kinds.pop(), figure.get("rate", False)
    if rate and level:
        raise RekeysimError(f"{name} is a level, whose samples are no events to count. Leave out rate.")
    apart = level or MODULE in _wishes(figure).values()
    periods = choose_periods(every, figure.get("start"), figure.get("end"))
    reading = Reading(level, lambda module: module * apart, periods, study.interval)
    start, end = span_of(periods)

    if figure["kind"] == "cdf":
        found = {point: distributions(own, reading) for point, own in sources.items()}
        what = f"each run's {'time' if level else 'samples'} from {start:g} s to {end:g} s"
    else:
        edges = bin_edges((start, end), figure.get("bin"))
        found = {point: against_time(own, reading, edges, rate) for point, own in sources.items()}
        measure = "rate" if rate else "time average" if level else "mean"
        what = f"each run's {measure} in bins of {edges[1] - edges[0]:g} s"
    recording = list(dict.fromkeys(module for source in every for module in source.vectors))
    used = {curve for own in found.values() for curve, rows in own.items() if rows["n"].any()}
    if not used:
        raise NotRecordedError(f"{name} has no sample from {start:g} s to {end:g} s in any of these runs.")
    curves = {
        (*point, curve)[: len(point) + apart]: rows.assign(**{RUNS: len(sources[point])})
        for point, own in found.items()
        for curve, rows in own.items()
        if curve in used
    }
    kept = tuple(module for module in recording if module in used)
    variables[-1:] = [Variable(MODULE, "", kept)] if apart else []
    # OMNeT++ appends the recorder to a title.
    title = vector.attributes.get("title", "").removesuffix(", vector") or readable(name)
    if rate:
        title, unit = f"{readable(name)}, samples", "1/s"
    metric = Metric(name, "", name, title, unit)
    table = _table(variables, metric, curves)

    method = "CI" if study.interval == "t" else f"{study.interval} CI"
    shown = f"mean of runs and pointwise {CONFIDENCE:.0%} {method}"
    if not apart and len(active := set().union(*(source.sampled for source in every))) > 1:
        what += f", {len(active):,} modules together"
    notes = [what, with_sample_size(shown, [*table.loc[table["n"] > 0, "n"]])]
    gaps = _caveats(study, points, sources, name)
    if apart and (idle := len(recording) - len(kept)):
        notes.append(f"modules without a sample, which are not drawn: {idle:,}")
    outages = []
    if figure["kind"] == "cdf":
        empty = [(point, curve) for point in sources for curve in used if curve not in found[point]]
        gaps += _gaps(curves.values()) + [f"no sample for {len(empty):,} of the curves"] * bool(empty)
    else:
        notes += _bin_notes(table, figure)
        outages = _common_outages([source.run for source in every], start, end)
        notes += ["grey: a QKD outage"] * bool(outages)
    gaps += _level_caveats(every, end - start) if level else []
    extras = Extras([*notes, *gaps], "time" if level else "samples", outages)
    chart = _chart(study, _layout(variables, table, figure, width), metric, table, figure, extras)
    warnings = [f"{name}: {gap}" for gap in gaps]
    if len(every) < sum(map(len, points.values())):
        warnings[0] += f". {how_to_record(name).removesuffix('.')}"
    return replace(chart, words=(name,)), [*edit_warnings(edited), *warnings]


def _points(study: Study, figure: Table) -> dict[Point, Sequence[Run]]:
    where = {name: value for name, value in figure.get("where", {}).items() if name != MODULE}
    fixed = fixed_values(study, where) or {}
    return {
        point: runs
        for point, runs in study.points.items()
        if all(
            fixed.get(each.name, value) == value for each, value in zip(study.variables, point, strict=True)
        )
    }


def _wishes(figure: Table) -> dict[str, str | None]:
    return {role: figure.get(role) for role in ("hue", "row", "col")}


def _layout(variables: Sequence[Variable], table: pd.DataFrame, figure: Table, width: Width) -> Layout:
    return lay_out(variables, table, figure["kind"], _wishes(figure), width)


def _table(
    variables: Sequence[Variable], metric: Metric, curves: Mapping[Point, pd.DataFrame]
) -> pd.DataFrame:
    names = [variable.name for variable in variables]
    parts = [
        pd.DataFrame({**dict(zip(names, point, strict=True)), "metric": metric.name}, rows.index).join(rows)
        for point, rows in curves.items()
    ]
    return pd.concat(parts, ignore_index=True)


def _chart(
    study: Study, layout: Layout, metric: Metric, table: pd.DataFrame, figure: Table, extras: Extras
) -> Chart:
    log = bool(figure.get("log"))
    if log and figure["kind"] == "cdf" and (table["value"].between(-np.inf, 0, inclusive="right")).any():
        extras = replace(extras, notes=[*extras.notes, "values of 0 or less count, but lie left of the axis"])
    chart = Chart(**vars(layout), config=study.config, metric=metric, table=table, log=log)
    return replace(chart, interval=study.interval, drawn_by=partial(draw_curves, extras=extras))


def _gaps(curves: Iterable[pd.DataFrame]) -> list[str]:
    """Of CDFs."""
    n, runs = np.sum([(rows["n"][0], rows[RUNS][0]) for rows in curves], axis=0)
    return [f"{runs - n:,} of {runs:,} runs have no value, and are left out"] if n < runs else []


def _bin_notes(table: pd.DataFrame, figure: Table) -> list[str]:
    notes = []
    if table["n"].between(0, table[RUNS], inclusive="neither").any():
        notes.append("pale line: runs without a value are left out")
    if (table["n"] == 0).any():
        notes.append("gap: no run has a value")
    if figure.get("rate") and (table["mean"] == 0).any():
        notes.append("at 0: none seen, so no interval")
    if figure.get("log") and (hidden := int((table["mean"] <= 0).sum())):
        notes.append(f"no positive mean in {hidden:,} of {len(table):,} bins")
    return notes


def _caveats(
    study: Study, points: Mapping[Point, Sequence[Run]], sources: Mapping[Point, Sequence[Source]], name: str
) -> list[str]:
    """The first is about the runs that lack the vector, if there are any."""
    runs = [source.run for own in sources.values() for source in own]
    notes = []
    if lacking := sum(map(len, points.values())) - len(runs):
        bare = [name_point(study.variables, point) for point in points if point not in sources]
        where = f", among them all at {examples(bare, len(bare), most=1)}" if bare else ""
        notes.append(f"{lacking:,} of {lacking + len(runs):,} runs did not record {readable(name)}{where}")
    if any(key.endswith("vector-recording-intervals") for run in runs for key in run.settings):
        notes.append("only times within vector-recording-intervals are right")
    trains = [index for index, metric in enumerate(study.metrics) if metric.scalar == "sourcesInTrains"]
    samples = study.samples[study.samples["metric"].isin(trains)]
    if (samples.loc[samples["run"].isin([run.id for run in runs]), "value"] > 0).any():
        notes.append("with packet trains, a sample of a packet stands for a whole train")
    return notes


def _level_caveats(sources: Sequence[Source], seconds: float) -> list[str]:
    unknown = max(source.unknown.get(module, seconds) for source in sources for module in source.vectors)
    guessed = max((each for source in sources for each in source.guessed.values()), default=0)
    notes = {
        f"unknown for up to {unknown:.3g} s before the first sample, which is left out": unknown,
        f"straight lines bridge up to {guessed:.3g} s without a sample": guessed,
    }
    return [note for note, span in notes.items() if span > _NEGLIGIBLE * seconds]


def _common_outages(runs: Sequence[Run], start: float, end: float) -> list[tuple[float, float]]:
    """Only what all runs share can be shaded behind all curves."""
    found = {tuple(sorted({each for own in outages_of(run).values() for each in own})) for run in runs}
    return [(a, b) for a, b in found.pop() if a < end and b > start] if len(found) == 1 else []
