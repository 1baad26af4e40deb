"""A summary as CSV for programs, and as a table for people."""

import csv
import io
import math

import pandas as pd

from rekeysim._results.summary import CONFIDENCE, Summary
from rekeysim._results.variables import spell, with_unit

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def to_csv(table: pd.DataFrame) -> str:
    """Every digit of every number. A mean of no values is ``nan``, and no interval is two empty cells."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_cell, table.columns))
    for *cells, low, high in zip(*(table[column].tolist() for column in table), strict=True):
        writer.writerow([*map(_cell, cells), *("" if math.isnan(end) else _cell(end) for end in (low, high))])
    return out.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return spell(value)


def to_text(summary: Summary) -> str:
    """One row a point, with a column for each metric if they are few, and else a row for each."""
    study, metrics, table = summary.study, summary.metrics, summary.table
    counts = table["n"].tolist()
    estimates = [
        estimate(mean, high - mean) for mean, high in zip(table["mean"], table["ci_high"], strict=True)
    ]
    header = [with_unit(variable.name, variable.unit) for variable in study.variables]
    labels = [with_unit(metric.name, metric.unit) for metric in metrics]
    wide = len(metrics) <= 4
    rows = [[*header, "n", *labels] if wide else [*header, "metric", "n", "mean"]]
    for index, (point, runs) in enumerate(study.points.items()):
        values = [spell(value) for value in point]
        cells = range(index * len(metrics), (index + 1) * len(metrics))
        if wide:
            texts = [estimates[i] + (f" (n={counts[i]})" if counts[i] != len(runs) else "") for i in cells]
            rows.append([*values, str(len(runs)), *texts])
        else:
            rows += [[*values, m, str(counts[i]), estimates[i]] for m, i in zip(labels, cells, strict=True)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    source = f"{study.config}, {study.engine} engine" if study.engine else study.config
    title = f"{source}: mean ± half the {CONFIDENCE:.0%} confidence interval (Student's t) over n runs"
    return "\n".join([title, "", *lines, ""])


def estimate(mean: float, half_width: float) -> str:
    """The mean, rounded to the second digit of the half width."""
    if not half_width > 0 or math.isinf(half_width):
        text = f"{mean:,.0f}" if 1e5 <= abs(mean) < 1e15 else f"{mean:,.6g}"
        return f"{text} ± 0" if half_width == 0 else text
    decimals = max(0, 1 - math.floor(math.log10(half_width)))
    if decimals > 9:
        return f"{mean:,.6g} ± {half_width:.2g}"
    return f"{mean:,.{decimals}f} ± {half_width:,.{decimals}f}"
