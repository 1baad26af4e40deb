"""Means and Student's t intervals over the runs of each parameter point."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from rekeysim._errors import RekeysimError
from rekeysim._results.gaps import examples, name_point
from rekeysim._results.study import Metric, Results, Study, Where, load_study

CONFIDENCE = 0.95

# A large network can have hundreds of idle modules, whose warnings would bury the others.
_NAMED_METRICS = 8


@dataclass(frozen=True, eq=False)
class Summary:
    study: Study
    metrics: tuple[Metric, ...]
    #: One row a point and metric, in the order of `study.points` and then of `metrics`.
    table: pd.DataFrame
    warnings: tuple[str, ...]


def summarize(
    results: Results,
    *,
    metrics: str | Iterable[str] | None = None,
    where: Where | None = None,
    config: str | None = None,
) -> pd.DataFrame:
    """The mean and its 95% confidence interval, for each parameter point and metric.

    `results` is what `read_scalars` takes, or rows of what it returns. `metrics` defaults to all.
    `where` keeps the runs with the given values, as in `plot`. `config` chooses among several configs.

    The result has a column for each iteration variable, then ``metric``, ``n``, ``mean``, ``ci_low``
    and ``ci_high``. ``n`` counts the runs that have a value; below 2, the interval is NaN.
    ``attrs["units"]`` maps variables and metrics to their units.

    Missing runs and NaN values give a `UserWarning`. Runs that are not repetitions of one
    experiment raise `RekeysimError`.
    """
    study = load_study(results, config, where)
    names = [metrics] if isinstance(metrics, str) else list(metrics or ())
    summary = summarize_study(study, study.find_metrics(names) or study.metrics)
    for warning in summary.warnings:
        warnings.warn(warning, stacklevel=2)
    return summary.table


def summarize_study(study: Study, metrics: Sequence[Metric]) -> Summary:
    position = {metric: index for index, metric in enumerate(study.metrics)}
    chosen = [position[metric] for metric in metrics]
    samples = study.samples[study.samples["metric"].isin(chosen)]
    require_one_value_a_run(study, samples)

    grid = pd.MultiIndex.from_product([range(len(study.points)), chosen], names=["point", "metric"])
    groups = samples.groupby(["point", "metric"])["value"]
    moments = groups.agg(["count", "mean", "std", "min", "max"]).reindex(grid)
    n = moments["count"].fillna(0).to_numpy(dtype=int)
    # Rounding must not move the mean of equal values off that value.
    mean = np.clip(moments["mean"].to_numpy(), moments["min"].to_numpy(), moments["max"].to_numpy())
    size = np.where(n > 1, n, np.nan)
    quantile = stdtrit(size - 1, (1 + CONFIDENCE) / 2)
    half_width = np.where(np.isfinite(mean), quantile * moments["std"].to_numpy() / np.sqrt(size), np.nan)

    table = pd.DataFrame(
        [point for point in study.points for _ in metrics], columns=[v.name for v in study.variables]
    ).assign(
        metric=[metric.name for metric in metrics] * len(study.points),
        n=n,
        mean=mean,
        ci_low=mean - half_width,
        ci_high=mean + half_width,
    )
    units = {m.name: m.unit for m in metrics} | {v.name: v.unit for v in study.variables}
    table.attrs = {"units": {name: unit for name, unit in units.items() if unit}}

    counts = n.reshape(len(study.points), len(metrics))
    infinite = np.isinf(moments[["min", "max"]].to_numpy()).any(axis=1).reshape(counts.shape)
    sizes = dict(zip(metrics, counts.T.tolist(), strict=True))
    gaps = [note for m in metrics if any(sizes[m]) for note in _missing_values(study, m, sizes[m])]
    if undefined := [metric.name for metric in metrics if not any(sizes[metric])]:
        verb = "is" if len(undefined) == 1 else "are"
        gaps.insert(0, f"{', '.join(undefined)} {verb} NaN or absent in every run, so n=0")
    notes = [*study.warnings, *gaps[:_NAMED_METRICS]]
    if len(gaps) > _NAMED_METRICS:
        notes.append(f"more metrics are NaN or absent in some runs, {len(gaps)} in all: see n")
    for index, metric in enumerate(metrics):
        if points := int(infinite[:, index].sum()):
            notes.append(f"{metric.name} is infinite in some runs at {points} of {len(study.points)} points")
    return Summary(study, tuple(metrics), table, tuple(notes))


def require_one_value_a_run(study: Study, samples: pd.DataFrame) -> None:
    repeated = samples[samples.duplicated(["run", "metric"])]
    if not repeated.empty:
        metric = study.metrics[repeated["metric"].iloc[0]]
        run = next(r for runs in study.points.values() for r in runs if r.id == repeated["run"].iloc[0])
        raise RekeysimError(
            f"{run.path}: {metric.module} has {metric.scalar!r} more than once in one run, and those values "
            "are not repetitions. Choose other metrics with --metric, or metrics= in Python."
        )


def _missing_values(study: Study, metric: Metric, counts: list[int]) -> list[str]:
    sizes = [len(runs) for runs in study.points.values()]
    short = [row for row in zip(study.points, counts, sizes, strict=True) if row[1] < row[2]]
    if not short:
        return []
    listed = examples((f"{name_point(study.variables, p)} has n={n}" for p, n, _ in short), len(short))
    return [
        f"{metric.name} is NaN or absent in {sum(sizes) - sum(counts)} of {sum(sizes)} runs, "
        f"which n and the mean leave out: {listed}"
    ]
