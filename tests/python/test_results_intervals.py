"""Intervals keep to a metric's range, say what was not seen, and warn of skew, in every output."""

import csv
import io
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import rekeysim
from rekeysim._cli import main
from rekeysim._config.ned_syntax import read_ned
from rekeysim._results.intervals import bootstrap_ends, skewness, too_skewed, unseen_ends
from rekeysim._results.kinds import KINDS, declared_kinds
from rekeysim._sources import ned_files
from sca_files import MODULE, write_sweep
from sweeps import contents, mine

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# Student's t for two degrees of freedom is 4.303, so these have a half width of 0.2484.
LOW, HIGH = [0, 0.1, 0.2], [0.8, 0.9, 1]
HALF_WIDTH = 4.3027 * 0.1 / math.sqrt(3)
LEDGER = {
    "packetsSent": 1000,
    "packetsDeciphered": 940,
    "packetsOutOfSync": 0,
    "packetsFailedAuthentication": 0,
    "packetsReplayed": 0,
    "packetsLostOnLink": 50,
    "packetsDroppedInQueue": 7,
    "packetsHeldBack": 0,
    "packetsInFlight": 3,
}


def write(folder, metrics, constants=None, grid=None):
    """`metrics` maps a name to its value in each run."""
    (repeat,) = set(map(len, metrics.values()))

    def scalars(_, repetition):
        return {name: values[repetition] for name, values in metrics.items()} | (constants or {})

    return write_sweep(folder, grid or {}, scalars, repeat=repeat)


def ends(table):
    return table[["ci_low", "ci_high"]].to_numpy()


def printed(capsys, *words):
    assert main(list(map(str, words))) == 0
    return capsys.readouterr()


def whisker_ends(figure, axis=1):
    """Of the first point that has a whisker."""
    bars = figure.axes[0].containers[0].lines[2]
    return next(
        s[:, axis].tolist() for bar in bars for s in bar.get_segments() if len(s) and np.ptp(s[:, axis])
    )


def test_every_shipped_scalar_declares_its_kind():
    types = [ned for file in ned_files() for ned in read_ned(file)]
    declared = [p for ned in types for p in ned.properties if p.name in ("scalar", "metric")]
    assert [p.index for p in declared if p.first("kind") not in KINDS] == []
    assert {(p.index, KINDS[p.first("kind")]) for p in declared} == declared_kinds().items()


def test_our_metrics_keep_to_their_range_and_foreign_ones_are_left_alone(tmp_path):
    metrics = {"outOfSyncRatio": LOW, "decipheredRatio": HIGH, "resets": LOW, "latency": HIGH, "drift": LOW}
    table = rekeysim.summarize(write(tmp_path, metrics | {("Net.app", "pingAnsweredRatio"): LOW}))
    cut_low, cut_high = [0, 0.1 + HALF_WIDTH], [0.9 - HALF_WIDTH, 1]
    whole_low, whole_high = ([mean - HALF_WIDTH, mean + HALF_WIDTH] for mean in (0.1, 0.9))
    expected = [cut_low, cut_high, cut_low, whole_high, whole_low, whole_low]
    assert ends(table) == pytest.approx(np.array(expected), abs=1e-5)


def test_another_models_scalar_of_our_name_has_no_range(tmp_path):
    for path in write(tmp_path, {"outOfSyncRatio": LOW, "resets": [0] * 3}).iterdir():
        foreign = path.read_text().replace("rekeysim.simulations.", "")
        path.write_text(foreign.partition(f"scalar {MODULE} resultFormat")[0] + "\n")
    assert rekeysim.summarize(tmp_path)["ci_low"].tolist() == pytest.approx([0.1 - HALF_WIDTH, 0], abs=1e-5)


