"""Titles, labels and maths in figures and tables, and the files that a figure is saved as."""

import re
import shutil
import subprocess
import tomllib

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.cbook import is_math_text

import rekeysim
from rekeysim import RekeysimError, plot
from rekeysim._cli import main
from rekeysim._paths import studies_dir
from rekeysim._plots.drawing import draw
from rekeysim._plots.labels import readable
from rekeysim._plots.maths import marked
from rekeysim._plots.sets import default_charts
from rekeysim._plots.style import plain
from rekeysim._results import study as results
from sca_files import write_sweep

GRID = {"keyInterval": [25, 50], "transport": ['"tcp"', '"$u_1$"']}


def scalars(point, repetition):
    ratio = point["keyInterval"] / 100 + repetition / 100
    return {"goodput": 4e6 * ratio, "rekeyingLossRatio": ratio, "keyAge": ratio}


@pytest.fixture
def sweep(tmp_path):
    return write_sweep(tmp_path / "results", GRID, scalars)


def legend(figure):
    return [text.get_text() for text in (figure.legends[0].get_title(), *figure.legends[0].texts)]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("installedSas", "installed SAs"),
        ("tcpRto", "TCP RTO"),
        ("maxRTTSpread", "max RTT spread"),
        ("burst_length", "burst length"),
        ("keyRate (kbps)", "key rate (kbps)"),
        ("T_key", "T_key"),
        ("x_1", "x_1"),
        ("**.link.dropProbability", "**.link.dropProbability"),
    ],
)
def test_a_name_without_a_label_is_split_into_words(name, words):
    assert readable(name) == words


@pytest.mark.parametrize("ini", sorted(studies_dir().glob("*.ini")), ids=lambda ini: ini.stem)
def test_no_shipped_figure_shows_a_value_in_camel_case(ini):
    files = (studies_dir() / f"{stem}.figures.toml" for stem in (ini.stem, "common"))
    labelled = [tomllib.loads(file.read_text()).get("values", {}) for file in files if file.exists()]
    for name, values in re.findall(r"\$\{(\w+)=([^}]*)\}", ini.read_text()):
        for value in re.findall(r'"(\w*[a-z][A-Z]\w*)"', values):
            assert any(value in each.get(name, {}) for each in labelled), (name, value)


def test_the_users_words_replace_the_figures_own_and_only_they_become_maths(sweep):
    labels = {"transport=tcp": r"$\mathrm{TCP}$ for \$5", "goodput": "$G$"}
    words = {"title": r"At $\Delta t$", "xlabel": "$T$", "legend_title": "control"}
    figure = plot(sweep, "goodput", labels=labels, math=True, **words)
    figure.draw_without_rendering()
    assert figure.get_suptitle() == "At $\\Delta t$\nmean and 95% confidence interval, n = 2"
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("$T$ (ms)", "$G$ (Mbit/s)")
    assert legend(figure) == ["control", r"$\mathrm{TCP}$ for \$5", r"\$u_1\$"]


def test_without_math_a_dollar_is_a_dollar(sweep):
    with pytest.warns(UserWarning, match="shown as typed. For maths, give --math"):
        figure = plot(sweep, "goodput", title=r"$\alpha^$", notes=False)
    figure.draw_without_rendering()
    assert figure.get_suptitle() == r"\$\alpha^\$"


@pytest.mark.parametrize(
    ("label", "shown"),
    [("rate [Mbit/s]", "rate [Mbit/s]"), ("rate (bit/s)", "rate (bit/s) (Mbit/s)"), ("", "")],
)
def test_an_axis_never_loses_the_unit_of_its_numbers(sweep, label, shown):
    assert plot(sweep, "goodput", ylabel=label).axes[0].get_ylabel() == shown


