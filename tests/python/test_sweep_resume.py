"""The same command runs what is missing, and nothing mixes with the results of another experiment."""

import itertools
import json
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rekeysim
from rekeysim import _sources
from rekeysim._config.patterns import matches
from rekeysim._record import model_of
from rekeysim._sweep import embedded
from rekeysim._sweep.identity import may_overlap
from sweeps import both_engines, contents, mine, scalars, sweep

SAS, INTERVAL = "**.rekeying.installedSas = ${sas=5, 15}", "**.rekeying.keyInterval = ${ms=50, 100}ms"


def gaps(results):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rekeysim.summarize(results, metrics="decipheredRatio")
    return [str(each.message) for each in caught]


def test_a_sweep_that_is_split_grown_and_shrunk_runs_each_run_once(tmp_path):
    before = {}
    for overrides, chosen, total in [
        ([], "0..3", 4),
        ([], "2..5", 6),
        ([], None, 24),
        (["--repeat=4"], None, 32),
        (["--repeat=2", "--cmdenv-express-mode=true"], None, 32),
    ]:
        after = contents(sweep(tmp_path, *overrides, filter=chosen))
        assert len(after) == total
        assert before.items() <= after.items()
        assert not gaps(tmp_path)
        before = after


@both_engines
def test_a_value_in_front_and_lines_in_another_order_rerun_nothing(tmp_path, engine):
    before = contents(mine(tmp_path, SAS, INTERVAL, engine=engine))
    lines = (INTERVAL, SAS.replace("5, 15", "3, 15, 5"))
    after = contents(mine(tmp_path, *lines, engine=engine))
    assert before.items() < after.items()
    assert len(after) == 6
    assert not gaps(tmp_path / "out")
    assert contents(mine(tmp_path, SAS.replace("5, 15", "15"), INTERVAL, engine=engine)) == after


def test_a_grown_sweep_has_the_numbers_of_a_fresh_one(tmp_path):
    mine(tmp_path, SAS)
    lines = [SAS.replace("5, 15", "3, 5, 15")]
    overrides = ["--sim-time-limit=1s", "--repeat=3"]
    grown = mine(tmp_path, *lines, overrides=overrides)
    assert scalars(grown) == scalars(mine(tmp_path, *lines, overrides=overrides, result_dir=tmp_path / "new"))


@pytest.mark.parametrize(
    ("overrides", "options", "change"),
    [
        (["--**.link.delay=1ms"], {"filter": "23"}, r"delay was uniform\(5ms, 25ms\) and is now 1ms"),
        (["--seed-set=7"], {}, "seed-set was .* and is now 7"),
        (["--warmup-period=0.5s"], {}, "warmup-period was not set"),
        pytest.param([], {"engine": "inet"}, "engine was embedded", marks=pytest.mark.inet),
    ],
)
def test_a_different_sweep_is_refused_with_the_change(tmp_path, overrides, options, change):
    before = contents(sweep(tmp_path, filter="0..2"))
    with pytest.raises(rekeysim.RekeysimError, match=rf"(?s){change}.*--result-dir.*--move-aside"):
        sweep(tmp_path, *overrides, **options)
    assert contents(tmp_path) == before


def test_an_order_that_matters_is_a_change(tmp_path):
    lines = ["*.alice.**.link.delay = 1ms", "**.pppg$o[0].link.delay = 2ms"]
    mine(tmp_path, *lines)
    with pytest.raises(rekeysim.RekeysimError, match="now outranks"):
        mine(tmp_path, *reversed(lines))


def test_seeds_that_moved_with_the_run_number_are_refused(tmp_path):
    mine(tmp_path, SAS, "seed-set = ${runnumber}")
    with pytest.raises(rekeysim.RekeysimError, match=r"(?s)seed set was 0 and is now 1.*\$\{repetition\}"):
        mine(tmp_path, SAS.replace("5, 15", "3, 5, 15"), "seed-set = ${runnumber}")


def test_another_model_is_refused_or_moved_aside(tmp_path, monkeypatch):
    out = tmp_path / "out"
    before = contents(sweep(out, filter="0,1"))
    monkeypatch.setattr(embedded, "ned_files", lambda: _sources.ned_files()[1:])
    with pytest.raises(rekeysim.RekeysimError, match="NED files changed"):
        sweep(out)
    after = contents(sweep(out, filter="0", move_aside=True))
    assert len(after) == 1
    assert contents(tmp_path / "out.old-1") == before
    assert model_of(out / "x.sca") != model_of(tmp_path / "out.old-1" / "x.sca") is not None
    assert contents(sweep(out, filter="0", move_aside=True)) == after
    assert model_of(tmp_path / "x.sca") is None


