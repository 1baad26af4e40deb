"""Compares two result folders."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from rekeysim._compare import matching, text
from rekeysim._compare.verdict import Verdict, judge
from rekeysim._results.edits import warn_of_edits
from rekeysim._results.gaps import name_point
from rekeysim._results.study import Results, load_study


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. Printed, it reads as the output of ``rekeysim compare``."""

    #: Whether the results are identical, differ only by chance, or have changed.
    verdict: Verdict
    #: A row for each point and metric, with the columns that `compare` describes.
    table: pd.DataFrame
    #: The settings and versions that differ, and what was not compared.
    notes: tuple[str, ...]
    _text: str

    @property
    def changes(self) -> pd.DataFrame:
        """The rows of `table` that changed."""
        return self.table[self.table["changed"]]

    def __repr__(self) -> str:
        return self._text


def compare(
    old: Results, new: Results, *, metrics: str | Iterable[str] | None = None, config: str | None = None
) -> Comparison:
    """Test whether two sets of results differ by more than chance, at the points that both have.

    - `old` and `new` are result folders or files, or rows of a frame from `read_scalars`.
    - `metrics` names the metrics to test, by default all. Fewer tests can find smaller changes.
    - `config` chooses one config, if the results hold several.

    Runs are paired by seed if the sides share all the seeds of the smaller side, or at least 3 seeds and half
    of the smaller side. Other runs are then left out. Otherwise Welch's test is used. The tests are set to
    give any false alarm in at most 5% of comparisons, which is not assured with fewer than 6 pairs or 4
    unpaired runs a side.

    The result is a `Comparison`, which prints as `rekeysim compare` does. Its `table` has a column for each
    iteration variable, and then these:

    - `metric` is the metric's name, and `paired` says whether the runs were paired by seed.
    - `n_old` and `n_new` count each side's finite values, and `old` and `new` are their means.
    - `effect` is `new - old`. `ci_low` and `ci_high` are its interval, which is widened so that all the
      intervals hold together with 95% confidence.
    - `detectable` is the size of effect that the test would find four times in five.
    - `changed` says whether the interval excludes 0.

    Raises `RekeysimError` if the results cannot be read, share no point, or have too few runs to test.
    """
    before, after = load_study(old, config), load_study(new, config)
    warn_of_edits([*before.edited, *after.edited], stacklevel=2)
    wanted = [metrics] if isinstance(metrics, str) else list(metrics or ())
    points, point_notes = matching.match_points(before, after)
    shared, metric_notes = matching.match_metrics(before, after, wanted)
    old_runs = matching.tabulate_runs(before, list(shared))
    new_runs = matching.tabulate_runs(after, list(shared.values()))
    labels = {name_point(before.variables, point): point for point in points}
    judgement = judge(
        {label: (old_runs[point], new_runs[points[point]]) for label, point in labels.items()},
        [metric.name for metric in shared],
    )
    notes = (
        *matching.differing_settings(before, after, points),
        *point_notes,
        *metric_notes,
        *(f"old results: {warning}" for warning in before.warnings),
        *(f"new results: {warning}" for warning in after.warnings),
        *judgement.notes,
    )

    # Two ratios cannot differ by more than 1.
    spans = {one.name: one.kind.most - one.kind.least for one, two in shared.items() if one.kind == two.kind}
    span = judgement.table["metric"].map(spans).fillna(math.inf)
    for end in ("ci_low", "ci_high"):
        judgement.table[end] = judgement.table[end].clip(-span, span)

    units = {metric.name: metric.unit for metric in shared if metric.unit}
    paragraphs = [
        [text.headline(judgement.verdict, judgement.table), judgement.method],
        text.list_changes(judgement.table, units),
        text.could_have_missed(judgement.table, units),
        [f"note: {note}" for note in notes],
    ]
    results = judgement.table.drop(columns="point")
    columns = [f"${v.name}" if v.name in results else v.name for v in before.variables]
    values = pd.DataFrame([labels[label] for label in judgement.table["point"]], columns=columns)
    table = pd.concat([values, results], axis="columns")
    table.attrs = {
        "units": units | {c: v.unit for c, v in zip(columns, before.variables, strict=True) if v.unit}
    }
    return Comparison(
        judgement.verdict, table, notes, "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
    )
