"""Sweeps whose points are the rows of a DataFrame."""

import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

import rekeysim
from rekeysim._config import load_study, lookup, make_plan, network
from rekeysim._config.points import with_points
from rekeysim._sweep import inet
from sweeps import both_engines, contents, study_with

SHORT = ["--sim-time-limit=1s", "--repeat=1"]
# With this seed the handshake is not lost.
CONNECTED = [*SHORT, "--seed-set=2"]


def run(folder, points, config="General", ini="rrp", overrides=SHORT, **options):
    options = {"result_dir": folder, "progress": False, "jobs": 1} | options
    return rekeysim.run(ini, config, points=pd.DataFrame(points), overrides=overrides, **options)


def metric(folder, name="packetsSent"):
    return rekeysim.read_scalars(folder).query("name == @name")


def parameter(folder, name):
    """What the engine recorded, by row."""
    return rekeysim.read_parameters(folder).query("name == @name").groupby("row")["text"].first().to_dict()


@both_engines
def test_each_row_gives_the_numbers_of_a_run_with_its_values_as_overrides(tmp_path, engine, monkeypatch):
    monkeypatch.setattr(inet, "_ROWS_A_FILE", 2)
    points = pd.DataFrame(
        {
            "keyInterval (ms)": [100 / 3, 70.0, 50.0],
            "**.link.dropProbability": [0.02, 1 / 70, 1e-5],
            "messageLength [kB]": [1.4, 0.5, 1.001],
            "controlTransport": ["udp", "tcp", "udp"],
            "advanceOnData": [True, False, False],
            "**.qkd.outages": ["0.2s..0.4s", "", "0.1s..0.2s, 0.5s..0.9s"],
        },
        index=["a, b", "007", 'say "${x}"'],
    )
    scalars = rekeysim.read_scalars(run(tmp_path / "all", points, overrides=CONNECTED, engine=engine))
    found = scalars.drop_duplicates("row").set_index("row")[points.columns]
    assert found.to_dict("index") == points.to_dict("index")
    for number, (label, interval, drop, length, transport, advances, outages) in enumerate(
        points.itertuples()
    ):
        lines = [f"keyInterval={interval!r}ms", f"link.dropProbability={drop!r}", f'qkd.outages="{outages}"']
        lines += [f"messageLength={round(length * 1000)}B", f'controlTransport="{transport}"']
        overrides = [
            *CONNECTED,
            *(f"--**.{line}" for line in lines),
            f"--**.advanceOnData={str(advances).lower()}",
        ]
        alone = rekeysim.run("rrp", overrides=overrides, result_dir=tmp_path / str(number), progress=False)
        expected = rekeysim.read_scalars(alone).set_index("name")["value"]
        own = scalars[scalars["row"] == label].set_index("name")["value"]
        assert expected["decipheredRatio"] > 0
        pd.testing.assert_series_equal(own, expected, check_like=True)


def test_a_latin_hypercube_joins_back_at_full_precision(tmp_path, capsys):
    sample = qmc.scale(qmc.LatinHypercube(3, seed=1).random(12), [0.02, 4.5, 0.2], [0.2, 40.5, 1.5])
    points = pd.DataFrame(sample, columns=["keyInterval", "installedSas", "dataRate (Mbit/s)"])
    summary = rekeysim.summarize(run(tmp_path, points), metrics="packetsSent").set_index("row")
    pd.testing.assert_frame_equal(
        summary[points.columns],
        points.round({"installedSas": 0}),
        check_exact=True,
        check_dtype=False,
        check_names=False,
    )
    assert np.allclose(summary["mean"], points["dataRate (Mbit/s)"] * 1e6 / (1400 * 8), atol=1)
    assert summary.attrs["units"]["keyInterval"] == "s"
    assert capsys.readouterr().err.count("Warning: points, column 'installedSas'") == 1
    assert max(map(len, contents(tmp_path))) < 50


