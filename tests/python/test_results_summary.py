import math
import statistics

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rekeysim import RekeysimError
from rekeysim._cli import main
from rekeysim._results import read_scalars, summarize
from sca_files import write_run, write_sweep

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

GRID = {"installedSas": [5, 15], "keyInterval": [100, 25]}


def write_values(folder, values):
    return write_sweep(folder, {}, lambda _, repetition: {"a": values[repetition]}, repeat=len(values))


def sums(point, repetition):
    return {"a": sum(point.values()) + repetition}


# Two-sided 95% points of Student's t, from the printed tables.
@pytest.mark.parametrize(("n", "t"), [(2, 12.706), (5, 2.776), (30, 2.045)])
def test_the_interval_is_students(tmp_path, n, t):
    (row,) = summarize(write_values(tmp_path, range(1, n + 1))).itertuples()
    # The sample variance of 1 to n is n(n + 1)/12.
    half_width = t * math.sqrt((n + 1) / 12)
    assert (row.n, row.mean) == (n, (n + 1) / 2)
    assert [row.mean - row.ci_low, row.ci_high - row.mean] == pytest.approx([half_width] * 2, rel=2e-4)


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=6, unique=True), st.sampled_from([0, 1e9]))
def test_the_interval_is_that_of_a_t_test_even_far_from_zero(tmp_path_factory, sample, offset):
    (row,) = summarize(write_values(tmp_path_factory.mktemp("t"), [x + offset for x in sample])).itertuples()
    expected = [statistics.fmean(sample), *stats.ttest_1samp(sample, 0).confidence_interval()]
    assert [x - offset for x in (row.mean, row.ci_low, row.ci_high)] == pytest.approx(expected, abs=1e-4)


def test_equal_values_give_that_value_exactly(tmp_path):
    assert summarize(write_values(tmp_path, [0.1] * 3)).iloc[0].tolist() == ["a", 3, 0.1, 0.1, 0.1]


def test_one_run_has_no_interval(tmp_path):
    (row,) = summarize(write_values(tmp_path, [4])).itertuples()
    assert (row.n, row.mean, math.isnan(row.ci_low), math.isnan(row.ci_high)) == (1, 4, True, True)


def test_points_come_in_numeric_order_with_their_own_means(tmp_path):
    table = summarize(write_sweep(tmp_path, GRID, sums))
    assert list(table) == [*GRID, "metric", "n", "mean", "ci_low", "ci_high"]
    expected = [[5, 25, 30.5], [5, 100, 105.5], [15, 25, 40.5], [15, 100, 115.5]]
    assert table[[*GRID, "mean"]].to_numpy().tolist() == expected


def test_nan_is_left_out_of_n_and_reported(tmp_path):
    with pytest.warns(UserWarning, match="a is NaN or absent in 1 of 3 runs"):
        table = summarize(write_values(tmp_path, [1, "nan", 3]))
    assert table[["n", "mean"]].iloc[0].tolist() == [2, 2]


def test_a_metric_that_a_point_lacks_keeps_its_row(tmp_path):
    write_sweep(tmp_path, {"v": [1, 2]}, lambda point, _: {"a": 1} if point["v"] == 1 else {})
    with pytest.warns(UserWarning, match="v=2 has n=0"):
        assert summarize(tmp_path)["n"].tolist() == [2, 0]


def test_infinity_is_shown_without_an_interval(tmp_path):
    with pytest.warns(UserWarning, match="infinite"):
        (row,) = summarize(write_values(tmp_path, [1, "inf", 2])).itertuples()
    assert (row.n, row.mean, math.isnan(row.ci_low)) == (3, math.inf, True)


def test_modules_are_not_repetitions(tmp_path):
    write_sweep(tmp_path, {}, lambda *_: {("Net.a", "sent"): 1, ("Net.b", "sent"): 5, ("Net.b", "lost"): 2})
    rows = summarize(tmp_path)[["metric", "n", "mean"]].to_numpy().tolist()
    assert rows == [["Net.a.sent", 2, 1], ["Net.b.sent", 2, 5], ["lost", 2, 2]]
    assert summarize(tmp_path, metrics="Net.b.sent")["mean"].tolist() == [5]


def test_a_scalar_recorded_twice_in_a_run_is_refused(tmp_path):
    path = write_run(tmp_path, {("Net", "a"): 1, ("Net", "b"): 2})
    path.write_text(path.read_text().replace("Net b", "Net a"))
    with pytest.raises(RekeysimError, match="more than once"):
        summarize(path)


def test_a_variable_called_n_keeps_a_column_of_its_own(tmp_path):
    assert summarize(write_sweep(tmp_path, {"n": [7]}, sums))[["$n", "n"]].iloc[0].tolist() == [7, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"config": "Other"}, "several configs: Other, Study.*-c"),
        ({"engine": "inet"}, "differ in engine:\n  embedded in .*\n  inet in"),
        ({"version": "0.2.0"}, "differ in rekeysim version"),
        ({"settings": {"sim-time-limit": "30s"}}, "differ in sim-time-limit:\n  600s in .*\n  30s in"),
        ({"settings": {"**.nagleEnabled": "false"}}, r"nagleEnabled:\n  \(not set\)"),
        ({"point": {"v": 1}}, "differ in iteration variables"),
        ({"seed": 0}, "same seed set"),
    ],
)
def test_runs_that_are_not_repetitions_are_refused(tmp_path, change, message):
    write_run(tmp_path, {"a": 1})
    write_run(tmp_path, {"a": 2}, repetition=1, **change)
    for results in (tmp_path, read_scalars(tmp_path)):
        with pytest.raises(RekeysimError, match=message):
            summarize(results)


