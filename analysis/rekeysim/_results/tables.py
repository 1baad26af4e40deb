"""A summary as CSV for programs, as a table for people, and as LaTeX for papers."""

import csv
import io
import math
import re
from collections.abc import Iterable

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results.study import SUMMARY_COLUMNS
from rekeysim._results.summary import CONFIDENCE, Summary
from rekeysim._results.variables import spell, spell_unit, with_unit

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_METRICS_SIDE_BY_SIDE = 4
_MEANING = f"half the {CONFIDENCE:.0%} confidence interval (Student's t) over n runs"

_LATEX_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "#$%&_{}"}
    # After the end of a row, these would be read as its options.
    | {character: f"{{{character}}}" for character in "[]*"}
    | dict.fromkeys(map(chr, [*range(0x20), *range(0x7F, 0xA0)]), " ")
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        # The default font encoding has a straight double quote only in the typewriter face.
        '"': r"\texttt{\char34}",
        "µ": r"\textmu{}",
    }
)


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
    wide = len(metrics) <= _METRICS_SIDE_BY_SIDE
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
    title = f"{source}: mean ± {_MEANING}"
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


def to_latex(table: pd.DataFrame) -> str:
    """A frame from `summarize`, or rows of one, as a ``tabular`` that needs the package booktabs.

    Each mean is rounded to the second digit of its half width. Up to four metrics stand side by side,
    with one row a parameter point; more get a row each. All names and values are escaped.
    """
    if not isinstance(table, pd.DataFrame) or not set(table.columns) >= set(SUMMARY_COLUMNS):
        raise RekeysimError(
            f"to_latex takes a frame from summarize, with its columns {', '.join(SUMMARY_COLUMNS)}"
        )
    if table.empty:
        raise RekeysimError("this table has no rows. Check the condition that selected them.")
    units = table.attrs.get("units", {})
    variables = [name for name in table.columns if name not in SUMMARY_COLUMNS]
    metrics = list(dict.fromkeys(table["metric"]))
    points = list(zip(*(table[name].tolist() for name in variables), strict=True)) or [()] * len(table)
    halves = table["ci_high"] - table["mean"]
    estimates = map(_latex_estimate, table["mean"], halves)
    entries = list(zip(points, table["metric"], table["n"].tolist(), estimates, strict=True))

    wide = len(metrics) <= _METRICS_SIDE_BY_SIDE and not table.duplicated([*variables, "metric"]).any()
    if wide:
        by_point: dict[tuple[object, ...], dict[str, tuple[int, str]]] = {}
        for point, metric, n, text in entries:
            by_point.setdefault(point, {})[metric] = n, text
        rows = []
        for point, found in by_point.items():
            most = max(n for n, _ in found.values())
            texts = {m: text if n == most else f"{text}~($n={n}$)" for m, (n, text) in found.items()}
            rows.append([*map(_latex_value, point), str(most), *(texts.get(m, "&") for m in metrics)])
    else:
        rows = [
            [*map(_latex_value, point), _latex_text(with_unit(metric, units.get(metric, ""))), str(n), text]
            for point, metric, n, text in entries
        ]

    def header(names: Iterable[str], between: list[str], means: Iterable[str]) -> list[str]:
        return [
            *map(_latex_text, names),
            *between,
            *(rf"\multicolumn{{2}}{{c}}{{{_latex_text(m)}}}" for m in means),
        ]

    def unit(name: str) -> str:
        return f"({spell_unit(units[name])})" if units.get(name) else ""

    between, means = (["$n$"], metrics) if wide else (["metric", "$n$"], ["mean"])
    heads = [header(variables, between, means)]
    if any(map(unit, [*variables, *means])):
        heads.append(header(map(unit, variables), [""] * len(between), map(unit, means)))
    sides = "".join("r" if table[name].dtype.kind in "iuf" else "l" for name in variables)
    return "\n".join(
        [
            rf"% Needs \usepackage{{booktabs}}. Each entry is the mean +/- {_MEANING}.",
            rf"\begin{{tabular}}{{{sides}{'r' if wide else 'lr'}{' r@{}l' * len(means)}}}",
            r"\toprule",
            *(" & ".join(row) + r" \\" for row in heads),
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule",
            "\\end{tabular}\n",
        ]
    )


def _latex_text(text: object) -> str:
    # TeX would join two hyphens into a dash, and two commas into a quotation mark.
    return re.sub(r"([-,])(?=\1)", r"\1{}", str(text).translate(_LATEX_ESCAPES))


def _latex_value(value: object) -> str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return f"${_latex_number(spell(value))}$" if is_number else _latex_text(spell(value))


def _latex_number(text: str) -> str:
    text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", text)
    return text.replace(",", r"\,").replace("inf", r"\infty").replace("nan", r"\mathrm{NaN}")


def _latex_estimate(mean: float, half_width: float) -> str:
    """Two cells, so that the ± signs of a column line up."""
    if 100 <= half_width < math.inf:
        digits = 1 - math.floor(math.log10(half_width))
        mean, half_width = round(mean, digits) or 0, round(half_width, digits)
    left, _, right = map(_latex_number, estimate(mean, half_width).partition(" ± "))
    return rf"${left}$ & ${{}}\pm {right}$" if right else f"${left}$ &"
