"""Means and their intervals over the runs of each parameter point."""

import json
import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results import intervals
from rekeysim._results.gaps import examples, name_point
from rekeysim._results.intervals import CONFIDENCE, Floats, Interval
from rekeysim._results.kinds import Unseen, find_unseen
from rekeysim._results.study import ALL_METRICS, By, Metric, Results, Study, Where, load_study
from rekeysim._results.variables import spell

__all__ = ["CONFIDENCE", "SKEWED", "UNSEEN", "Summary", "row_keys", "summarize", "summarize_study"]

#: A column of `Summary.table` that users never get: an `Unseen`, or None. No variable can have this name.
UNSEEN = "not seen"
SKEWED = "too skewed to trust the interval"

# A large network can have hundreds of idle modules, whose warnings would bury the others.
_NAMED_METRICS = 8


@dataclass(frozen=True, eq=False)
class Summary:
    study: Study
    metrics: tuple[Metric, ...]
    #: One row a point and metric, in the order of `study.points` and then of `metrics`.
    table: pd.DataFrame
    warnings: tuple[str, ...]

    def frame(self) -> pd.DataFrame:
        """The public columns. The words for `to_latex` go into attrs, as text that is cheap to copy."""
        keys = [*(variable.name for variable in self.study.variables), "metric"]
        rows = self.table.dropna(subset=UNSEEN)
        words = dict(zip(row_keys(rows, keys), map(str, rows[UNSEEN]), strict=True))
        frame = self.table.drop(columns=UNSEEN)
        run = next(iter(self.study.points.values()))[0]
        study = {
            "folder": str(run.path.parent.absolute()),
            "config": run.config,
            "ini": run.attributes.get("inifile", ""),
            # The title would not tell the scalars of several modules apart.
            "titles": {metric.name: metric.title for metric in self.metrics if metric.name == metric.scalar},
        }
        frame.attrs |= {
            "interval": self.study.interval,
            "unseen": json.dumps(words),
            "study": json.dumps(study),
        }
        return frame

    def unseen_warnings(self, names: Sequence[str]) -> list[str]:
        """For output that has only numbers. Some count is 0 in any study, so counts must have been named."""
        named = self.study.find_metrics(name for name in names if name != ALL_METRICS)
        found = []
        for index, metric in enumerate(self.metrics):
            cells = self.table[UNSEEN].iloc[index :: len(self.metrics)].tolist()
            for point, unseen in zip(self.study.points, cells, strict=True):
                if unseen and (metric in named or metric.kind.most < math.inf):
                    place = f" at {name_point(self.study.variables, point)}" if point else ""
                    found.append(f"{metric.name}{place}: {unseen}")
        listed = examples(found, len(found), most=2)
        return [f"{listed}. The interval is only what n such runs rule out"] if found else []


