"""A summary as a LaTeX table."""

import json
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._plots.declarations import declarations_of
from rekeysim._plots.labels import Labels, given_labels, has_unit
from rekeysim._plots.maths import has_maths, rendered
from rekeysim._results.study import SUMMARY_COLUMNS, Metric
from rekeysim._results.summary import row_keys
from rekeysim._results.tables import METRICS_SIDE_BY_SIDE, estimate, meaning
from rekeysim._results.variables import Value, Variable, spell, spell_unit, with_unit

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


def to_latex(
    table: pd.DataFrame,
    *,
    title: str | None = None,
    labels: Mapping[str, str] | None = None,
    readable: bool = False,
    math: bool = False,
) -> str:
    r"""Write a frame from `summarize`, or some of its rows, as a LaTeX table.

    The result is a ``tabular`` that needs the package booktabs. It does not break across pages, so select
    the rows of a large sweep. Up to four metrics stand side by side, with one row for each parameter point.
    More metrics get a row each. Units stand in the header.

    An entry is the mean ± half its confidence interval, both rounded to the second digit of the latter.
    If the interval is not symmetric, the entry gives its two ends. An entry that has fewer values than
    its row's n shows its own n.

    `title` puts the table in a ``table`` environment with this caption.

    `labels` replaces names and values, as in ``{"keyInterval": "interval", "transport=tcp": "TCP"}``.
    The others stay as the ini file has them. With ``readable=True`` they get the words that figures have:
    the labels in the study's ``NAME.figures.toml``, the titles of the metrics, and "key interval" for
    ``keyInterval``.

    All text is escaped, so ``$`` and ``_`` print as they are. With ``math=True``, what stands between two
    ``$`` in `title` and `labels` is maths, as in ``r"$\Delta t$"``. It is checked as for a figure, so your
    own macros are refused, and it may need the packages amsmath and amssymb. Letters outside ASCII stay
    UTF-8: pdfLaTeX sets accented Latin letters, and other scripts need a package or an engine that has them.

    Another kind of frame, an empty one or bad maths raises `RekeysimError`. A label that names nothing in
    the table gives a `UserWarning`.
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
    given, notes = given_labels(labels, math, title=title)
    columns = [Variable(str(n), units.get(n, ""), tuple(dict.fromkeys(table[n].tolist()))) for n in variables]
    for note in (*notes, *given.unused(columns, metrics)):
        warnings.warn(note, stacklevel=2)
    names, values = _words(table, columns, metrics, given, readable)

    def unit(name: str) -> str:
        return "" if has_unit(names[name], units.get(name, "")) else units.get(name, "")

    def shown(point: Iterable[Value]) -> list[str]:
        return [_latex_value(own.get(value, value)) for own, value in zip(values, point, strict=True)]

    points = list(zip(*(table[name].tolist() for name in variables), strict=True)) or [()] * len(table)
    words = map(json.loads(table.attrs.get("unseen", "{}")).get, row_keys(table, [*variables, "metric"]))
    cells = map(_latex_estimate, table["mean"], table["ci_low"], table["ci_high"], words)
    entries = list(zip(points, table["metric"], table["n"].tolist(), cells, strict=True))

    wide = len(metrics) <= METRICS_SIDE_BY_SIDE and not table.duplicated([*variables, "metric"]).any()
    if wide:
        by_point: dict[tuple[Value, ...], dict[str, tuple[int, str]]] = {}
        for point, metric, n, text in entries:
            by_point.setdefault(point, {})[metric] = n, text
        rows = []
        for point, found in by_point.items():
            most = max(n for n, _ in found.values())
            texts = {m: text if n == most else _with_size(text, n) for m, (n, text) in found.items()}
            rows.append([*shown(point), str(most), *(texts.get(m, "&") for m in metrics)])
    else:
        rows = [
            [*shown(point), _latex_text(with_unit(names[metric], unit(metric))), str(n), text]
            for point, metric, n, text in entries
        ]

    def header(keys: Iterable[str], between: list[str], means: Iterable[str]) -> list[str]:
        return [
            *map(_latex_text, keys),
            *between,
            *(rf"\multicolumn{{2}}{{c}}{{{_latex_text(m)}}}" for m in means),
        ]

    def bracketed(keys: Iterable[str]) -> list[str]:
        return [f"({spell_unit(unit(name))})" if unit(name) else "" for name in keys]

    between, means = (["$n$"], [names[m] for m in metrics]) if wide else (["metric", "$n$"], ["mean"])
    heads = [header((names[name] for name in variables), between, means)]
    below = bracketed(variables), bracketed(metrics) if wide else [""]
    if any(map(any, below)):
        heads.append(header(below[0], [""] * len(between), below[1]))
    sides = "".join("r" if table[name].dtype.kind in "iuf" else "l" for name in variables)
    lines = [
        rf"\begin{{tabular}}{{{sides}{'r' if wide else 'lr'}{' r@{}l' * len(means)}}}",
        r"\toprule",
        *(" & ".join(row) + r" \\" for row in heads),
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    if caption := given.at("title", ""):
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex_text(caption)}}}",
            r"\smallskip",
            *lines,
            r"\end{table}",
        ]
    typed = [caption, *map(str, names.values()), *(text for own in values for text in own.values())]
    packages = "booktabs" + ",amsmath,amssymb" * any(map(has_maths, typed))
    method = meaning(table.attrs.get("interval", "t"))
    return "\n".join(
        [rf"% Needs \usepackage{{{packages}}}. Each entry is the mean +/- {method}.", *lines, ""]
    )


def _words(
    table: pd.DataFrame, variables: list[Variable], metrics: list[str], labels: Labels, readable: bool
) -> tuple[dict[Any, str], list[dict[Value | None, str]]]:
    """The heading of each column and metric, and for each variable the values that have a label."""
    keys = [*(name for name in table.columns if name not in SUMMARY_COLUMNS), *metrics]
    names = {key: labels.names.get(str(key).removeprefix("$"), key) for key in keys}
    if readable:
        about = json.loads(table.attrs.get("study", "{}"))
        if about:
            labels = labels.over(declarations_of(Path(about["folder"]), about["config"], about["ini"])[0])
        texts = [labels.of(variable).name for variable in variables]
        texts += [labels.metric(Metric(m, "", m, about.get("titles", {}).get(m, ""), "")) for m in metrics]
        names = dict(zip(keys, texts, strict=True))
    return names, [labels.of_values(variable) for variable in variables]


def _latex_text(text: object) -> str:
    # TeX would join two hyphens into a dash, and two commas into a quotation mark.
    return rendered(
        str(text), lambda words: re.sub(r"([-,])(?=\1)", r"\1{}", words.translate(_LATEX_ESCAPES))
    )


def _latex_value(value: object) -> str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return f"${_latex_number(spell(value))}$" if is_number else _latex_text(spell(value))


def _latex_number(text: str) -> str:
    text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", text)
    return text.replace(",", r"\,").replace("inf", r"\infty").replace("nan", r"\mathrm{NaN}")


def _latex_estimate(mean: float, low: float, high: float, unseen: str | None) -> str:
    """Two cells, so that the ± signs of a column line up."""
    if unseen:
        return r"\multicolumn{2}{c}{" + unseen.replace(",", r"\,") + "}"
    text = estimate(mean, low, high, keep_units=False)
    left, *right = map(_latex_number, re.split(r" ± | \(| to ", text.removesuffix(")")))
    if len(right) == 2:
        return f"${left}$ & ~(${right[0]}$ to ${right[1]}$)"
    return rf"${left}$ & ${{}}\pm {right[0]}$" if right else f"${left}$ &"


def _with_size(cells: str, n: int) -> str:
    """Nothing may follow a ``multicolumn``, so there it goes inside."""
    return f"{cells[:-1]}~($n={n}$)}}" if cells.endswith("}") else f"{cells}~($n={n}$)"
