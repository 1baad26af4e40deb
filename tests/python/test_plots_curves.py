"""CDFs, and vectors against time."""

import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import rekeysim
from rekeysim import RekeysimError, plot
from rekeysim._cli import main
from rekeysim._paths import studies_dir
from rekeysim._plots.look import USUAL
from rekeysim._plots.request import requested_charts
from rekeysim._plots.sets import default_charts
from rekeysim._results import vec
from rekeysim._results.study import load_study
from sca_files import write_run

NAN = math.nan


def write(folder, runs, mode="none", warmup=0):
    """Runs of 10 s. Each has the (time, value) pairs of the vector `v`, by module if there are several."""
    for repetition, run in enumerate(runs):
        limits = {"sim-time-limit": "10s", "warmup-period": f"{warmup}s"}
        path = write_run(folder, {"goodput": 1}, repetition=repetition, settings=limits)
        if run is not None:
            modules = run if isinstance(run, dict) else {"a": run}
            lines = [*path.read_text().splitlines()[:2], ""]
            for number, module in enumerate(modules):
                lines += [f"vector {number} Net.{module} v:vector TV", f"attr interpolationmode {mode}"]
            for number, samples in enumerate(modules.values()):
                lines += [f"{number}\t{time}\t{value}" for time, value in samples]
            path.with_suffix(".vec").write_text("\n".join(lines) + "\n\n")
    return folder


def numbers(folder, where=None, interval="t", **options):
    charts = requested_charts(load_study(folder, interval=interval), [], ["v"], where or {}, USUAL, options)
    return next(iter(charts.by_name.values())).numbers


def close(expected):
    return pytest.approx(expected, nan_ok=True, abs=1e-9)


def test_a_band_is_students_interval_over_the_runs_however_many_samples_each_has(tmp_path):
    write(tmp_path, [[(1, 99), (2, 101)] * 50, [(3, 102)], [(4, 107)]])
    (row,) = numbers(tmp_path, bin=10).to_dict("records")
    expected = stats.ttest_1samp([100, 102, 107], 0).confidence_interval()
    assert [row[key] for key in ("n", "mean", "ci_low", "ci_high")] == close([3, 103, *expected])


def test_the_bootstrap_is_that_of_a_summary(tmp_path):
    values = np.random.default_rng(1).lognormal(size=12) + 5
    write(tmp_path / "vectors", [[(1, value)] for value in values])
    for repetition, value in enumerate(values):
        write_run(tmp_path / "scalars", {"x": value}, repetition=repetition)
    expected = rekeysim.summarize(tmp_path / "scalars", interval="bootstrap")["ci_high"]
    assert list(numbers(tmp_path / "vectors", interval="bootstrap", bin=10)["ci_high"]) == close(
        list(expected)
    )


def test_a_run_without_a_sample_in_a_bin_has_no_mean_there_but_a_rate_of_zero(tmp_path):
    write(tmp_path, [[(1, 2), (4, 6), (5, 8)], [(1, 4)]])
    table = numbers(tmp_path, bin=4)
    assert (list(table["n"]), list(table["mean"])) == ([2, 1, 0], close([3, 7, NAN]))
    table = numbers(tmp_path, bin=4, rate=True)
    assert (list(table["n"]), list(table["mean"])) == ([2, 2, 2], close([0.25, 0.25, 0]))
    assert table["ci_high"][2] == math.inf
    figure = plot(tmp_path, vector="v", bin=4)
    assert all(each in figure.get_suptitle() for each in ("bins of 4 s", "n = 1 to 2", "pale line", "gap"))
    pale, solid = figure.axes[0].lines
    assert (list(pale.get_ydata()[::2]), list(solid.get_ydata()[::2])) == (
        close([3, 7, NAN]),
        close([3, NAN, NAN]),
    )