def row_keys(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    rows = zip(*(table[column].tolist() for column in columns), strict=True)
    return [", ".join(f"{name}={spell(x)}" for name, x in zip(columns, row, strict=True)) for row in rows]


def summarize(
    results: Results,
    *,
    metrics: str | Iterable[str] | None = None,
    where: Where | None = None,
    config: str | None = None,
    interval: Interval = "t",
    by: By = None,
) -> pd.DataFrame:
    """Return the mean and its 95% confidence interval, for each parameter point and metric.

    - `results` is result folders or files, or rows of a frame from `read_scalars`.
    - `metrics` names the metrics, by default all.
    - `where` keeps the runs with the given values, as in `{"installedSas": 5, "keyInterval": [25, 50]}`.
    - `config` chooses one config, if the results hold several.
    - `interval` is `"t"` for Student's t, or `"bootstrap"`, which covers slightly better on skewed runs.
    - `by="tunnel"` gives each sending direction its own rows, and a column `tunnel` that `where` can name.
      `by="link"` does the same for the QKD links of a key network. Both need runs that were made with
      `*.metrics.perTunnel = true`.

    The result is a DataFrame with a column for each iteration variable, then `metric`, `n`, `mean`, `ci_low`
    and `ci_high`. `n` counts the runs that have a value, and below 2 the interval is NaN. An interval stays
    within its metric's range, so it need not be symmetric. For an event that no run had, the interval holds
    the values that n such runs cannot rule out. `attrs["units"]` maps variables and metrics to their units.

    Missing runs, edited files, NaN values, skewed samples and events that were not seen give a `UserWarning`.
    Runs that are not repetitions of one experiment raise `RekeysimError`.
    """
    study = load_study(results, config, where, interval, by)
    names = [metrics] if isinstance(metrics, str) else list(metrics or ())
    summary = summarize_study(study, study.find_metrics(names) or study.metrics)
    for warning in (*summary.warnings, *summary.unseen_warnings(names)):
        warnings.warn(warning, stacklevel=2)
    return summary.frame()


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
    unseen = _find_unseen(study, moments)
    varying = _varying(samples, moments)
    low, high = _ends(study, moments.assign(mean=mean), varying, unseen)

    table = pd.DataFrame(
        [point for point in study.points for _ in metrics], columns=[v.name for v in study.variables]
    ).assign(
        metric=[metric.name for metric in metrics] * len(study.points),
        n=n,
        mean=mean,
        ci_low=low,
        ci_high=high,
    )
    table[UNSEEN] = pd.Series(unseen, dtype=object)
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
    notes += _skew_warnings(study, metrics, varying)
    if study.interval == "bootstrap" and ((n > 1) & (n < intervals.FEWEST_TO_RESAMPLE)).any():
        notes.append(
            f"the bootstrap needs n={intervals.FEWEST_TO_RESAMPLE}, so smaller samples have Student's t"
        )
    return Summary(study, tuple(metrics), table, tuple(notes))


def _find_unseen(study: Study, moments: pd.DataFrame) -> list[Unseen | None]:
    sums = study.samples.groupby(["point", "metric"])["value"].agg(["sum", "count"])
    totals = dict(zip(sums.index, sums.to_numpy().tolist(), strict=True))
    position = {(metric.module, metric.scalar): index for index, metric in enumerate(study.metrics)}
    sizes = [len(runs) for runs in study.points.values()]

    def total(point: int, module: str, scalar: str) -> float:
        value, count = totals.get((point, position.get((module, scalar))), (0, 0))
        return value if count == sizes[point] else math.nan

    found = []
    numbers = moments[["count", "min", "max"]].to_numpy().tolist()
    for (point, index), (n, least, most) in zip(moments.index, numbers, strict=True):
        metric = study.metrics[index]
        sum_of = partial(total, point, metric.module)
        is_constant = n > 1 and least == most and math.isfinite(most)
        found.append(find_unseen(metric.scalar, metric.kind, most, int(n), sum_of) if is_constant else None)
    return found


def _varying(samples: pd.DataFrame, moments: pd.DataFrame) -> dict[int, Floats]:
    """The values of each row of the table that has a spread."""
    present = samples.dropna(subset="value")
    values, members = present["value"].to_numpy(), present.groupby(["point", "metric"]).indices
    keys, spread = moments.index.tolist(), (moments["max"] - moments["min"]).tolist()
    return {row: values[members[key]] for row, key in enumerate(keys) if 0 < spread[row] < math.inf}


def _ends(
    study: Study, moments: pd.DataFrame, varying: Mapping[int, Floats], unseen: Sequence[Unseen | None]
) -> tuple[Floats, Floats]:
    mean, n = moments["mean"].to_numpy(), moments["count"].to_numpy()
    half_width = np.where(np.isfinite(mean), intervals.student_half_width(moments["std"], n), np.nan)
    low, high = mean - half_width, mean + half_width
    for row, values in varying.items() if study.interval == "bootstrap" else ():
        if len(values) >= intervals.FEWEST_TO_RESAMPLE:
            low[row], high[row] = intervals.bootstrap_ends(values)
    kinds = [study.metrics[index].kind for _, index in moments.index]
    for row in (row for row, event in enumerate(unseen) if event):
        low[row], high[row] = intervals.unseen_ends(mean[row], n[row], kinds[row])
    return np.maximum(low, [kind.least for kind in kinds]), np.minimum(high, [kind.most for kind in kinds])


def _skew_warnings(study: Study, metrics: Sequence[Metric], varying: Mapping[int, Floats]) -> list[str]:
    skewed = np.zeros((len(study.points), len(metrics)), dtype=bool)
    for n in {len(values) for values in varying.values()}:
        rows = [row for row, values in varying.items() if len(values) == n]
        skewed.flat[rows] = intervals.too_skewed([varying[row] for row in rows])
    if not skewed.any():
        return []
    names = [metric.name for metric, column in zip(metrics, skewed.T, strict=True) if column.any()]
    points = [
        name_point(study.variables, p) for p, row in zip(study.points, skewed, strict=True) if row.any()
    ]
    place = f" at {len(points)} of {len(study.points)} points, such as {points[0]}" if study.variables else ""
    mend = "Add runs, or use --interval bootstrap" if study.interval == "t" else "Add runs"
    return [f"{SKEWED}{place}: {examples(names, len(names))}. {mend}"]


def require_one_value_a_run(study: Study, samples: pd.DataFrame) -> None:
    repeated = samples[samples.duplicated(["point", "run", "metric"])]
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
    # A direction that sends nothing has no ratios in any run, which is no gap in the sample.
    short = [row for row in short if row[1] or not study.by]
    if not short:
        return []
    listed = examples((f"{name_point(study.variables, p)} has n={n}" for p, n, _ in short), len(short))
    share = "some" if study.by else f"{sum(sizes) - sum(counts)} of {sum(sizes)}"
    return [f"{metric.name} is NaN or absent in {share} runs, which n and the mean leave out: {listed}"]
