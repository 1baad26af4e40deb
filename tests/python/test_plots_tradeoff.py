import math

import numpy as np
import pandas as pd
import pytest

from rekeysim import RekeysimError, plot
from rekeysim._cli import main
from sca_files import write_sweep

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# With runs at m - d and m + d, the half width is d times Student's t for one degree of freedom.
T = math.tan(0.475 * math.pi)
INTERVALS = np.array([25, 50, 100])


def scalars(point, repetition):
    noise = 1.01 if repetition else 0.99
    interval = point["keyInterval"]
    return {
        "goodput": 2e4 * interval * noise,
        "epsilon": 2.0**-interval * noise,
        "resets": 0 if interval == 50 else interval,
        "epsilonCipher": "nan",
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("tradeoff"), {"keyInterval": INTERVALS.tolist()}, scalars)


def test_each_point_stands_at_its_two_means_with_both_intervals_and_its_label(folder):
    (axes,) = plot(folder, "epsilon", against="goodput").axes
    line, _, (across, down) = axes.containers[0]
    goodput, epsilon = 0.02 * INTERVALS, 2.0**-INTERVALS
    ends = np.array([1 - 0.01 * T, 1 + 0.01 * T])
    np.testing.assert_allclose(line.get_xydata(), np.column_stack([goodput, epsilon]))
    np.testing.assert_allclose(np.array(across.get_segments())[:, :, 0], goodput[:, None] * ends)
    np.testing.assert_allclose(np.array(down.get_segments())[:, :, 1], epsilon[:, None] * ends)
    assert [text.get_text() for text in axes.texts] == ["25", "50", "100"]
    assert (axes.get_xlabel(), axes.get_xscale(), axes.get_yscale()) == ("goodput (Mbit/s)", "linear", "log")
    assert 2.0**-120 < axes.get_ylim()[0] < 2.0**-100


@pytest.mark.parametrize(
    ("metric", "log", "scale"),
    [
        ("epsilon", None, "log"),
        ("epsilon", False, "linear"),
        ("goodput", None, "linear"),
        ("goodput", True, "log"),
    ],
)
def test_only_epsilon_is_logarithmic_unless_asked(folder, metric, log, scale):
    assert plot(folder, metric, log=log).axes[0].get_yscale() == scale


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"metric": "resets", "log": True}, "no positive finite value at 1 of 3"),
        ({"metric": "epsilonCipher", "log": True}, "no positive finite value at 3 of 3"),
        ({"metric": "goodput", "against": "epsilonCipher"}, "no finite value at 3 of 3"),
    ],
)
def test_a_point_that_an_axis_cannot_show_is_counted_in_the_title(folder, options, note):
    figure = plot(folder, **options)
    figure.draw_without_rendering()
    assert note in figure.get_suptitle()


@pytest.mark.parametrize("options", [{"against": "goodput"}, {"log": True}])
def test_bars_are_refused(folder, options):
    with pytest.raises(RekeysimError, match="only lines can show"):
        plot(folder, "epsilon", kind="bar", **options)


def test_the_csv_holds_both_metrics(folder, tmp_path):
    assert (
        main(["plot", str(folder), "--metric", "epsilon", "--against", "goodput", "-o", str(tmp_path)]) == 0
    )
    table = pd.read_csv(tmp_path / "Study-epsilon-against=goodput.csv")
    assert table.metric.tolist() == 3 * ["epsilon"] + 3 * ["goodput"]
    np.testing.assert_allclose(table["mean"], [*2.0**-INTERVALS, *2e4 * INTERVALS])