def test_a_point_left_over_from_another_configuration_is_refused(tmp_path):
    write_run(tmp_path, {"a": 1}, {"v": 0})
    write_run(tmp_path, {"a": 1}, {"v": 3}, number=1, settings={"sim-time-limit": "30s"})
    with pytest.raises(RekeysimError, match="differ in sim-time-limit"):
        summarize(tmp_path)


def test_lines_that_follow_the_repetition_or_only_shape_output_may_differ(tmp_path):
    for i in range(3):
        lines = {"**.trace": f'"trace-{i}.txt"', "result-dir": "ab"[i % 2], "repeat": i + 1}
        write_run(tmp_path, {"a": i}, repetition=i, settings=lines)
    assert summarize(tmp_path)["n"].tolist() == [3]


def test_one_config_can_be_chosen_by_name_or_by_rows(tmp_path):
    write_sweep(tmp_path, {"v": [1]}, sums, config="One")
    frame = read_scalars(write_sweep(tmp_path, {"w": [10]}, sums, config="Two"))
    for table in (summarize(tmp_path, config="Two"), summarize(frame[frame["config"] == "Two"])):
        assert table.iloc[0].tolist()[:4] == [10, "a", 2, 10.5]


def test_frames_read_apart_cannot_slip_past_the_checks(tmp_path):
    runs = [write_run(tmp_path, {"a": 1}), write_run(tmp_path, {"a": 2}, repetition=1, engine="inet")]
    with pytest.raises(RekeysimError, match="one call of read_scalars"):
        summarize(pd.concat(map(read_scalars, runs)))


@pytest.mark.parametrize(
    ("keep", "message"),
    [
        (lambda p, i: i == 0 or p["installedSas"] == 5, "2 of 4 points, of 2 each: installedSas=15"),
        (lambda p, i: list(p.values()) != [15, 25], "1 of 4 points: installedSas=15, keyInterval=25"),
        (lambda p, i: p["installedSas"] == 15, "no file for 4 of the run numbers 0 to 7"),
    ],
)
def test_missing_runs_are_reported(tmp_path, keep, message):
    with pytest.warns(UserWarning, match=message):
        summarize(write_sweep(tmp_path, GRID, sums, keep=keep))


def test_a_parallel_iteration_misses_no_runs(tmp_path):
    for number in range(3):
        write_run(tmp_path, {"a": 1}, {"v": number, "w": 10 * number}, number=number)
    assert summarize(tmp_path)["w"].tolist() == [0, 10, 20]


def test_csv_has_every_metric_and_digit_and_no_warnings(tmp_path, capsys):
    write_run(tmp_path, {"goodput": 0.1 + 0.2, "latency": "nan", "drift": -2}, {"keyInterval": 25})
    assert main(["summary", str(tmp_path), "--csv"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines() == [
        "keyInterval,metric,n,mean,ci_low,ci_high",
        "25,goodput,1,0.30000000000000004,,",
        "25,latency,0,nan,,",
        "25,drift,1,-2,,",
    ]
    assert "warning: latency is NaN" in err


def test_text_in_csv_is_no_formula(tmp_path, capsys):
    write_run(tmp_path, {"@sum": 1}, {"label": '"=1+1, é"'})
    main(["summary", str(tmp_path), "--csv"])
    assert capsys.readouterr().out.splitlines()[1] == "\"'=1+1, é\",'@sum,1,1,,"


def test_the_table_shows_the_headline_metrics_unless_asked_for_more(tmp_path, capsys):
    write_sweep(tmp_path, {"keyInterval": [25]}, lambda _, i: {"goodput": 1e6 + 200 * i, "resets": 3})
    main(["summary", str(tmp_path)])
    assert capsys.readouterr().out.splitlines()[2:] == [
        "keyInterval (ms)  n  goodput (bit/s)",
        "25                2  1,000,100 ± 1,271",
    ]
    main(["summary", str(tmp_path), "--metric", "resets"])
    assert capsys.readouterr().out.endswith("2  3 ± 0\n")


def test_a_mistyped_metric_gets_the_nearest_name(tmp_path, capsys):
    assert main(["summary", str(write_run(tmp_path, {"goodput": 1})), "--metric", "godput"]) != 0
    assert "Did you mean goodput?" in capsys.readouterr().err


def test_where_keeps_the_runs_with_those_values(tmp_path):
    table = summarize(write_sweep(tmp_path, GRID, sums, repeat=2), where={"installedSas": 15})
    assert table["mean"].tolist() == [15 + 25 + 0.5, 15 + 100 + 0.5]
