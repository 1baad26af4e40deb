import math
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rekeysim import RekeysimError, to_latex
from rekeysim._cli import main
from sca_files import write_sweep

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def frame(*rows, variable="label"):
    table = pd.DataFrame(rows, columns=[variable, "metric", "n", "mean", "half"])
    half = table.pop("half")
    return table.assign(ci_low=table["mean"] - half, ci_high=table["mean"] + half)


def body(latex):
    return [line.removesuffix(r" \\") for line in latex.partition("\\midrule\n")[2].split("\n")[:-3]]


def test_the_command_prints_a_booktabs_table_with_units_and_n(tmp_path, capsys):
    def scalars(point, repetition):
        return {"goodput": 1234567 + 1000 * (-1) ** repetition, "decipheredRatio": point["delay"] / 10}

    write_sweep(tmp_path, {"delay": [1, 2, 3]}, scalars)
    assert main(["summary", str(tmp_path), "--latex", "--where", "delay=1", "--where", "delay=3ms"]) == 0
    # Student's t for one degree of freedom is 12.706.
    assert capsys.readouterr().out.splitlines()[1:] == [
        r"\begin{tabular}{rr r@{}l r@{}l}",
        r"\toprule",
        r"delay & $n$ & \multicolumn{2}{c}{decipheredRatio} & \multicolumn{2}{c}{goodput} \\",
        r"(ms) &  & \multicolumn{2}{c}{} & \multicolumn{2}{c}{(bit/s)} \\",
        r"\midrule",
        r"$1$ & 2 & $0.1$ & ${}\pm 0$ & $1\,235\,000$ & ${}\pm 13\,000$ \\",
        r"$3$ & 2 & $0.3$ & ${}\pm 0$ & $1\,235\,000$ & ${}\pm 13\,000$ \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize(
    ("mean", "half", "cells"),
    [
        (0.123456, 0.00234, r"$0.1235$ & ${}\pm 0.0023$"),
        (-2e-12, 1e-12, r"$-2\times10^{-12}$ & ${}\pm 1\times10^{-12}$"),
        (-1, 250, r"$0$ & ${}\pm 250$"),
        (0.5, math.nan, "$0.5$ &"),
        (math.nan, math.nan, r"$\mathrm{NaN}$ &"),
        (-math.inf, math.nan, r"$-\infty$ &"),
    ],
)
def test_numbers_are_rounded_to_their_interval(mean, half, cells):
    assert body(to_latex(frame(("a", "m", 2, mean, half)))) == [f"a & 2 & {cells}"]


@quick
@given(st.floats(-1e7, 1e7), st.floats(1e-5, 1e6))
def test_rounding_moves_a_number_by_a_twentieth_of_the_half_width_at_most(mean, half):
    (row,) = body(to_latex(frame(("a", "m", 2, mean, half))))
    shown = [float(re.sub(r"[^-\d.]", "", cell)) for cell in row.split("&")[2:]]
    assert shown == pytest.approx([mean, half], abs=0.0501 * half, rel=0)


def test_a_metric_with_fewer_values_shows_its_own_n_and_an_absent_one_stays_empty():
    table = frame(("a", "m", 3, 1, 0), ("a", "k", 2, 2, 0), ("b", "k", 3, 4, 0))
    assert body(to_latex(table)) == [
        r"a & 3 & $1$ & ${}\pm 0$ & $2$ & ${}\pm 0$~($n=2$)",
        r"b & 3 & & & $4$ & ${}\pm 0$",
    ]


@pytest.mark.parametrize("metrics", ["vwxyz", "vv"])
def test_many_or_repeated_metrics_get_a_row_each(metrics):
    table = frame(*(("a", name, 1, index, math.nan) for index, name in enumerate(metrics)))
    table.attrs["units"] = {"v": "us"}
    labels = [r"v (\textmu{}s)" if name == "v" else name for name in metrics]
    assert body(to_latex(table.drop(columns="label"))) == [
        f"{label} & 1 & ${index}$ &" for index, label in enumerate(labels)
    ]


@quick
@given(st.lists(st.sampled_from([*"#$%&_{}[]*\\^~<>|'`\"-,\n\r\x00 a", r"\input{x}", "^^5c"])).map("".join))
def test_text_stays_text_in_values_variables_and_metrics(text):
    def skeleton(name):
        table = frame((name, name, 2, 1, 0), variable=name)
        table.attrs["units"] = {name: name}
        harmless = r"\\[#$%&_{}]|\\text[a-z]+\{\}|\\texttt\{\\char34\}|\{[][*]?\}"
        return re.sub(r"[a-zA-Z0-9 ,-]", "", re.sub(harmless, "", to_latex(table)))

    assert skeleton(f"z{text}z") == skeleton("z")


def test_hyphens_and_brackets_keep_their_shape():
    assert body(to_latex(frame(("[a]--b_c", "m", 1, 1, math.nan)))) == [r"{[}a{]}-{}-b\_c & 1 & $1$ &"]


@pytest.mark.parametrize(
    ("table", "message"),
    [("results", "from summarize"), (pd.DataFrame({"value": [1]}), "from summarize"), (frame(), "no rows")],
)
def test_another_frame_is_refused(table, message):
    with pytest.raises(RekeysimError, match=message):
        to_latex(table)
