import math

import numpy as np
import pytest
from matplotlib.container import BarContainer

from rekeysim import RekeysimError, plot, read_scalars
from rekeysim._cli import main
from sca_files import write_sweep

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# With runs at m - d and m + d, the half width is d times Student's t for one degree of freedom.
HALF_WIDTH = 0.001 * math.tan(0.475 * math.pi)
OFFSETS = {"udp": 0.2, "tcp": 0}
GRID = {"transport": ['"udp"', '"tcp"'], "keyInterval": [25, 50, 100], "installedSas": [5, 15]}


def level(transport="tcp", keyInterval=0, installedSas=0):
    return OFFSETS[transport.strip('"')] + keyInterval / 250 + installedSas / 1000


def scalars(point, repetition):
    return {"decipheredRatio": level(**point) + (0.001 if repetition else -0.001)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("kinds"), GRID, scalars)


@pytest.fixture(scope="module")
def sweep(folder):
    return read_scalars(folder)


@pytest.fixture(scope="module")
def gaps(tmp_path_factory):
    values = {1: 0.5, 2: "nan", 3: None, 4: 0, 5: "inf"}
    return write_sweep(
        tmp_path_factory.mktemp("gaps"),
        {"delay": list(values), "installedSas": [5, 15]},
        lambda point, _: {"decipheredRatio": values[point["delay"]] if point["installedSas"] == 5 else 0.25},
        keep=lambda point, _: list(point.values()) != [3, 5],
    )


def texts(items):
    return [item.get_text() for item in items]


def test_names_on_the_x_axis_give_bars_from_zero_with_intervals(sweep):
    (axes,) = plot(sweep, x="transport", where={"installedSas": 5}).axes
    assert (texts(axes.get_xticklabels()), axes.get_ylim()[0]) == (["udp", "tcp"], 0)
    groups = [each for each in axes.containers if isinstance(each, BarContainer)]
    for bars, interval in zip(groups, GRID["keyInterval"], strict=True):
        means = np.array([level(transport, interval, 5) for transport in OFFSETS])
        assert [bar.get_height() for bar in bars] == pytest.approx(means)
        assert [round(bar.get_center()[0]) for bar in bars] == [0, 1]
        ends = np.array(bars.errorbar[2][0].get_segments())[:, :, 1]
        assert ends == pytest.approx(means[:, None] + [-HALF_WIDTH, HALF_WIDTH])


def test_a_heat_map_colours_all_panels_on_one_scale_and_prints_its_intervals(sweep):
    *panels, bar = plot(sweep, x="keyInterval", y="installedSas").axes
    assert bar.get_ylabel() == "deciphered / sent"
    assert texts(panels[0].get_yticklabels()) == ["5", "15"]
    for axes, transport in zip(panels, OFFSETS, strict=True):
        assert axes.get_title() == f"transport = {transport}"
        means = np.array([[level(transport, i, sas) for i in GRID["keyInterval"]] for sas in (5, 15)])
        assert axes.collections[0].get_array().data == pytest.approx(means)
        assert axes.collections[0].get_clim() == pytest.approx((level("tcp", 25, 5), level("udp", 100, 15)))
        assert {text.get_position()[::-1]: text.get_text() for text in axes.texts} == {
            place: f"{mean:.3f}\n± {HALF_WIDTH:.3f}" for place, mean in np.ndenumerate(means)
        }


def test_a_heat_map_says_when_its_intervals_do_not_fit(tmp_path):
    figure = plot(write_sweep(tmp_path, GRID | {"keyInterval": range(12)}, scalars), kind="heatmap", width=5)
    assert "no room for the intervals" in figure.get_suptitle()
    assert not any(axes.texts for axes in figure.axes)


@pytest.mark.parametrize("kind", ["line", "bar", "heatmap"])
def test_points_without_a_value_are_named_and_differ_from_zero(gaps, kind):
    figure = plot(gaps, kind=kind, x="delay")
    axes = figure.axes[0]
    first = 1 if kind == "line" else 0
    notes = {text.get_text(): round(text.get_position()[0]) - first for text in axes.texts}
    assert notes.items() >= {"NaN": 1, "no runs": 2, "inf": 4}.items()
    assert figure.get_suptitle().endswith("no finite value at 2 of 10 points\nno runs at 1 of 10 points")
    if kind == "heatmap":
        drawn = axes.collections[0].get_array()[0].filled(np.nan)
    elif kind == "bar":
        drawn = [bar.get_height() for bar in axes.patches[:5]]
        assert notes["0"] == 3
    else:
        drawn = axes.containers[0][0].get_ydata()
    assert list(drawn) == pytest.approx([0.5, np.nan, np.nan, 0, np.nan], nan_ok=True)


def test_rows_and_columns_follow_the_chosen_variables(sweep):
    figure = plot(sweep, row="installedSas", col="transport")
    assert len(figure.axes) == 4
    for axes in figure.axes:
        spec = axes.get_subplotspec()
        sas, transport = (5, 15)[spec.rowspan[0]], ("udp", "tcp")[spec.colspan[0]]
        assert axes.get_title() == f"installed SAs = {sas}\ntransport = {transport}"
        means = [level(transport, interval, sas) for interval in GRID["keyInterval"]]
        assert list(axes.containers[0][0].get_ydata()) == pytest.approx(means)


@pytest.mark.parametrize(
    ("options", "inches", "shape"),
    [
        ({"width": "column"}, 3.5, (2, 1)),
        ({"width": "page", "row": "transport", "kind": "bar"}, 7.16, (2, 1)),
        ({"width": "127mm", "kind": "heatmap"}, 5, (1, 2)),
        ({"width": "216.81pt", "col": "transport"}, 3, (1, 2)),
    ],
)
def test_a_figure_has_the_given_width_and_nothing_sticks_out(sweep, options, inches, shape):
    figure = plot(sweep, **options)
    figure.draw_without_rendering()
    assert figure.get_figwidth() == pytest.approx(inches)
    assert figure.axes[0].get_subplotspec().get_geometry()[:2] == shape
    boxes = [part.get_tightbbox() for part in (*figure.axes, *figure.legends, *figure.texts)]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in (box.p0, box.p1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "pie"}, "line, bar, heatmap"),
        ({"kind": "heatmap", "hue": "transport"}, "no series"),
        ({"kind": "line", "y": "transport"}, "only a heat map"),
        ({"kind": "heatmap", "row": "transport", "col": "installedSas"}, "needs two iteration variables"),
        ({"row": "transport", "col": "transport"}, "both row and col"),
        ({"col": "keyInterval", "width": 2}, "3 panels side by side"),
        *(({"width": width}, "cannot have the width") for width in ("wide", 1, 85, -4, math.nan, "3ft")),
    ],
)
def test_a_wrong_layout_is_explained(sweep, options, message):
    with pytest.raises(RekeysimError, match=message):
        plot(sweep, **options)


def test_the_command_takes_the_layout_and_names_its_files_after_it(folder, tmp_path, capsys):
    layout = ["--kind", "heatmap", "--y", "transport", "--row", "installedSas", "--width", "3in"]
    assert main(["plot", str(folder), "-o", str(tmp_path), *layout]) == 0
    png = tmp_path / "Study-decipheredRatio-heatmap-y=transport-row=installedSas.png"
    assert capsys.readouterr().out.splitlines()[0] == str(png)
    assert int.from_bytes(png.read_bytes()[16:20]) == 3 * 300
