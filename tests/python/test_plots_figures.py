import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rekeysim import RekeysimError
from rekeysim._cli import main
from rekeysim._plots import plot
from rekeysim._plots.sets import default_charts
from rekeysim._results.study import load_study
from sca_files import TABLE_III, write_sweep

# With runs at m - d and m + d, the standard error is d, and Student's t for one degree of freedom is this.
T_1 = math.tan(0.475 * math.pi)
CONTROLS = ['"tcp"', '"tcpNoNagle"', '"tcpRto200ms"', '"udp"', '"tcpExtension"']


def level(installedSas=0, keyInterval=0, dataRate=0, **_):
    return installedSas / 1000 + keyInterval / 400 + dataRate / 10


def scalars(point, repetition):
    ratio = level(**point) + (0.001 if repetition else -0.001)
    return {"decipheredRatio": ratio, "outOfSyncRatio": 1 - ratio, "goodput": 2e6 * ratio}


@pytest.fixture(scope="module")
def table_iii(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("paper"), TABLE_III, scalars, config="TableIII")


def test_every_series_and_panel_shows_its_own_means_and_intervals(table_iii):
    figure = plot(table_iii, x="keyInterval", hue="dataRate")
    assert [axes.get_title() for axes in figure.axes] == [f"installed SAs = {n}" for n in (5, 15, 40, 70)]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["1", "1.5", "1.7", "1.9"]
    for axes, sas in zip(figure.axes, TABLE_III["installedSas"], strict=True):
        for (line, _, (bars,)), rate in zip(axes.containers, TABLE_III["dataRate"], strict=True):
            means = np.array([level(sas, interval, rate) for interval in TABLE_III["keyInterval"]])
            assert list(line.get_xdata()) == TABLE_III["keyInterval"]
            assert list(line.get_ydata()) == pytest.approx(means)
            ends = np.array(bars.get_segments())[:, :, 1]
            assert ends == pytest.approx(means[:, None] + [-0.001 * T_1, 0.001 * T_1])


def test_a_figure_names_its_units_constants_and_n(table_iii):
    figure = plot(table_iii, "goodput", where={"installedSas": 5, "dataRate": ["1500kbps", 1.9]})
    (axes,) = figure.axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("key interval (ms)", "goodput (Mbit/s)")
    assert axes.containers[0][0].get_ydata()[0] == pytest.approx(2 * level(5, 25, 1.5))
    assert figure.legends[0].get_title().get_text() == "data rate (Mbit/s)"
    assert figure.get_suptitle() == "TableIII: installed SAs = 5\nmean and 95% confidence interval, n = 2"
    assert figure.get_figwidth() == 3.5


def test_a_missing_point_breaks_the_line(tmp_path):
    grid = {"installedSas": [5, 15], "keyInterval": [25, 50, 100]}
    write_sweep(tmp_path, grid, scalars, keep=lambda point, _: list(point.values()) != [5, 50])
    with pytest.warns(UserWarning, match="missing"):
        line = plot(tmp_path).axes[0].containers[0][0]
    assert [math.isnan(y) for y in line.get_ydata()] == [False, True, False]


@pytest.mark.parametrize(
    ("grid", "x", "hue", "panels"),
    [
        ({}, "config", None, 1),
        ({"label": ['"$x^$"', '"_b"']}, "label", None, 1),
        ({"drop": [0, 0.005, 0.01, 0.2], "transport": ['"tcp"', '"udp"']}, "drop", "transport", 1),
        ({"installedSas": [5, 15], "keyInterval": [25, 50], "c": CONTROLS}, "key interval (ms)", "c", 2),
    ],
)
def test_the_default_layout_fits_on_the_page(tmp_path, grid, x, hue, panels):
    figure = plot(write_sweep(tmp_path, grid, scalars))
    figure.draw_without_rendering()
    assert (figure.axes[0].get_xlabel(), len(figure.axes)) == (x, panels)
    assert [legend.get_title().get_text() for legend in figure.legends] == ([hue] if hue else [])
    boxes = [part.get_tightbbox() for part in (*figure.axes, *figure.legends, *figure.texts)]
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "keyIntervall"}, "Did you mean keyInterval"),
        ({"x": "dataRate", "hue": "dataRate"}, "both"),
        ({"where": {"installedSas": 6}}, "values are: 5, 15, 40, 70"),
        ({"where": {"keyInterval": "25s"}}, "no run has keyInterval=25s"),
        ({"metric": "resultFormat"}, "no metric"),
    ],
)
def test_a_wrong_choice_is_explained(table_iii, options, message):
    with pytest.raises(RekeysimError, match=message):
        plot(table_iii, **options)


