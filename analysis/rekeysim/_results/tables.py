"""A summary as CSV for programs, and as a table for people."""

import csv
import io
import math

import pandas as pd
from rich.cells import cell_len

from rekeysim._results.intervals import CONFIDENCE, METHODS, Interval
from rekeysim._results.summary import UNSEEN, Summary
from rekeysim._results.variables import spell, with_unit

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
METRICS_SIDE_BY_SIDE = 4
# The second block takes one more, so that all headline metrics fit.
_MOST_IN_TWO_BLOCKS = 9


def to_csv(table: pd.DataFrame) -> str:
    """Every digit of every number. A mean of no values is ``nan``, and no interval is two empty cells."""
    table = table.drop(columns=UNSEEN, errors="ignore")
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_cell, table.columns))
    ends = [column in ("ci_low", "ci_high") for column in table]
    for cells in zip(*(table[column].tolist() for column in table), strict=True):
        writer.writerow(
            "" if is_end and math.isnan(cell) else _cell(cell)
            for is_end, cell in zip(ends, cells, strict=True)
        )
    return out.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return spell(value)


def meaning(interval: Interval) -> str:
    """What follows "mean ±"."""
    return f"half the {CONFIDENCE:.0%} confidence interval ({METHODS[interval]}) over n runs"


def to_text(summary: Summary) -> str:
    """One row a point, with a column for each metric if they are few, and else a row for each."""
    study, count = summary.study, len(summary.metrics)
    sizes, texts = summary.table["n"].tolist(), estimates(summary.table)
    header = [with_unit(variable.name, variable.unit) for variable in study.variables]
    labels = [with_unit(metric.name, metric.unit) for metric in summary.metrics]
    points = [([spell(value) for value in point], len(runs)) for point, runs in study.points.items()]
    blocks = []
    if count <= (_MOST_IN_TWO_BLOCKS if len(points) > 1 else METRICS_SIDE_BY_SIDE):
        for own in filter(None, (range(count)[:METRICS_SIDE_BY_SIDE], range(METRICS_SIDE_BY_SIDE, count))):
            blocks.append(rows := [[*header, "n", *(labels[i] for i in own)]])
            for index, (values, n) in enumerate(points):
                cells = (index * count + i for i in own)
                rows.append(
                    [*values, str(n), *(texts[i] + f" (n={sizes[i]})" * (sizes[i] != n) for i in cells)]
                )
    else:
        blocks.append(rows := [[*header, "metric", "n", "mean"]])
        rows += [
            [*points[i // count][0], labels[i % count], str(sizes[i]), text] for i, text in enumerate(texts)
        ]
    source = f"{study.config}, {study.engine} engine" if study.engine else study.config
    return "\n".join([f"{source}: mean ± {meaning(study.interval)}\n", *map(aligned, blocks)])


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(_padded, row, widths)).rstrip() + "\n" for row in rows)


def _padded(text: str, width: int) -> str:
    """A terminal gives a Chinese letter two cells."""
    return text + " " * (width - cell_len(text))


def estimates(table: pd.DataFrame) -> list[str]:
    """Of rows of `Summary.table`."""
    rows = zip(table["mean"], table["ci_low"], table["ci_high"], table[UNSEEN], strict=True)
    return [str(unseen) if unseen else estimate(mean, low, high) for mean, low, high, unseen in rows]


def estimate(mean: float, low: float, high: float, *, keep_units: bool = True) -> str:
    """``mean ± half width``, or ``mean (low to high)`` if the interval is not symmetric.

    All are rounded to the second digit of the half width. `keep_units` spares the digits before the point.
    """
    sides = [side for side in (mean - low, high - mean) if math.isfinite(side)]
    half_width = sum(sides) / 2
    decimals = 1 - math.floor(math.log10(half_width)) if half_width > 0 else None

    def number(value: float, digits: int = 6) -> str:
        if decimals is None or decimals > 9:
            return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.{digits}g}"
        value = value if keep_units or decimals >= 0 else round(value, decimals) or 0
        return f"{value:,.{max(decimals, 0)}f}"

    if math.isnan(low) or math.isnan(high):
        return number(mean)
    if len(sides) == 2 and math.isclose(*sides, rel_tol=1e-3, abs_tol=2 * math.ulp(mean)):
        return f"{number(mean)} ± {number(half_width, 2)}"
    first, last = (f"{end:g}" if end in (0, 1) else number(end) for end in (low, high))
    return f"{number(mean)} ({first} to {last})"
