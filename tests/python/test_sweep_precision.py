"""--precision adds repetitions until each point's interval is narrow enough."""

import math

import numpy as np
import pytest
from scipy import stats

import rekeysim
from rekeysim._sweep.precision import Target, Verdict, half_width, looks
from sweeps import contents, mine, scalars

# The latency is the link's delay, drawn once a run, plus a constant.
LINES = ("**.link.delay = uniform(0ms, ${spread=1, 20, 200}ms)", "**.link.dropProbability = 0")


@pytest.mark.filterwarnings("error")
def test_each_point_stops_at_the_first_size_that_is_enough(tmp_path, capsys):
    out = mine(tmp_path, *LINES, precision="latency=0.0017", max_repeat=80, jobs=2)
    assert "1 of 3 points hit the cap of 80" in (errors := capsys.readouterr().err)
    assert "$spread=200: latency is" in errors
    table = rekeysim.summarize(out, metrics="latency")
    values = rekeysim.read_scalars(out).query("name == 'latency' and spread == 20").sort_values("repetition")
    widths = {n: stats.t.ppf(0.975, n - 1) * stats.sem(values["value"][:n]) for n in (30, 45, 68)}
    enough = next(n for n, width in widths.items() if width <= 0.0017)
    assert enough > 30
    assert table["n"].tolist() == [30, enough, 80]
    assert (table["ci_high"] - table["mean"] <= 0.0017).tolist() == [True, True, False]

    # One job, a lower cap first, and a lost file give the same runs.
    other = mine(
        tmp_path, *LINES, precision="latency=0.0017", max_repeat=35, jobs=1, result_dir=tmp_path / "b"
    )
    (other / "Mine-spread=20-#7.sca").unlink()
    before = contents(other)
    mine(tmp_path, *LINES, precision="latency=0.0017", max_repeat=80, jobs=1, result_dir=other)
    assert scalars(other) == scalars(out)
    assert before.items() < contents(other).items()


def test_a_metric_that_is_always_nan_is_named_and_not_chased(cli, tmp_path):
    options = ("-r0", "--sim-time-limit=1s", "--**.link.dropProbability=1", "--precision", "latency=5%")
    result = cli("run", "rrp", "-c", "Quick", *options)
    assert result.returncode == 0, result.stderr
    assert "latency is NaN or absent in all of 30 runs" in result.stderr
    assert len(contents(tmp_path / "results" / "Quick")) == 30


@pytest.mark.parametrize(
    ("line", "options", "phrase"),
    [
        ("seed-set = ${runnumber}", {}, r"mine.ini:3.*run number"),
        ("seed-1-mt = 7 + ${runnumber}", {}, r"mine.ini:3.*run number"),
        ("seed-set = 7", {}, r"mine.ini:3.*share a seed set"),
        ("", {"precision": "goodput"}, "METRIC=HALF_WIDTH"),
        ("", {"precision": "goodput=0%"}, "positive"),
        ("", {"max_repeat": 10}, "starts with 30"),
        ("", {"precision": (), "max_repeat": 50}, "cap of --precision"),
        ("", {"precision": "goodpt=1%"}, "Did you mean goodput"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused_early(tmp_path, line, options, phrase):
    with pytest.raises(rekeysim.RekeysimError, match=phrase):
        mine(tmp_path, line, **{"precision": "goodput=1%"} | options)
    assert len(contents(tmp_path / "out")) <= 1


def test_nan_counts_for_nothing_and_percent_is_of_the_mean():
    values = [-99.0, -101.0] * 15
    width = stats.t.ppf(0.975, 29) / math.sqrt(29)
    assert Target("x", 1.01 * width / 100, relative=True).judge([*values, math.nan]) is Verdict.MET
    assert Target("x", 0.99 * width / 100, relative=True).judge(values) is Verdict.TOO_WIDE
    assert Target("x", 100, relative=False).judge([*values[1:], math.nan]) is Verdict.TOO_WIDE
    assert Target("x", 100, relative=False).judge([*values, math.inf]) is Verdict.UNDEFINED


def test_the_rule_covers_a_normal_mean_about_95_times_in_100():
    target, covered = Target("x", 1.96 / math.sqrt(50), relative=False), 0
    for values in np.random.default_rng(1).normal(size=(2000, 300)).tolist():
        n = next(n for n in looks(30, 300) if target.judge(values[:n]) is Verdict.MET)
        covered += abs(sum(values[:n]) / n) <= half_width(values[:n])
    assert 0.93 < covered / 2000 < 0.965
