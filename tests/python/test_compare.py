"""`rekeysim compare`. SciPy's t tests are the judge of the effects and intervals."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rekeysim
from rekeysim._cli import main
from rekeysim._compare.verdict import Runs, judge
from sca_files import write_run


def write(folder, metrics, point=None, first_seed=0, **options):
    """`metrics` maps a name to its value in each run."""
    for index, values in enumerate(zip(*metrics.values(), strict=True)):
        scalars = dict(zip(metrics, values, strict=True))
        write_run(folder, scalars, point, repetition=index, seed=first_seed + index, **options)
    return folder


def compare(folder, old, new, first_seed=0):
    return rekeysim.compare(write(folder / "old", old), write(folder / "new", new, first_seed=first_seed))


def runs(values, first_seed=0, digest=""):
    seeds = [str(first_seed + index) for index in range(len(values))]
    return Runs(seeds, [digest] * len(values), np.array(values, dtype=float).reshape(len(values), -1))


def noise(seed, n=12):
    return np.random.default_rng(seed).normal(size=n)


@pytest.mark.parametrize("paired", [True, False])
def test_one_test_gives_the_interval_of_scipy_or_a_slightly_wider_one(tmp_path, paired):
    old, new = noise(1, 30), 2 + 2 * noise(2, 30)
    result = compare(tmp_path, {"x": old}, {"x": new}, first_seed=0 if paired else 100)
    test = stats.ttest_rel(new, old) if paired else stats.ttest_ind(new, old, equal_var=False)
    low, high = test.confidence_interval(0.95)
    [row] = result.changes.to_dict("records")
    assert (result.verdict, row["paired"], row["n_old"], row["n_new"]) == ("changed", paired, 30, 30)
    assert row["effect"] == pytest.approx((low + high) / 2)
    assert high <= row["ci_high"] < test.confidence_interval(0.99).high


def test_many_tests_widen_the_interval_as_bonferroni_says(tmp_path):
    # Copies of one metric leave the shuffles no stricter than one test, so Bonferroni's level decides.
    old, new = noise(1), noise(2)
    result = compare(tmp_path, {f"x{i}": old for i in range(20)}, {f"x{i}": new for i in range(20)})
    expected = stats.ttest_rel(new, old).confidence_interval(1 - 0.05 / 20)
    assert result.verdict == "same statistics"
    assert result.table.loc[0, ["ci_low", "ci_high"]].tolist() == pytest.approx(list(expected))


def test_pairing_finds_a_shift_that_the_spread_of_the_seeds_hides(tmp_path):
    old, new = {"x": 10 * noise(1, 30)}, {"x": 10 * noise(1, 30) + 1 + 0.1 * noise(2, 30)}
    assert compare(tmp_path / "paired", old, new).verdict == "changed"
    assert compare(tmp_path / "unpaired", old, new, first_seed=100).verdict == "same statistics"


def test_a_change_of_the_detectable_size_is_found_four_times_in_five():
    def row(seed, shift):
        return judge({"p": (runs(noise(seed, 20)), runs(noise(seed + 500, 20) + shift))}, ["x"]).table.iloc[0]

    size = np.mean([row(seed, 0)["detectable"] for seed in range(40)])
    assert 0.68 < np.mean([row(seed, size)["changed"] for seed in range(150)]) < 0.9


@pytest.mark.parametrize(("n_old", "n_new", "first_seed"), [(5, 5, 0), (10, 10, 0), (5, 5, 50), (5, 30, 50)])
def test_skewed_and_discrete_metrics_raise_few_false_alarms(n_old, n_new, first_seed):
    random = np.random.default_rng(n_old + n_new + first_seed)

    def draw(n):
        coins = random.integers(2, size=(n, 8))
        two_clusters = random.integers(2, size=(n, 8)) + random.normal(0, 0.01, (n, 8))
        return np.hstack([random.poisson(0.2, (n, 8)), random.lognormal(0, 2, (n, 8)), coins, two_clusters])

    names = list(map(str, range(32)))
    verdicts = [judge({"p": (runs(draw(n_old)), runs(draw(n_new), first_seed))}, names) for _ in range(100)]
    assert sum(each.verdict == "changed" for each in verdicts) <= stats.binom.ppf(0.99, 100, 0.05)


@pytest.mark.parametrize("seed", range(6))
def test_swapping_paired_sides_mirrors_the_table_and_a_change_excludes_zero(seed):
    random = np.random.default_rng(seed)
    old = runs(random.poisson(3, (4 + 2 * seed, 6)))
    new = runs(old.values + random.poisson([0, 0.1, 1, 3, 10, 100], old.values.shape))
    there, back = (judge({"p": sides}, list("abcdef")).table for sides in ((old, new), (new, old)))
    assert there["ci_low"].tolist() == pytest.approx((-back["ci_high"]).tolist())
    assert there["changed"].tolist() == (there["ci_low"] > 0).tolist() == back["changed"].tolist()
    assert there["changed"].iloc[-1]


def test_last_digits_are_no_change_with_or_without_pairs(tmp_path):
    old = {"constant": [0.1] * 8, "x": noise(1, 8)}
    new = {name: np.multiply(values, 1 + 1e-13) for name, values in old.items()}
    assert compare(tmp_path / "paired", old, new).verdict == "identical"
    assert compare(tmp_path / "unpaired", old, new, first_seed=100).verdict == "same statistics"


def test_other_digests_with_the_same_metrics_are_other_trajectories():
    def verdict(one, other):
        return judge({"p": (runs([1, 2, 3], digest=one), runs([1, 2, 3], digest=other))}, ["x"]).verdict

    assert [verdict("a", "a"), verdict("a", "b"), verdict("a", "")] == [
        "identical",
        "same statistics",
        "identical",
    ]


@pytest.mark.parametrize("first_seed", [0, 100])
def test_a_constant_that_moves_is_a_change(tmp_path, first_seed):
    result = compare(tmp_path, {"x": [100] * 3}, {"x": [101] * 3}, first_seed)
    assert result.changes["effect"].tolist() == [1]


def test_a_count_that_varies_elsewhere_needs_more_than_three_runs_to_move_by_one():
    def verdict(n):
        elsewhere = runs([0] * (n - 1) + [1])
        return judge({"p": (runs([0] * n), runs([1] * n)), "q": (elsewhere, elsewhere)}, ["resets"]).verdict

    assert [verdict(3), verdict(20)] == ["same statistics", "changed"]


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, "inf")])
def test_a_metric_that_loses_its_value_is_a_change(tmp_path, value, name):
    result = compare(tmp_path, {"x": noise(1)}, {"x": [value] * 12})
    assert result.changes[["metric", "old", "new"]].to_numpy().tolist() == [[f"x is {name}", 0, 1]]
    assert "too few finite values at some points to test the mean of x" in result.notes


def test_nan_in_the_same_runs_is_identical_and_hides_no_change(tmp_path):
    old = np.array([np.nan, *noise(1)])
    assert compare(tmp_path / "same", {"x": old}, {"x": old}).verdict == "identical"
    moved = compare(tmp_path / "moved", {"x": old}, {"x": old + 5}).changes
    assert moved[["metric", "n_old", "effect"]].to_numpy().tolist() == [["x", 12, pytest.approx(5)]]


@pytest.mark.parametrize("first_seed", [0, 100])
def test_a_change_in_a_metric_that_is_mostly_nan_hides_no_other(tmp_path, first_seed):
    old = {"rare": [0.1] * 3 + [np.nan] * 9, "x": noise(1)}
    new = {"rare": [0.7] * 3 + [np.nan] * 9, "x": noise(2) + 4}
    assert compare(tmp_path, old, new, first_seed).changes["metric"].tolist() == ["rare", "x"]


def test_more_repetitions_are_identical_and_a_few_shared_seeds_are_used_once(tmp_path):
    more = compare(tmp_path / "more", {"x": noise(1)[:5]}, {"x": noise(1)})
    assert more.verdict == "identical"
    assert "7 of 17 runs were left out" in str(more)
    table = compare(tmp_path / "overlap", {"x": noise(1)}, {"x": noise(2)}, first_seed=10).table
    assert table[["paired", "n_old", "n_new"]].to_numpy().tolist() == [[False, 12, 10]]


def test_what_sets_the_sides_apart_is_named(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for wait in ("1s", "2s"):
        write(old, {"x": [1, 2, 3], "gone": [0] * 3}, {"wait": wait}, settings={"**.mss": "536"})
    for wait in ("500ms", "1000ms"):
        settings = {"**.mss": "80", "result-dir": "elsewhere"}
        write(new, {"x": [1, 2, 3]}, {"wait": wait}, settings=settings, engine="inet", version="0.2.0")
    result = rekeysim.compare(old, new)
    assert result.table[["wait", "metric"]].to_numpy().tolist() == [[1, "x"]]
    assert set(result.notes) >= {
        "engine differs: embedded -> inet",
        "rekeysim version differs: 0.1.0 -> 0.2.0",
        "**.mss differs: 536 -> 80",
        "points that only the old results have: wait=2",
        "points that only the new results have: wait=500",
        "metrics that only the old results have: gone",
    }
    assert "result-dir" not in str(result)
    assert rekeysim.compare(old, new, metrics=["x", "gone"]).verdict == "identical"


@pytest.mark.parametrize(
    ("metrics", "point", "message"),
    [
        ({"x": [5, 6]}, {"a": 1}, "too few to test"),
        ({"x": [1, 2, 3]}, {"a": 2}, "no point in common"),
        ({"y": [1, 2, 3]}, {"a": 1}, "no metric in common"),
        ({}, {}, "no such file"),
    ],
)
def test_status_2_says_why_there_is_no_comparison(tmp_path, capsys, metrics, point, message):
    old, new = write(tmp_path / "old", {"x": [1, 2, 3]}, {"a": 1}), write(tmp_path / "new", metrics, point)
    assert main(["compare", str(old), str(new)]) == 2
    assert message in capsys.readouterr().err


def test_a_truncated_file_and_an_unknown_metric_give_status_2(tmp_path, capsys):
    old = write(tmp_path, {"goodput": [1, 2, 3]})
    assert main(["compare", str(old), str(old), "--metric", "godput"]) == 2
    assert "Did you mean goodput?" in capsys.readouterr().err
    file = next(old.glob("*.sca"))
    file.write_bytes(file.read_bytes()[:-20])
    assert main(["compare", str(old), str(old)]) == 2
    assert file.name in capsys.readouterr().err


def test_the_three_cases_on_real_runs(tmp_path, capsys):
    def sweep(name, *overrides):
        options = ["--repeat=10", "--sim-time-limit=10s", *overrides]
        where = "$installedSas == 5 && $keyInterval == 50"
        folder = tmp_path / name
        return str(
            rekeysim.run("rrp", "Quick", filter=where, overrides=options, result_dir=folder, progress=False)
        )

    def outcome(new, *options):
        capsys.readouterr()
        return main(["compare", old, new, *options]), capsys.readouterr().out

    old, longer = sweep("old"), sweep("longer", "--**.app[0].messageLength=700B")
    status, output = outcome(sweep("again"))
    assert (status, output.split(":")[0]) == (0, "Identical")
    status, output = outcome(sweep("seeds", "--seed-set=1${repetition}"))
    assert (status, output.split(":")[0]) == (0, "Different trajectories, same statistics")
    assert "could have been missed" in output
    status, output = outcome(longer)
    assert status == 1
    assert "installedSas=5, keyInterval=50\n" in output
    assert "messageLength" in output
    table = pd.read_csv(io.StringIO(outcome(longer, "--csv")[1])).set_index("metric")
    # 10 s at 1.5 Mbit/s, in packets of 700 B in place of 1400 B.
    assert table.loc["packetsSent", "effect"] == pytest.approx(15e6 / 8 * (1 / 700 - 1 / 1400), abs=1)


NEW_IN_0_2 = dict.fromkeys(("rekeyingLossRatio", "dataPerKeyMax", "latencyMedian", "latencyP99"), [0.5] * 6)


def across_releases(folder, old="0.1.0", new="0.2.0"):
    before = {"goodput": noise(1, 6), "epsilon": [8e-29] * 6, "epsilonCipher": [8e-29] * 6}
    after = before | {"epsilon": [1e-10] * 6, "epsilonCipher": [9e-29] * 6} | NEW_IN_0_2
    return write(folder / "old", before, version=old), write(folder / "new", after, version=new)


@pytest.mark.parametrize("metrics", [None, "all"])
@pytest.mark.parametrize("new", ["0.2.0", "0.10.1"])
def test_new_and_redefined_scalars_are_notes_and_no_change(tmp_path, metrics, new):
    folders = across_releases(tmp_path, new=new)
    for sides, side in ((folders, "new"), (folders[::-1], "old")):
        result = rekeysim.compare(*sides, metrics=metrics)
        assert (result.verdict, result.table["metric"].tolist()) == ("identical", ["goodput"])
        assert f"metrics that only the {side} results have: {'; '.join(NEW_IN_0_2)}" in result.notes
        assert "epsilon and epsilonCipher, whose definition release 0.2.0 corrected" in str(result)


def test_a_redefined_scalar_is_compared_if_it_is_named(tmp_path):
    result = rekeysim.compare(*across_releases(tmp_path), metrics=["goodput", "epsilon"])
    assert result.changes["metric"].tolist() == ["epsilon"]
    assert "release 0.2.0 corrected the definition of epsilon" in str(result)


@pytest.mark.parametrize(("old", "new"), [("0.1.0", "0.1.0"), ("0.2.0", "0.3.0")])
def test_on_one_side_of_the_correction_epsilon_counts(tmp_path, old, new):
    result = rekeysim.compare(*across_releases(tmp_path, old, new))
    assert result.changes["metric"].tolist() == ["epsilon", "epsilonCipher"]


def test_the_effect_on_a_ratio_stays_within_one(tmp_path):
    old, new = [0.1, 0.9, 0.5], [0.9, 0.1, 0.6]
    table = compare(tmp_path, {"decipheredRatio": old, "x": old}, {"decipheredRatio": new, "x": new}).table
    assert table.loc[0, ["ci_low", "ci_high"]].tolist() == [-1, 1]
    assert table.loc[1, "ci_high"] > 1