def test_a_title_keeps_the_constants_as_a_note_and_a_heat_map_labels_its_colour_bar(sweep):
    figure = plot(sweep, "goodput", where={"keyInterval": 25}, title="Mine")
    assert figure.get_suptitle().splitlines()[:2] == ["Mine", "key interval = 25 ms"]
    figure = plot(sweep, "goodput", kind="heatmap", ylabel="up", legend_title="colour", title="", notes=False)
    assert [figure.get_suptitle(), *(a.get_ylabel() for a in figure.axes)] == ["", "up", "colour (Mbit/s)"]


def test_a_label_that_names_nothing_gives_a_warning(sweep):
    with pytest.warns(UserWarning, match="'tcp' is not used.*Did you mean transport=tcp"):
        plot(sweep, "goodput", labels={"tcp": "TCP", "keyInterval=0.025s": "fast"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"$\alhpa$", r"unknown symbol: \\alhpa"),
        ("$x^$", "incomplete"),
        ("costs $5", r"no closing \$"),
        ("$a & b$", "needs a backslash"),
        ("$\tau$", "backslash is not doubled"),
        ("$$x$$", "empty"),
        (r"$\input{x}$", "unknown symbol"),
    ],
)
def test_bad_maths_is_explained_before_anything_is_written(sweep, capsys, text, message):
    for command in (["plot"], ["timeline"], ["summary", "--latex"]):
        assert main([*command, str(sweep), "--math", "--title", text]) == 1
        out, err = capsys.readouterr()
        assert not out and re.search(message, err)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text("$\\ a_^{}", max_size=30), st.integers(3, 40))
def test_wrapping_neither_makes_nor_breaks_a_formula(data, letters):
    assert not any(map(is_math_text, plain(data, letters).split("\n")))
    lines = plain(f"{data} {marked('$a + b + c$')} {data}", letters).split("\n")
    assert [line.count("$a + b + c$") for line in lines if is_math_text(line)] == [1]


def declare(sweep, text):
    for file in sweep.glob("*.sca"):
        file.write_text(file.read_text().replace("attr network", "attr inifile mine.ini\nattr network"))
    (sweep.parent / "mine.figures.toml").write_text(f"format = 1\n{text}")
    return default_charts(results.load_study(sweep))


DECLARED = """
[labels]
keyInterval = '$T_k$'
[[figures.Study]]
metric = "goodput"
title = 'At $T_{key}$ of {keyInterval} ms'
ylabel = "rate"
notes = false
labels = { "transport=tcp" = "TCP" }
"""


def test_a_declared_figure_has_maths_only_if_its_file_says_so(sweep):
    figure = draw(*declare(sweep, f"math = true{DECLARED}").by_name.values())
    assert figure.get_suptitle() == "At $T_{key}$ of 25, 50 ms"
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("$T_k$ (ms)", "rate (Mbit/s)")
    assert legend(figure) == ["transport", "TCP", r"\$u_1\$"]
    assert draw(*declare(sweep, DECLARED).by_name.values()).axes[0].get_xlabel() == r"\$T_k\$ (ms)"
    with pytest.raises(RekeysimError, match=r"mine.figures.toml: labels.keyInterval: the maths"):
        declare(sweep, "math = true" + DECLARED.replace("T_k", "T_"))


def test_a_contest_takes_the_same_words(tmp_path):
    sweep = write_sweep(tmp_path / "results", GRID, scalars)
    keys = 'kind = "dots"\ny = "transport"\nhue = "keyInterval"\npanels = [{ metric = "goodput" }]\n'
    words = "xlabel = '$G$'\nylabel = 'who'\nlegend_title = 'when'\nnotes = false"
    figure = draw(*declare(sweep, f"math = true\n[[figures.Study]]\n{keys}{words}").by_name.values())
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("$G$ (bit/s)", "who")
    assert legend(figure) == ["when", "key interval = 25 ms", "key interval = 50 ms"]


