"""Decides whether the runs of two sides are identical, alike in their statistics, or changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from rekeysim._compare.significance import MIN_RUNS, Flags, Floats, Samples, estimate_effects
from rekeysim._errors import RekeysimError

Verdict = Literal["identical", "same statistics", "changed"]

# A mean cannot show these values, so the share of runs that have them is tested as a metric of its own.
_SPECIAL = {"NaN": np.nan, "inf": np.inf, "-inf": -np.inf}


@dataclass(frozen=True, eq=False)
class Runs:
    """One side's runs of one point."""

    seeds: Sequence[str]
    #: A checksum of each run's course, or "" if the engine gives none.
    digests: Sequence[str]
    #: A row for each run and a column for each metric.
    values: Floats


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: Verdict
    #: A row for each point and metric. ``point`` is the point's label.
    table: pd.DataFrame
    #: What was compared, and how.
    method: str
    notes: tuple[str, ...]


def judge(points: Mapping[str, tuple[Runs, Runs]], metrics: Sequence[str]) -> Judgement:
    """Raises RekeysimError if no change was found but a point that differs has too few runs."""
    every = np.vstack([side.values for sides in points.values() for side in sides])
    special = [(kind, i) for kind in _SPECIAL for i in range(len(metrics)) if _is(kind, every[:, i]).any()]
    names = [*metrics, *(f"{metrics[index]} is {kind}" for kind, index in special)]

    def columns(runs: Runs, seeds: Sequence[str]) -> Floats:
        row = {seed: index for index, seed in enumerate(runs.seeds)}
        values = runs.values[[row[seed] for seed in seeds]]
        shares = [_is(kind, values[:, index]) for kind, index in special]
        return np.column_stack([np.where(np.isfinite(values), values, np.nan), *shares])

    samples, moved = [], []
    for label, (old, new) in points.items():
        old_seeds, new_seeds = _choose_seeds(old, new)
        sample = Samples(columns(old, old_seeds), columns(new, new_seeds), old_seeds, new_seeds)
        samples.append(sample)
        if not sample.paired or sample.differs().any() or _digests_differ(old, new):
            moved.append((label, sample))

    effects = estimate_effects(samples)
    effect = (effects.new - effects.old).ravel()
    table = pd.DataFrame(
        {
            "point": np.repeat(list(points), len(names)),
            "metric": names * len(points),
            "paired": np.repeat([sample.paired for sample in samples], len(names)),
            "n_old": np.ravel([(~np.isnan(sample.old)).sum(axis=0) for sample in samples]),
            "n_new": np.ravel([(~np.isnan(sample.new)).sum(axis=0) for sample in samples]),
            "old": effects.old.ravel(),
            "new": effects.new.ravel(),
            "effect": effect,
            "ci_low": effect - effects.margin.ravel(),
            "ci_high": effect + effects.margin.ravel(),
            "detectable": effects.detectable.ravel(),
            "changed": effects.changed.ravel(),
        }
    )

    notes = []
    if few := [label for label, sample in moved if sample.runs < MIN_RUNS]:
        problem = (
            f"the runs differ at {len(few)} of {len(points)} points that have too few to test, such as "
            f"{few[0]}. A test needs {MIN_RUNS} runs a side: run both again with --repeat=10"
        )
        if not effects.changed.any():
            raise RekeysimError(f"{problem}.")
        notes.append(problem)
    testable = np.array([sample.differs() & (sample.runs >= MIN_RUNS) for sample in samples])
    if thin := [names[i] for i in np.flatnonzero((testable & np.isnan(effects.margin)).any(axis=0))]:
        notes.append(f"too few finite values at some points to test the mean of {', '.join(thin)}")
    if (testable & ~np.isnan(effects.margin) & [sample.scarce() for sample in samples]).any():
        notes.append(
            "with fewer than 6 pairs, or 4 unpaired runs a side, the 5% bound on false alarms is approximate"
        )
    used = sum(len(sample.old) + len(sample.new) for sample in samples)
    if unused := len(every) - used:
        notes.append(f"{unused} of {len(every)} runs were left out, as the two sides share only some seeds")

    paired = sum(sample.paired for sample in samples)
    ways = {"paired by seed": paired, "unpaired (Welch's test)": len(samples) - paired}
    method = (
        f"Compared {len(metrics)} metric{'s' * (len(metrics) != 1)} in {used} runs; points: "
        f"{', '.join(f'{count} {way}' for way, count in ways.items() if count)}."
    )
    verdict: Verdict = "changed" if effects.changed.any() else "same statistics" if moved else "identical"
    return Judgement(verdict, table, method, tuple(notes))


def _is(kind: str, values: Floats) -> Flags:
    return np.isclose(values, _SPECIAL[kind], equal_nan=True)


def _choose_seeds(old: Runs, new: Runs) -> tuple[list[str], list[str]]:
    """The shared seeds if they are most of the smaller side; otherwise seeds of which none is shared."""
    shared = set(old.seeds) & set(new.seeds)
    smaller = min(len(old.seeds), len(new.seeds))
    if len(shared) == smaller or len(shared) >= max(MIN_RUNS, smaller / 2):
        return sorted(shared), sorted(shared)
    if len(old.seeds) > smaller:
        return sorted(set(old.seeds) - shared), sorted(new.seeds)
    return sorted(old.seeds), sorted(set(new.seeds) - shared)


def _digests_differ(old: Runs, new: Runs) -> bool:
    before = dict(zip(old.seeds, old.digests, strict=True))
    pairs = ((before.get(seed), digest) for seed, digest in zip(new.seeds, new.digests, strict=True))
    return any(one and other and one != other for one, other in pairs)