def test_ratios_that_the_user_made_percentages_are_not_cut_at_one(tmp_path):
    scalars = rekeysim.read_scalars(write(tmp_path, {"decipheredRatio": HIGH}))
    scalars["value"] *= 100
    assert rekeysim.summarize(scalars)["ci_high"][0] == pytest.approx(90 + 100 * HALF_WIDTH, abs=1e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(derandomize=True, deadline=None, database=None, max_examples=15)
@given(st.lists(st.sampled_from([0, 1]) | st.floats(0, 1), min_size=2, max_size=12))
def test_any_interval_of_a_ratio_lies_in_its_range_around_the_mean(tmp_path_factory, values):
    scalars = rekeysim.read_scalars(write(tmp_path_factory.mktemp("ratio"), {"outOfSyncRatio": values}))
    for interval in ("t", "bootstrap"):
        (row,) = rekeysim.summarize(scalars, interval=interval).itertuples()
        assert 0 <= row.ci_low <= row.mean <= row.ci_high <= 1


def test_a_cut_interval_shows_its_ends_in_every_output(tmp_path, capsys):
    write(tmp_path, {"decipheredRatio": HIGH, "outOfSyncRatio": LOW}, grid={"v": [1, 2], "w": [1]})
    assert "0.90 (0.65 to 1)  0.10 (0 to 0.35)" in printed(capsys, "summary", tmp_path).out
    assert "$0.90$ & ~($0.65$ to $1$)" in printed(capsys, "summary", tmp_path, "--latex").out
    assert "0.10 (0 to 0.35)" in rekeysim.report(tmp_path).read_text()
    cut = pytest.approx([0.9 - HALF_WIDTH, 1], abs=1e-5)
    assert whisker_ends(rekeysim.plot(tmp_path)) == cut
    assert whisker_ends(rekeysim.plot(tmp_path, kind="bar")) == cut
    assert whisker_ends(rekeysim.plot(tmp_path, "outOfSyncRatio", against="decipheredRatio"), axis=0) == cut
    assert rekeysim.plot(tmp_path, x="v", y="w").axes[0].texts[0].get_text() == "0.90\n(0.65 to 1)"


@pytest.mark.parametrize(
    ("name", "value", "counts", "words"),
    [
        ("outOfSyncRatio", 0, LEDGER, "None in 2,820 packets"),
        ("outOfSyncRatio", 0, {}, "None in 3 runs"),
        ("rekeyingLossRatio", 0, LEDGER | {"packetsSent": 2000}, "None in 5,820 packets"),
        ("packetsHeldBack", 0, LEDGER, "None in 3,000 packets"),
        ("resets", 0, LEDGER, "None in 3 runs"),
        ("decipheredRatio", 1, {"packetsSent": 10}, "All of 30 packets"),
        ("decipheredRatio", 0.997, LEDGER | {"packetsDeciphered": 997}, "0.997 (None lost in 2,991 packets)"),
        ("decipheredRatio", 0, {"packetsSent": 0, "packetsTooBig": 100}, "None in 300 packets"),
        ("pingAnsweredRatio", 1, {"pingsSent": 5}, "All of 15 pings"),
        ("recovered", 1, {}, "All of 3 runs"),
    ],
)
def test_an_event_that_no_run_had_is_said_in_words(tmp_path, capsys, name, value, counts, words):
    write(tmp_path, {name: [value] * 3}, counts)
    command = ["summary", tmp_path, "--metric", name]
    assert printed(capsys, *command).out.endswith(f"3  {words}\n")
    in_latex = r"3 & \multicolumn{2}{c}{" + words.replace(",", r"\,") + "}"
    assert in_latex in printed(capsys, *command, "--latex").out
    out, err = printed(capsys, *command, "--csv")
    (row,) = csv.DictReader(io.StringIO(out))
    assert float(row["ci_low"]) <= float(row["mean"]) == value <= float(row["ci_high"])
    assert float(row["ci_low"]) < float(row["ci_high"])
    assert f"{name}: {words}" in err
    with pytest.warns(UserWarning, match=re.escape(words)):
        assert in_latex in rekeysim.to_latex(rekeysim.summarize(tmp_path, metrics=name))
    assert words in rekeysim.report(tmp_path).read_text()


@pytest.mark.parametrize("dropped", ["packetsTooBig", "packetsNotForwarded"])
def test_what_ip_dropped_is_not_called_none_lost(tmp_path, capsys, dropped):
    counts = {"packetsSent": 50, "packetsDeciphered": 50, "packetsInFlight": 0, dropped: 50}
    write(tmp_path, {"decipheredRatio": [0.5] * 3}, counts)
    assert printed(capsys, "summary", tmp_path, "--metric", "decipheredRatio").out.endswith("3  0.5 ± 0\n")


@pytest.mark.parametrize(("name", "value"), [("keyChanges", 600), ("epsilon", 1), ("decipheredRatio", 0.94)])
def test_a_constant_keeps_its_zero_width(tmp_path, name, value):
    assert ends(rekeysim.summarize(write(tmp_path, {name: [value] * 3}, LEDGER), metrics=name)).tolist() == [
        [value, value]
    ]


@pytest.mark.parametrize("n", [2, 30, 1000])
def test_the_bound_counts_runs_and_not_packets(n):
    exact = stats.binomtest(0, n).proportion_ci().high
    assert unseen_ends(0, n, KINDS["share"]) == pytest.approx((0, exact))
    assert unseen_ends(1, n, KINDS["share"]) == pytest.approx((1 - exact, 1))
    assert unseen_ends(0, n, KINDS["total"]) == (0, math.inf)


@pytest.fixture(scope="module")
def partly_seen(tmp_path_factory):
    def scalars(point, repetition):
        arrived = {"packetsDeciphered": 100 * point["v"]}
        return LEDGER | arrived | {"outOfSyncRatio": HIGH[repetition] if point["v"] == 1 else 0}

    return write_sweep(tmp_path_factory.mktemp("partly"), {"v": [1, 2, 3], "w": [1]}, scalars, repeat=3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_selected_rows_keep_their_own_words(partly_seen):
    table = rekeysim.summarize(partly_seen, metrics="outOfSyncRatio")
    last = table[table["v"] == 3].reset_index(drop=True)
    assert "None in 900 packets" in rekeysim.to_latex(last)
    assert "$0.00$ & ~($0$ to $0.71$)" in rekeysim.to_latex(last.drop(columns="v"))


@pytest.mark.parametrize("layout", [{"kind": "bar"}, {"y": "w"}, {"log": True}, {}])
def test_figures_mark_what_was_not_seen(partly_seen, layout):
    figure = rekeysim.plot(partly_seen, "outOfSyncRatio", x="v", **layout)
    assert ": None in 600 packets or more" in figure.get_suptitle().replace("\n", " ")
    axes = figure.axes[0]
    if layout:
        assert [text.get_text() for text in axes.texts].count("None") == 2
    else:
        assert [line.get_xdata().tolist() for line in axes.lines if line.get_gid() == "unseen"] == [[2, 3]]


def test_precision_is_not_reached_by_seeing_nothing(tmp_path, capsys):
    lines = [
        '**.controlTransport = "udp"',
        "**.link.dropProbability = 0",
        "**.installedSas = 8",
        "**.keyInterval = 200ms",
    ]
    out = mine(tmp_path, *lines, precision="outOfSyncRatio=0.5", max_repeat=45)
    assert len(contents(out)) == 45
    assert re.search(r"hit the cap.*\n.*outOfSyncRatio: None in [\d,]+ packets", capsys.readouterr().err)
    with pytest.warns(UserWarning, match="None in"):
        (row,) = rekeysim.summarize(out, metrics="outOfSyncRatio").itertuples()
    assert row.ci_low < 3e-7 < row.ci_high


def test_skewness_is_scipys_at_any_scale():
    values = np.random.default_rng(0).exponential(size=(5, 30))
    assert skewness(values * 1e-150) == pytest.approx(stats.skew(values, axis=1))


@pytest.mark.parametrize("n", [3, 5, 10, 30, 100])
def test_normal_runs_are_seldom_called_skewed(n):
    assert too_skewed(np.random.default_rng(n).normal(size=(5000, n))).mean() < 0.015


def test_skew_gives_one_warning_for_all_metrics_and_points(tmp_path, capsys):
    one_stall = [9] + [1] * 29
    write(tmp_path, {"goodput": one_stall, "x": one_stall, "even": range(30)}, grid={"v": [1, 2]})
    assert printed(capsys, "summary", tmp_path, "--metric", "all").err == (
        "warning: too skewed to trust the interval at 2 of 2 points, such as v=1: goodput; x. "
        "Add runs, or use --interval bootstrap\n"
    )
    assert printed(capsys, "report", tmp_path).err.count("too skewed") == 1
    assert printed(capsys, "summary", tmp_path, "--metric", "even").err == ""


def test_the_default_table_has_the_scalars_of_both_releases(tmp_path, capsys):
    old = ["decipheredRatio", "outOfSyncRatio", "goodput", "dataBitsPerKeyBit"]
    new = ["rekeyingLossRatio", "dataPerKeyMax", "latencyMedian", "latencyP99"]
    write(tmp_path, dict.fromkeys(["resets", *new, *old], HIGH), grid={"v": [1, 2]})
    _, *blocks = printed(capsys, "summary", tmp_path).out.split("\n\n")
    assert [re.findall(r"\b[a-z]\w{5,}", block) for block in blocks] == [old, new]
    assert re.findall(r"\{c\}\{(\w+)\}", printed(capsys, "summary", tmp_path, "--latex").out) == old


def test_the_bootstrap_agrees_with_student_on_normal_runs():
    values = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    assert bootstrap_ends(values) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval(), rel=0.08
    )


def test_the_bootstrap_covers_a_skewed_mean_more_often():
    samples = np.random.default_rng(1).lognormal(sigma=1.5, size=(200, 15))
    truth = math.exp(1.5**2 / 2)
    low, high = stats.ttest_1samp(samples, 0, axis=1).confidence_interval()
    by_bootstrap = sum(first <= truth <= last for first, last in map(bootstrap_ends, samples))
    assert by_bootstrap > ((low <= truth) & (truth <= high)).sum() + 10


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_output_takes_the_interval_and_names_it(tmp_path, capsys):
    values = np.random.default_rng(2).lognormal(size=12)
    write(tmp_path, {"goodput": values + 10}, grid={"v": [1, 2]})
    expected = pytest.approx(bootstrap_ends(values[::-1] + 10))
    assert ends(rekeysim.summarize(tmp_path))[0] != expected
    assert ends(rekeysim.summarize(tmp_path, interval="bootstrap"))[0] == expected
    figure = rekeysim.plot(tmp_path, "goodput", interval="bootstrap")
    assert whisker_ends(figure) == expected
    assert "bootstrap" in figure.get_suptitle()
    option = [tmp_path, "--interval", "bootstrap"]
    for form in ([], ["--latex"]):
        assert "(bootstrap-t)" in printed(capsys, "summary", *option, *form).out
    printed(capsys, "report", *option)
    assert "(bootstrap-t)" in (tmp_path / "report.html").read_text()
    printed(capsys, "plot", *option)
    with (tmp_path / "Study-goodput-bootstrap.csv").open() as file:
        assert [float(end) for end in list(csv.reader(file))[1][-2:]] == expected


def test_too_few_runs_to_resample_keep_students_interval(tmp_path):
    with pytest.warns(UserWarning, match="smaller samples have Student's t"):
        table = rekeysim.summarize(write(tmp_path, {"x": LOW}), interval="bootstrap")
    assert table["ci_high"][0] == pytest.approx(0.1 + HALF_WIDTH, abs=1e-5)
    with pytest.raises(rekeysim.RekeysimError, match="Choose from: t, bootstrap"):
        rekeysim.summarize(tmp_path, interval="bca")
