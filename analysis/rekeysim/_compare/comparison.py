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

    verdict: Verdict
    table: pd.DataFrame
    notes: tuple[str, ...]
    _text: str

    @property
    def changes(self) -> pd.DataFrame:
        return self.table[self.table["changed"]]

    def __repr__(self) -> str:
        return self._text


def compare(
    old: Results, new: Results, *, metrics: str | Iterable[str] | None = None, config: str | None = None
) -> Comparison:
    """Test whether two sets of results differ by more than chance, at the points that both have.

    `old`, `new`, `metrics` and `config` are as in `summarize`. Runs are paired by seed where the sides
    share seeds; otherwise Welch's test is used. The chance of any false alarm is at most 5%.

    The result prints as ``rekeysim compare`` does, and has:

    - ``verdict``: ``"identical"``, ``"same statistics"`` or ``"changed"``;
    - ``table``: a column for each iteration variable, then ``metric``, ``paired``, ``n_old``, ``n_new``,
      the means ``old`` and ``new``, ``effect`` (new - old), its simultaneous 95% interval ``ci_low`` and
      ``ci_high``, ``detectable`` (the effect that would be found 80% of the time) and ``changed``;
    - ``changes``: the rows of ``table`` that changed;
    - ``notes``: differing settings and versions, and what was not compared.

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