def test_rows_can_be_added_reordered_and_renumbered_and_no_run_is_repeated(tmp_path):
    points = pd.DataFrame({"installedSas": [5, 6, 7], "keyInterval": [0.1, 0.2, 0.3]})
    before = contents(run(tmp_path, points))
    grown = pd.concat([points[:1] * 2, points[::-1]], ignore_index=True).iloc[:, ::-1]
    after = contents(run(tmp_path, grown[points.columns]))
    assert len(after) == 4 and before.items() <= after.items()
    assert contents(run(tmp_path, grown)) == after
    assert parameter(tmp_path, "installedSas") == {0: "10", 1: "7", 2: "6", 3: "5"}
    assert metric(tmp_path)["row"].tolist() == [0, 1, 2, 3]


def test_a_label_never_stands_for_both_an_earlier_row_and_a_new_one(tmp_path):
    run(tmp_path, {"installedSas": [5, 6]})
    files = contents(run(tmp_path, pd.DataFrame({"installedSas": [8, 9]}, index=[1, 2])))
    assert metric(tmp_path)[["row", "installedSas"]].sort_values("row").values.tolist() == [
        [0, 5],
        [1, 8],
        [2, 9],
    ]
    assert contents(run(tmp_path, {"installedSas": [5, 6]})) == files
    assert parameter(tmp_path, "installedSas") == {0: "5", 1: "6", 2: "9"}


def test_other_columns_are_another_sweep_and_the_labels_move_aside_too(tmp_path):
    run(tmp_path / "out", pd.DataFrame({"installedSas": [5]}, index=["old"]))
    with pytest.raises(rekeysim.RekeysimError, match="different sweep"):
        run(tmp_path / "out", {"keyInterval": [0.1]})
    assert metric(run(tmp_path / "out", {"keyInterval": [0.1]}, move_aside=True))["row"].tolist() == [0]
    assert metric(tmp_path / "out.old-1")["row"].tolist() == ["old"]


@pytest.mark.parametrize(
    ("index", "names", "labels"),
    [
        (pd.Index([0, 0, 1, 1]), ["row"], [[0], [1], [1]]),
        (pd.Index([0.1, 2, -3, 1e30], name="case"), ["case"], [[-3], [0.1], [2], [1e30]]),
        (
            pd.MultiIndex.from_product([["A", "B"], [1, 2]], names=["matrix", None]),
            ["matrix", "row1"],
            [["A", 1], ["A", 2], ["B", 1], ["B", 2]],
        ),
    ],
)
def test_duplicate_rows_and_any_index(tmp_path, index, names, labels):
    folder = run(tmp_path, pd.DataFrame({"installedSas": [5, 5, 5, 9]}, index=index))
    summary = rekeysim.summarize(folder, metrics="packetsSent")
    assert summary[names].values.tolist() == labels
    assert set(summary["n"]) == {1}


@both_engines
def test_a_column_replaces_the_iteration_of_its_name_or_line_and_the_others_are_crossed(tmp_path, engine):
    both = run(tmp_path / "a", {"keyInterval": [30.5], "**.installedSas": [7]}, "Quick", engine=engine)
    assert (parameter(both, "keyInterval"), len(contents(both))) == ({0: "0.0305s"}, 1)
    crossed = run(tmp_path / "b", {"keyInterval (s)": [0.03, 0.04]}, "Quick", engine=engine)
    rows = metric(crossed)[["row", "keyInterval (s)", "installedSas"]].values.tolist()
    assert sorted(rows) == [[0, 0.03, 5], [0, 0.03, 15], [1, 0.04, 5], [1, 0.04, 15]]


def test_columns_can_set_options_types_and_expressions(tmp_path):
    points = {"sim-time-limit": [1, 2], "seed-set": [4, 9], "**.tcp.typename": ["LinuxTcp", "MinRtoTcp"]}
    points |= {"**.link.delay": ["uniform(1ms, 2ms)", "3ms"]}
    assert metric(run(tmp_path, points, overrides=["--repeat=1"]))["value"].tolist() == [134, 268]


@pytest.mark.parametrize(
    "engine",
    [
        "embedded",
        pytest.param("inet", marks=pytest.mark.inet(not_on_oldest="OMNeT++ 6.1 cannot sweep seed-set")),
    ],
)
def test_the_repetitions_count_up_from_a_rows_seed_set(tmp_path, engine):
    files = contents(run(tmp_path, {"seed-set": [10, 20]}, overrides=[SHORT[0], "--repeat=2"], engine=engine))
    seeds = [re.search(rb"attr seedset (\d+)", text)[1] for text in files.values()]
    assert sorted(seeds) == [b"10", b"11", b"20", b"21"]


