"""Several result folders in one figure."""

import shutil

import pandas as pd
import pytest

from rekeysim import RekeysimError, plot
from rekeysim._cli import main
from sca_files import write_run, write_sweep

GRID = {"keyInterval": [25, 50], "installedSas": [5, 15]}


def sweep(folder, level, grid=GRID, **options):
    return write_sweep(folder, grid, lambda _, repetition: {"resets": level + repetition}, **options)


def means(axes):
    return [list(line.get_ydata()) for line, _, _ in axes.containers]


def test_each_folder_is_a_series_with_its_own_runs(tmp_path):
    folders = {"old": sweep(tmp_path / "a", 10), "new": sweep(tmp_path / "b", 20, repeat=3, config="Other")}
    figure = plot(folders, "resets")
    assert [means(axes) for axes in figure.axes] == [[[10.5, 10.5], [21, 21]]] * 2
    assert [text.get_text() for text in figure.legends[0].texts] == ["old", "new"]
    assert figure.get_suptitle() == "Study and Other\nmean and 95% confidence interval, n = 2 to 3"
    panels = plot(folders, "resets", hue="installedSas").axes
    assert [(axes.get_title(), means(axes)[0][0]) for axes in panels] == [("old", 10.5), ("new", 21)]


def test_folders_are_one_sweep_unless_they_are_compared(tmp_path, capsys):
    one, two = tmp_path / "x" / "$r^$", tmp_path / "y" / "$r^$"
    for folder, seeds in ((one, (0, 1)), (two, (2, 3))):
        for seed in seeds:
            write_run(folder, {"resets": seed}, repetition=seed)
    assert main(["plot", str(one), str(two)]) == 0
    assert main(["plot", str(one), str(two), "--compare", "--math"]) == 0
    pooled, apart = (pd.read_csv(path) for path in capsys.readouterr().out.split() if path.endswith("csv"))
    assert pooled[["n", "mean"]].to_numpy().tolist() == [[4, 1.5]]
    assert apart[["folder", "n", "mean"]].to_numpy().tolist() == [["x/$r^$", 2, 0.5], ["y/$r^$", 2, 2.5]]


def test_a_copy_can_be_compared_and_the_refusal_to_pool_it_says_how(tmp_path):
    one = sweep(tmp_path / "a", 1)
    two = shutil.copytree(one, tmp_path / "b")
    with pytest.raises(RekeysimError, match="add --compare"):
        plot([one, two], "resets")
    figure = plot({"$a_1$": one, "b": two}, "resets", math=True)
    assert [text.get_text() for text in figure.legends[0].texts] == ["$a_1$", "b"]


def test_values_meet_across_units_and_a_lone_point_is_named(tmp_path):
    one = sweep(tmp_path / "a", 1, {"period": ["500ms", "1000ms"]})
    two = sweep(tmp_path / "b", 5, {"period": ["1s", "2s"]})
    with pytest.warns(UserWarning, match="only (a has runs at period=500|b has runs at period=2000)"):
        (axes,) = plot({"a": one, "b": two}, "resets").axes
    assert list(axes.containers[1][0].get_xdata()) == [500, 1000, 2000]
    assert [own[1] for own in means(axes)] == [1.5, 5.5]


def test_a_variable_of_one_folder_can_be_fixed_and_other_lengths_are_pointed_out(tmp_path):
    one, two = sweep(tmp_path / "a", 1), sweep(tmp_path / "b", 5, {"keyInterval": [25, 50]})
    for file in two.iterdir():
        file.write_text(file.read_text().replace("600s", "60s"))
    with pytest.warns(UserWarning, match="a has installedSas = 5|and b from 0 s to 60 s") as caught:
        assert means(plot({"a": one, "b": two}, "resets", where={"installedSas": 5}).axes[0])[1] == [5.5, 5.5]
    assert len(caught) == 2


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"keyInterval": [25, 50]}, "a varies installedSas, and b has no such variable.*installedSas=5"),
        ({**GRID, "keyInterval": [1, 2]}, "no parameter point in common"),
        ({**GRID, "keyInterval": ["25km", "50km"]}, "in ms in a, and in km in b"),
    ],
)
def test_folders_that_do_not_fit_are_explained(tmp_path, grid, message):
    with pytest.raises(RekeysimError, match=message):
        plot({"a": sweep(tmp_path / "a", 1), "b": sweep(tmp_path / "b", 1, grid)}, "resets")


def test_no_run_stands_for_two_folders(tmp_path):
    inner = sweep(tmp_path / "a", 1)
    with pytest.raises(RekeysimError, match="both hold"):
        plot({"all": tmp_path, "a": inner}, "resets")