def test_a_timeline_takes_the_same_words(tmp_path):
    overrides = ["--sim-time-limit=6s", "--repeat=1", "--**.vector-recording=true"]
    folder = rekeysim.run("rrp", "Quick", result_dir=tmp_path, overrides=overrides, progress=False, jobs=1)
    labels = {"slave's window": "$W$", "key position": "key", "out of sync": "lost"}
    words = {"title": "One run", "xlabel": "$t$", "legend_title": "marks", "labels": labels, "math": True}
    figure = rekeysim.timeline(folder, where={"installedSas": 5, "keyInterval": 50}, **words)
    assert figure.get_suptitle().startswith("One run\ninstalled SAs = 5, key interval = 50 ms, repetition 0")
    assert (figure.axes[0].get_ylabel(), figure.axes[1].get_xlabel()) == ("key", "$t$ (s)")
    assert [text.partition(" (")[0] for text in legend(figure)[:4]] == [
        "marks",
        "master's key",
        "$W$",
        "lost",
    ]
    figure.savefig(tmp_path / "x.pdf")
    assert b"/Type3" not in (tmp_path / "x.pdf").read_bytes()


def test_python_saves_the_commands_files_whatever_the_users_settings(sweep, tmp_path):
    assert main(["plot", str(sweep), "--metric", "goodput", "--math", "--title", r"$\tau$"]) == 0
    with matplotlib.rc_context({"font.family": "serif", "savefig.bbox": "tight", "text.usetex": True}):
        before = dict(dict.items(matplotlib.rcParams))
        figure = plot(sweep, "goodput", title=r"$\tau$", math=True)
        for suffix in ("svg", "eps", "png", "pdf"):
            figure.savefig(tmp_path / f"x.{suffix}")
        assert dict(dict.items(matplotlib.rcParams)) == before
    for suffix in ("png", "pdf"):
        assert (tmp_path / f"x.{suffix}").read_bytes() == (sweep / f"Study-goodput.{suffix}").read_bytes()
    assert set(re.findall(rb"/FontType (\d+)", (tmp_path / "x.eps").read_bytes())) - {b"0"} == {b"42"}
    assert b"/FontFile2" in (pdf := (tmp_path / "x.pdf").read_bytes()) and b"/Type3" not in pdf


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_text_is_legible_in_a_pdf_of_several_pages(sweep, tmp_path):
    with PdfPages(tmp_path / "x.pdf") as pages:
        pages.savefig(plot(sweep, "goodput"))
    read = subprocess.run(["pdftotext", tmp_path / "x.pdf", "-"], capture_output=True, text=True, check=True)
    assert "key interval (ms)" in read.stdout


def test_a_table_takes_labels_and_on_request_the_words_of_the_figures(sweep):
    declare(sweep, f"math = true{DECLARED}")
    table = rekeysim.summarize(sweep, metrics="rekeyingLossRatio")
    assert r"keyInterval & transport & $n$ & \multicolumn{2}{c}{rekeyingLossRatio}" in rekeysim.to_latex(
        table
    )
    text = rekeysim.to_latex(table, readable=True, labels={"transport=tcp": "50% $5"}, title="A & B")
    assert r"$T_k$ & transport & $n$ & \multicolumn{2}{c}{rekeying loss ratio}" in text
    assert all(each in text for each in (r"\caption{A \& B}", r"& 50\% \$5 &", r"& \$u\_1\$ &"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_a_table(tmp_path, capsys):
    odd = '"[a]_b #1 & 5% ~^ <x> $ {y} é"'
    write_sweep(tmp_path, {"keyInterval": [25, 50], "transport": ['"tcp"', odd]}, scalars)
    words = ["--title", r"At $\Delta t \leq \frac{1}{2}$, 100%", "--label", "goodput", r"$\mathbb{E}[G]$"]
    assert main(["summary", str(tmp_path), "--latex", "--readable", "--math", *words]) == 0
    table = capsys.readouterr().out
    assert r"\multicolumn{2}{c}{$\mathbb{E}[G]$}" in table
    packages = re.search(r"\\usepackage\{.*?\}", table)[0]
    (tmp_path / "x.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}{table}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "x.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Missing character" not in done.stdout, done.stdout