def test_plotting_leaves_matplotlib_as_it_was(tmp_path):
    script = """
import sys, matplotlib
from rekeysim._plots import plot
before = dict(dict.items(matplotlib.rcParams))
picture = plot(sys.argv[1])._repr_png_()
after = dict(dict.items(matplotlib.rcParams))
print(picture[1:4].decode(), after == before, "matplotlib.pyplot" in sys.modules)
"""
    command = [sys.executable, "-c", script, write_sweep(tmp_path, {}, scalars)]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout == "PNG True False\n"


def test_table_iii_gives_the_papers_four_figures(table_iii, tmp_path, capsys):
    assert main(["plot", str(table_iii), "--output", str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    names = [f"figure{number}.{suffix}" for number in range(7, 11) for suffix in ("png", "pdf", "csv")]
    assert (out.splitlines(), err) == ([str(tmp_path / name) for name in names], "")
    for number, metric, constant, value in [
        (7, "decipheredRatio", "installedSas", 5),
        (8, "outOfSyncRatio", "installedSas", 5),
        (9, "decipheredRatio", "dataRate", 1.5),
        (10, "outOfSyncRatio", "dataRate", 1.5),
    ]:
        table = pd.read_csv(tmp_path / f"figure{number}.csv")
        assert (len(table), set(table["metric"]), set(table[constant])) == (16, {metric}, {value})
        levels = level(table["installedSas"], table["keyInterval"], table["dataRate"])
        assert list(table["mean"]) == pytest.approx(list(levels if number % 2 else 1 - levels))
        assert (tmp_path / f"figure{number}.png").read_bytes().startswith(b"\x89PNG")
        assert b"/Type3" not in (tmp_path / f"figure{number}.pdf").read_bytes()


def plot_on_cores(cores, *arguments):
    """In a process of its own, because one that has threads does not fork."""
    script = f"""
import sys
from rekeysim._cli import main
from rekeysim._plots import files
files.usable_cores = lambda: {cores}
sys.exit(main())"""
    command = [sys.executable, "-c", script, "plot", *arguments, "--metric", "goodput", "decipheredRatio"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.slow
def test_figures_and_errors_are_the_same_from_a_second_process(tmp_path):
    write_sweep(tmp_path, {"delay": [1, 5]}, scalars)
    one, two = (plot_on_cores(cores, tmp_path, "-o", tmp_path / str(cores)) for cores in (1, 2))
    files = [[Path(line) for line in done.stdout.splitlines()] for done in (one, two)]
    assert len(files[0]) == 6
    assert [(f.name, f.read_bytes()) for f in files[0]] == [(f.name, f.read_bytes()) for f in files[1]]

    (blocked := files[1][-2]).unlink()
    blocked.mkdir()
    failed = plot_on_cores(2, tmp_path, "-o", blocked.parent)
    assert (failed.returncode, len(failed.stdout.splitlines())) == (1, 3)
    assert failed.stderr.startswith(f"rekeysim: error: {blocked}: cannot write it")


def test_a_partial_table_iii_gives_what_it_can(tmp_path):
    def keep(point, _):
        return point["installedSas"] == 15 and point["keyInterval"] < 200

    charts = default_charts(
        load_study(write_sweep(tmp_path, TABLE_III, scalars, config="TableIII", keep=keep))
    )
    assert list(charts.by_name) == ["figure9", "figure10"]
    assert "figure7 is not drawn: its runs, with installedSas=5, are missing" in charts.warnings
    assert any("figure9 is missing 13 of its 16 points" in warning for warning in charts.warnings)


def test_table_iii_without_the_papers_points_gives_ordinary_figures(tmp_path):
    grid = {"installedSas": [40], "keyInterval": [25, 50], "dataRate": [1]}
    charts = default_charts(load_study(write_sweep(tmp_path, grid, scalars, config="TableIII")))
    assert list(charts.by_name) == [f"TableIII-{name}" for name in scalars({}, 0)]


def test_files_go_beside_the_results_and_are_named_after_the_choices(tmp_path, capsys):
    write_sweep(tmp_path, {"transport": ['"a/b"', '"udp"'], "delay": [1, 5]}, scalars)
    assert main(["plot", str(tmp_path), "--metric", "goodput", "--where", "transport=a/b"]) == 0
    csv = Path(capsys.readouterr().out.splitlines()[-1])
    assert csv == tmp_path / "Study-goodput-transport=a_b.csv"
    assert pd.read_csv(csv)[["transport", "delay"]].to_numpy().tolist() == [["a/b", 1], ["a/b", 5]]


def test_an_output_that_cannot_be_written_is_explained(table_iii, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["plot", str(table_iii), "--output", str(tmp_path / "file")]) != 0
    assert "Choose another folder with --output" in capsys.readouterr().err
