"""Lines up the points and metrics of two studies, and says what else sets them apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rekeysim._compare.verdict import Runs
from rekeysim._errors import RekeysimError
from rekeysim._results.gaps import Point, examples, name_point
from rekeysim._results.parts import NOUNS
from rekeysim._results.pooling import HARMLESS
from rekeysim._results.sca import Run
from rekeysim._results.study import ALL_METRICS, Metric, Study
from rekeysim._results.summary import require_one_value_a_run
from rekeysim._results.variables import Value, Variable, spell
from rekeysim._results.wiring import parts_of

_UNSET = "(not set)"
_PROVENANCE = {
    "engine": "engine",
    "rekeysimVersion": "rekeysim version",
    "omnetppVersion": "OMNeT++ version",
    "inetVersion": "INET version",
}
# The scalars whose definition a release corrected.
_REDEFINED = {(0, 2, 0): ("epsilon", "epsilonCipher")}
_LISTED_METRICS = 12


def match_points(old: Study, new: Study) -> tuple[dict[Point, Point], list[str]]:
    """The new point for each old one that has any, and notes on the others."""
    shared = {v.name: v for v in old.variables if v.name in {v.name for v in new.variables}}
    notes = []
    for side, study in (("old", old), ("new", new)):
        for variable in (v for v in study.variables if v.name not in shared):
            if len(variable.values) > 1:
                raise RekeysimError(
                    f"only the {side} results vary {variable.name}, so they have no point in common with "
                    "the others. Sweep the same variables on both sides."
                )
            notes.append(f"only the {side} results have the variable {variable.describe(variable.values[0])}")

    def key(study: Study, point: Point) -> frozenset[tuple[str, Value | None]]:
        named = zip(study.variables, point, strict=True)
        return frozenset((v.name, _in_terms_of(shared[v.name], v, x)) for v, x in named if v.name in shared)

    by_key = {key(new, point): point for point in new.points}
    matches = {point: by_key[key(old, point)] for point in old.points if key(old, point) in by_key}
    if not matches:
        one, other = (name_point(study.variables, next(iter(study.points))) for study in (old, new))
        raise RekeysimError(
            f"the results have no point in common: the old start at {one}, and the new at {other}."
        )
    for side, study, matched in (("old", old, set(matches)), ("new", new, set(matches.values()))):
        if alone := [name_point(study.variables, point) for point in study.points if point not in matched]:
            notes.append(f"points that only the {side} results have: {examples(iter(alone), len(alone))}")
    return matches, notes


def match_metrics(old: Study, new: Study, wanted: Sequence[str]) -> tuple[dict[Metric, Metric], list[str]]:
    """The new metric for each old one that has any, and notes on the others."""
    # A name needs to be known to one side only.
    both = replace(old, metrics=old.metrics + new.metrics, elsewhere={})
    for name in set(wanted) - {metric.scalar for metric in both.metrics}:
        if kind := old.elsewhere.get(name) or new.elsewhere.get(name):
            raise RekeysimError(
                f"{name} is recorded for each {kind}, and only totals are compared. "
                f"'rekeysim summary --by {kind}' shows it."
            )
    chosen = {_identity(m) for m in both.find_metrics(wanted or [ALL_METRICS])}
    olds, news = ({_identity(m): m for m in study.metrics if _identity(m) in chosen} for study in (old, new))
    notes = []
    for side, own, other in (("old", olds, news), ("new", news, olds)):
        if alone := [metric.name for key, metric in own.items() if key not in other]:
            listed = examples(alone, len(alone), _LISTED_METRICS)
            notes.append(f"metrics that only the {side} results have: {listed}")
    for by in NOUNS:
        sides = [side for side, s in (("old", old), ("new", new)) if any(parts_of(run, by) for run in s.runs)]
        if sides:
            owners = "both results have" if len(sides) > 1 else f"only the {sides[0]} results have"
            notes.append(f"{owners} scalars for each {by}. The totals alone were compared")
    matches = {metric: news[key] for key, metric in olds.items() if key in news}
    named = both.find_metrics(name for name in wanted if name != ALL_METRICS)
    for release, scalars in redefined_between(old, new).items():
        redefined = [metric for metric in matches if metric.scalar in scalars]
        left_out = [metric for metric in redefined if _identity(metric) not in map(_identity, named)]
        if names := " and ".join(metric.name for metric in left_out):
            notes.append(
                f"not compared: {names}, whose definition release {release} corrected. "
                "To compare a metric all the same, name it with --metric"
            )
        if names := " and ".join(metric.name for metric in redefined if metric not in left_out):
            notes.append(f"release {release} corrected the definition of {names}, which can explain a change")
        matches = {one: two for one, two in matches.items() if one not in left_out}
    if not matches:
        raise RekeysimError("the results have no metric in common. Are they from the same model?")
    for one, two in matches.items():
        if one.unit != two.unit:
            notes.append(f"the unit of {one.name} differs: {one.unit or _UNSET} -> {two.unit or _UNSET}")
    return matches, notes


def redefined_between(old: Study, new: Study) -> dict[str, tuple[str, ...]]:
    """By release. The runs of a study are of one version, and those of other models have none."""
    texts = (next(iter(s.points.values()))[0].provenance.get("rekeysimVersion", "") for s in (old, new))
    earlier, later = sorted(tuple(map(int, re.findall("[0-9]{1,9}", text)[:3])) for text in texts)
    return {
        ".".join(map(str, release)): scalars
        for release, scalars in _REDEFINED.items()
        if earlier and earlier < release <= later
    }


def tabulate_runs(study: Study, metrics: Sequence[Metric]) -> dict[Point, Runs]:
    position = {metric: index for index, metric in enumerate(study.metrics)}
    columns = [position[metric] for metric in metrics]
    samples = study.samples[study.samples["metric"].isin(columns)]
    require_one_value_a_run(study, samples)
    table = samples.pivot(index="run", columns="metric", values="value").reindex(columns=columns)
    return {
        point: Runs(
            seeds=[_seed(run) for run in runs],
            digests=[run.provenance.get("digest", "") for run in runs],
            values=table.reindex([run.id for run in runs]).to_numpy(dtype=np.float64),
        )
        for point, runs in study.points.items()
    }


def differing_settings(old: Study, new: Study, matches: Mapping[Point, Point]) -> list[str]:
    found: dict[str, list[str]] = {}
    for old_point, new_point in matches.items():
        # A line may use the repetition, so runs of one seed are compared if there are any.
        by_seed = {_seed(run): run for run in new.points[new_point]}
        one = next((run for run in old.points[old_point] if _seed(run) in by_seed), old.points[old_point][0])
        before, after = _settings(one), _settings(by_seed.get(_seed(one), new.points[new_point][0]))
        for key in before | after:
            if before.get(key) != after.get(key):
                found.setdefault(key, []).append(f"{before.get(key, _UNSET)} -> {after.get(key, _UNSET)}")
    changes = {key: list(dict.fromkeys(pairs)) for key, pairs in found.items()}
    return [f"{key} differs: {examples(iter(pairs), len(pairs))}" for key, pairs in changes.items()]


def _settings(run: Run) -> dict[str, str]:
    versions = {name: run.provenance[key] for key, name in _PROVENANCE.items() if key in run.provenance}
    return versions | {key: value for key, value in run.settings.items() if not HARMLESS.fullmatch(key)}


def _seed(run: Run) -> str:
    return run.attributes.get("seedset", str(run.repetition))


def _identity(metric: Metric) -> tuple[str, str]:
    """Without the network's name, so that a renamed network keeps its metrics."""
    return metric.module.partition(".")[2], metric.scalar


def _in_terms_of(target: Variable, source: Variable, value: Value) -> Value | None:
    """One side may have 1000 ms where the other has 1 s."""
    return value if target is source else target.find(spell(value) + (source.unit if target.unit else ""))