def test_a_short_last_bin_has_its_own_length_and_a_sample_on_an_edge_its_later_bin(tmp_path):
    write(tmp_path, [[(0.3, 1), (9, 1), (10, 1)]])
    assert list(numbers(tmp_path, bin=4, rate=True)["mean"]) == close([0.25, 0, 1])
    assert list(numbers(tmp_path, bin=0.1, end=0.4)["n"]) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("mode", "means"),
    [
        ("sample-hold", [NAN, 10, 20, 40]),
        ("linear", [NAN, 5, 22.5, 40]),
        ("backward-sample-hold", [NAN, 0, 10, NAN]),
    ],
)
def test_a_level_is_held_and_is_unknown_from_the_warm_up_to_its_first_sample(tmp_path, mode, means):
    table = numbers(write(tmp_path, [[(5, 10), (6, 0), (7, 10), (7, 40)]], mode, warmup=2), bin=2)
    means[2] = 10 if mode.startswith("backward") else means[2]
    assert (list(table["bin_start"]), list(table["mean"])) == ([2, 4, 6, 8], close(means))


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.integers(1, 99), st.integers(-9, 9), max_size=40), st.integers(0, 5))
def test_a_level_agrees_with_reading_it_every_tenth_of_a_second(tmp_path_factory, changes, start):
    changes = dict(sorted({0: 1, **changes}.items()))
    folder = write(
        tmp_path_factory.mktemp("level"), [[(t / 10, x) for t, x in changes.items()]], "sample-hold"
    )
    ticks = pd.Series(changes).reindex(range(100)).ffill().to_numpy()[10 * start :]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vec, "BLOCK_BYTES", 40)
        course, cdf = numbers(folder, bin=1, start=start), numbers(folder, kind="cdf", start=start)
    assert list(course["mean"]) == close(list(ticks.reshape(-1, 10).mean(axis=1)))
    assert list(cdf["mean"]) == close([(ticks <= value).mean() for value in cdf["value"]])


def test_the_cdf_of_a_vector_is_the_mean_of_the_runs_own(tmp_path):
    rng = np.random.default_rng(0)
    runs = [rng.lognormal(mean, size=size) for mean, size in ((0, 20_000), (1, 300), (0.5, 2000))]
    table = numbers(write(tmp_path, [*([(1, x) for x in run] for run in runs), []]), kind="cdf")
    own = np.array([stats.ecdf(run).cdf.evaluate(table["value"]) for run in runs])
    assert list(table["mean"]) == close(list(own.mean(axis=0)))
    reach = stats.t.ppf(0.975, 2) * stats.sem(own)
    assert list(table["ci_low"]) == close(list(np.maximum(own.mean(axis=0) - reach, 0)))
    assert set(table["n"]) == {3} and table["mean"].diff().max() < 0.03
    with pytest.warns(UserWarning, match="1 of 4 runs have no value"):
        plot(tmp_path, vector="v", kind="cdf")


def test_the_cdf_of_a_metric_has_clopper_and_pearsons_band(tmp_path, capsys):
    for repetition, value in enumerate([3, 1, 3, "nan", 8, "inf"]):
        write_run(tmp_path, {"x": value}, repetition=repetition)
    assert main(["plot", str(tmp_path), "--kind", "cdf"]) == 0
    table = pd.read_csv(tmp_path / "Study-x-cdf.csv")
    assert (list(table["value"]), list(table["mean"])) == ([-math.inf, 1, 3, 8], [0, 0.2, 0.6, 0.8])
    ends = [stats.binomtest(count, 5).proportion_ci() for count in (0, 1, 3, 4)]
    assert table[["ci_low", "ci_high"]].to_numpy() == pytest.approx(np.array(ends))
    err = capsys.readouterr().err
    assert "1 of 6 runs have no value" in err and "infinite" in err


def test_the_samples_of_modules_are_taken_together_and_their_levels_are_not(tmp_path):
    run = {"h[0]": [(0, 1), (1, 1), (2, 1)], "h[1]": [(0, 5)], "idle": []}
    events, levels = write(tmp_path / "a", [run]), write(tmp_path / "b", [run], "sample-hold")
    assert list(numbers(events, bin=10)["mean"]) == [2]
    assert "2 modules together" in plot(events, vector="v").get_suptitle()
    for table in (numbers(events, bin=10, hue="module"), numbers(levels, bin=10)):
        assert dict(zip(table["module"], table["mean"], strict=True)) == {"h[0]": 1, "h[1]": 5}
    assert list(numbers(events, {"module": "*[1]"}, bin=10)["mean"]) == [5]


def test_folders_keep_their_own_curves(tmp_path):
    folders = {name: write(tmp_path / name, [[(1, x)], [(1, x)]]) for name, x in (("old", 1), ("new", 3))}
    lines = plot(folders, vector="v", bin=10).axes[0].lines
    assert [(line.get_label(), line.get_ydata()[0]) for line in lines] == [("old", 1), ("new", 3)]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(vec, "BLOCK_BYTES", 1 << 16)
    peaks = []
    for count in (15_000, 45_000):
        folder = write(tmp_path / str(count), [[(n * 10 / count, n**0.5) for n in range(count)]])
        tracemalloc.start()
        numbers(folder), numbers(folder, kind="cdf")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vector": "vv"}, "no vector 'vv'"),
        ({"vector": "v", "where": {"module": "b"}}, "no module b records v. These do: a"),
        ({"vector": "v", "rate": True}, "is a level"),
        ({"vector": "v", "start": 12}, "within the 0 to 10 s"),
        ({"vector": "v", "end": 1}, "no sample from 0 s to 1 s"),
        ({"vector": "v", "bin": 0}, "a bin cannot be"),
        ({"vector": "v", "bin": "1s"}, "a bin cannot be"),
        ({"vector": "v", "kind": "cdf", "bin": 1}, "bin applies only"),
        ({"vector": "v", "x": "delay"}, "takes no x"),
        ({"vector": "v", "kind": "bar"}, "Choose time or cdf"),
        ({"vector": "v", "metric": "goodput"}, "a metric or a vector"),
        ({"metric": "goodput", "kind": "time"}, "needs a vector"),
        ({"metric": "goodput", "start": 1}, "start applies only with --vector"),
    ],
)
def test_a_wrong_choice_is_explained(tmp_path, options, message):
    with pytest.raises(RekeysimError, match=message):
        plot(write(tmp_path, [[(2, 1)]], "sample-hold"), **options)