def test_a_process_that_read_older_ned_files_runs_nothing(tmp_path, monkeypatch):
    sweep(tmp_path / "a", filter="0")
    fewer = _sources.ned_files()[1:]
    monkeypatch.setattr(_sources, "ned_files", lambda: fewer)
    with pytest.raises(rekeysim.RekeysimError, match="Restart"):
        sweep(tmp_path / "b", filter="0")


def test_damaged_results_are_run_again_and_kept_aside(tmp_path):
    options = {"filter": "0..5"}
    files = sorted(sweep(tmp_path, "--**.vector-recording=true", **options).glob("*.sca"))
    numbers, before = scalars(tmp_path), contents(tmp_path)
    files[0].unlink()
    files[1].write_bytes(b"")
    files[2].write_bytes(files[2].read_bytes()[:-1])
    files[3].write_bytes(files[3].read_bytes().replace(b"goodput", b"badput!"))
    files[4].with_suffix(".vec").write_text("version 3\n")
    after = contents(sweep(tmp_path, "--**.vector-recording=true", **options))
    assert scalars(tmp_path) == numbers
    assert [name for name in after if after[name] == before[name]] == [files[5].name]
    assert any(b"badput!" in file.read_bytes() for file in tmp_path.glob(".rekeysim/damaged-1/*"))


def test_a_torn_journal_costs_only_its_last_run(tmp_path):
    before = contents(sweep(tmp_path, filter="0..2"))
    journal = tmp_path / ".rekeysim" / "done.jsonl"
    journal.write_bytes(journal.read_bytes()[:-9])
    after = contents(sweep(tmp_path, filter="0..2"))
    assert len(before.items() & after.items()) == 2
    assert contents(sweep(tmp_path, filter="0..2")) == after


def test_a_summary_names_exactly_the_planned_runs_that_are_missing(tmp_path):
    out = mine(tmp_path, SAS, INTERVAL, overrides=["--sim-time-limit=1s", "--repeat=2"])
    for file in [*out.glob("*sas=15,ms=100*"), out / "Mine-sas=5,ms=50-#1.sca"]:
        file.unlink()
    (warning,) = gaps(out)
    assert "3 of the 8 planned: sas=5, ms=50 has 1 of 2; sas=15, ms=100 has 0 of 2" in warning
    table = rekeysim.read_scalars(out)
    (warning,) = gaps(table[table["sas"] == 5])
    assert "sas=15" not in warning


def test_results_from_elsewhere_are_left_alone(tmp_path):
    (tmp_path / "theirs.sca").write_text("version 3\n")
    with pytest.raises(rekeysim.RekeysimError, match="theirs was not written by"):
        sweep(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["theirs.sca"]


def test_an_emptied_folder_takes_a_new_sweep(tmp_path):
    for file in sweep(tmp_path, filter="0,1").glob("*.sca"):
        file.unlink()
    assert len(contents(sweep(tmp_path, "--**.link.delay=1ms", filter="0"))) == 1
    assert not gaps(tmp_path)


@pytest.mark.parametrize(("text", "phrase"), [(json.dumps({"format": 2}), "Upgrade"), ("{", "damaged")])
def test_a_newer_or_damaged_record_is_refused(tmp_path, text, phrase):
    (sweep(tmp_path, filter="0") / ".rekeysim" / "runs.json").write_text(text)
    with pytest.raises(rekeysim.RekeysimError, match=phrase):
        sweep(tmp_path)


NAMES = ["".join(name) for size in range(1, 6) for name in itertools.product("a1.", repeat=size)]
halves = st.lists(st.sampled_from(["a", "1", ".", "*", "**", "?", "{a-b}", "{0..3}"]), max_size=2).map(
    "".join
)
keys = st.tuples(halves, halves).map(".".join)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(keys, keys)
def test_keys_that_match_one_name_are_known_to_overlap(one, other):
    assert may_overlap(one, other) or not any(matches(one, name) and matches(other, name) for name in NAMES)


def test_keys_of_different_modules_or_parameters_do_not_overlap():
    assert not may_overlap("*.alice.numApps", "*.bob.numApps")
    assert not may_overlap("**.link.delay", "**.link.datarate")
    assert not may_overlap("*.alice.app[0].dataRate", "*.alice.app[1].dataRate")