def test_precision_adds_repetitions_to_each_row(tmp_path):
    run(tmp_path, {"installedSas": [5, 9]}, precision="goodput=50%")
    assert rekeysim.summarize(tmp_path, metrics="goodput")[["row", "n"]].values.tolist() == [[0, 30], [1, 30]]


@pytest.mark.parametrize(
    ("config", "points", "message"),
    [
        ("General", {"keyInterval": [0.1, np.nan]}, "column 'keyInterval': in row 1, the value is missing"),
        ("General", {"controlTransport": ["udp", None]}, "in row 1, the value is missing"),
        ("General", {"keyIntervall": [0.1]}, "no parameter .* Did you mean keyInterval"),
        ("General", {"**.rekeyng.keyInterval": [0.1]}, "matches no parameter.* Did you mean"),
        ("General", {"**.link.dropProbability": [0.1, 0.2, 1.5]}, "1.5 is out of range.* in row 2 of points"),
        ("General", {"controlTransport": ["udp", "sctp"]}, "not a choice.* in row 1 of points"),
        ("General", {"keyInterval (km)": [1]}, "km cannot be converted to s"),
        ("General", {"keyInterval (ms)": ["1s"]}, "in row 0, '1s' is not a number"),
        ("General", {"keyInterval": ["0,5"]}, "in row 0, cannot read '0,5'"),
        ("General", {"keyInterval": [[1, 2]]}, "in row 0, .* is a list"),
        ("General", {"advanceOnData": [0.5]}, "true or false is needed.* in row 0"),
        ("General", {"typename": ["LinuxTcp"]}, "names different parameters"),
        ("General", {"keyInterval": [1], "**.rekeying.keyInterval": [2]}, "no effect, because the column"),
        ("General", {"sim-time-limit": [1]}, "no effect, because sim-time-limit comes first"),
        ("General", {"keyInterval": []}, "has no rows"),
        ("General", np.ones((2, 2)), "must be named after parameters"),
        ("Transport", {"controlTransport": ["udp"]}, r"needs \$control"),
    ],
)
def test_bad_points_are_refused_before_anything_is_written(tmp_path, config, points, message):
    with pytest.raises(rekeysim.RekeysimError, match=message):
        run(tmp_path / "out", points, config)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("constraint = $n < 8", "rules out row 1"),
        ("**.keyInterval = ${k=25, 50 ! n}ms", "Give k a column too"),
        ("seed-set = ${runnumber}", "depends on the run number"),
    ],
)
def test_a_config_that_cannot_follow_the_rows_is_refused(tmp_path, line, message):
    ini = study_with(tmp_path, "**.installedSas = ${n=5, 15}", line)
    with pytest.raises(rekeysim.RekeysimError, match=message):
        run(tmp_path / "out", {"n": [7, 9]}, "Mine", ini)


def test_a_plan_made_from_another_points_network_equals_one_made_afresh(tmp_path):
    ini = study_with(
        tmp_path,
        "**.keepaliveTimeout = this.installedSas > 20 ? 100 * this.keyInterval : uniform(5s, 6s)",
        "**.link.delay = uniform(1ms, ${most=5}ms)",
        '*.bob.app[*].typename = "UdpTrafficSink"',
        "**.advanceOnData = ${on=true}",
    )
    choices = {
        "installedSas": [5, 9, 30, 40],
        "keyInterval": [0.02, 0.1, 1],
        "most": [2, 7.5],
        "on": [True, False],
    }
    choices |= {"*.bob.numApps": [1, 2], "dataRate": [1e5, 1e6, "uniform(1kbps, 2kbps)"]}
    draw = random.Random(1).choice
    points = pd.DataFrame([{name: draw(values) for name, values in choices.items()} for _ in range(40)])
    runs = with_points(load_study(ini, "Mine"), points, print).runs()
    plans = [make_plan(each, Path(), Path(), result_dir="") for each in runs]
    assert sum(isinstance(lookup.network_of(each, True), network.Variant) for each in runs) > 10
    for each, plan in zip(runs, plans, strict=True):
        lookup._build.cache_clear()
        lookup._originals.cache_clear()
        assert make_plan(each, Path(), Path(), result_dir="") == plan