def test_runs_without_vectors_are_counted(tmp_path):
    with pytest.warns(UserWarning, match="1 of 3 runs did not record v. To record"):
        assert "n = 2" in plot(write(tmp_path, [[(1, 1)], None, [(1, 2)]]), vector="v").get_suptitle()


def test_the_advice_records_a_store_and_a_declared_figure_then_draws_it(tmp_path):
    ini = tmp_path / "mine.ini"
    ini.write_text(f"include {studies_dir() / 'keys.ini'}\n[Config Mine]\nextends = Outage\n")
    figures = '[[figures.Mine]]\nname = "store"\nvector = "storeLevel"\nbin = 1\nwhere = { module = "qkd" }\n'
    figures += '[[figures.Mine]]\nname = "cdf"\nkind = "cdf"\nmetric = "goodput"\n'
    ini.with_suffix(".figures.toml").write_text(f"format = 1\n{figures}")

    def charts(name, *more):
        overrides = ["--sim-time-limit=45s", "--repeat=1", *more]
        options = {"filter": "$outageEnd == 60 && $capacity == 100000", "progress": False, "jobs": 1}
        return default_charts(
            load_study(rekeysim.run(ini, "Mine", result_dir=tmp_path / name, overrides=overrides, **options))
        )

    without = charts("a")
    assert (list(without.by_name), without.left_out) == (["cdf"], ("store",))
    table = charts("b", *without.warnings[-1].split("'")[1::2]).by_name["store"].numbers
    # keys.ini works out the demand, and in the outage from 40 s nothing else moves the level.
    assert (table["mean"][41] - table["mean"][44]) / 3 == pytest.approx(5600 + 171, rel=0.03)


def test_a_linear_level_is_a_ramp_and_its_long_gaps_are_named(tmp_path):
    write(tmp_path, [[(0, 0), (10, 100)]], "linear")
    assert list(numbers(tmp_path, bin=2.5)["mean"]) == close([12.5, 37.5, 62.5, 87.5])
    table = numbers(tmp_path, kind="cdf")[1:]
    assert list(table["mean"]) == pytest.approx(list(table["value"] / 100), abs=1e-3)
    with pytest.warns(UserWarning, match="straight lines bridge up to 10 s"):
        plot(tmp_path, vector="v")


def test_a_level_that_is_long_unknown_is_named(tmp_path):
    with pytest.warns(UserWarning, match="unknown for up to 4 s"):
        plot(write(tmp_path, [[(6, 1)]], "sample-hold", warmup=2), vector="v")


@pytest.mark.parametrize("engine", ["embedded", pytest.param("inet", marks=pytest.mark.inet)])
@pytest.mark.parametrize("outage", ["", "8s..12s", "1s.."], ids=["never", "for a while", "throughout"])
def test_after_a_warm_up_the_vector_starving_gives_the_scalar_starvation_time(tmp_path, engine, outage):
    source = {"typename": '"ConstantRateKeySource"', "capacity": "2048b", "outages": f'"{outage}"'}
    options = [f"--*.qkd.{name}={value}" for name, value in source.items()]
    options += [
        "--**.link.dropProbability=0",
        "--*.metrics.perTunnel=true",
        "--**.starving:vector.vector-recording=true",
    ]
    options += ["--repeat=1", "--warmup-period=5s", "--sim-time-limit=15s"]
    rekeysim.run("rrp", engine=engine, result_dir=tmp_path, overrides=options, progress=False)
    scalars = rekeysim.read_scalars(tmp_path).set_index(["name", "module"]).value
    expected = scalars["starvationTime", "PointToPoint.alice.rekeying"] / 10
    assert (expected > 0) == bool(outage)
    charts = requested_charts(
        load_study(tmp_path), [], ["starving"], {"module": ["alice.*"]}, USUAL, {"bin": 10}
    )
    assert list(next(iter(charts.by_name.values())).numbers["mean"]) == close([expected])
