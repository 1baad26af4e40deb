import io
import math
import pickle
import subprocess

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rekeysim import RekeysimError
from rekeysim._results import read_scalars, summarize
from rekeysim._results.tokens import split_words
from sca_files import MODULE, quote, write_run, write_sweep

VERSION_2 = """version 2
run Old-1-20100101-10:00:00-1
attr configname Old
attr iterationvars "$hosts=20, $mean=0.5s"
attr hosts 20
attr mean 0.5s
attr repetition 1

scalar . \thosts \t20
scalar Net.server \t"total frames" \t118
statistic Net.server \t"frame size"
field count 3
attr unit  B
bin\t-INF\t0
scalar Net.server \tidle \t-1.#IND
"""


def values(frame):
    return dict(zip(frame["name"], frame["value"], strict=True))


def test_a_run_becomes_one_row_a_scalar(tmp_path):
    point = {"keyInterval": 25, "dataRate": 1.5, "transport": '"tcp"', "nagle": "true"}
    frame = read_scalars(write_run(tmp_path, {"goodput": "1.25e+06"}, point, repetition=3))
    assert list(frame) == ["run", "config", "module", "name", "value", "repetition", *point]
    assert frame.iloc[0].tolist()[1:] == ["Study", MODULE, "goodput", 1.25e6, 3, 25, 1.5, "tcp", True]
    assert [frame[name].dtype.kind for name in ("keyInterval", "dataRate", "nagle")] == ["i", "f", "b"]
    assert frame.attrs["units"] == {"keyInterval": "ms", "dataRate": "Mbps"}


def test_version_2_keeps_its_variables_in_run_attributes(tmp_path):
    (tmp_path / "old.sca").write_text(VERSION_2)
    frame = read_scalars(tmp_path)
    assert values(frame) == pytest.approx({"hosts": 20, "total frames": 118, "idle": math.nan}, nan_ok=True)
    assert frame[["hosts", "mean", "repetition"]].iloc[0].tolist() == [20, 0.5, 1]
    assert frame.attrs["units"] == {"mean": "s"}


def test_one_file_may_hold_several_runs(tmp_path):
    texts = [write_run(tmp_path / "parts", {"a": i}, repetition=i).read_text() for i in range(2)]
    (tmp_path / "all.sca").write_text(texts[0] + texts[1].removeprefix("version 3\n"))
    assert read_scalars(tmp_path / "all.sca").query("name == 'a'")["value"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("spelled", "typed", "unit"),
    [
        (["500ms", "1.1s"], [500, 1100], "ms"),
        (["1e3", "-2"], [1000, -2], None),
        (['"1"', '"2"'], ["1", "2"], None),
        (["1s", "2m"], ["1s", "2m"], None),
        (["1", "uniform(1, 2)"], ["1", "uniform(1, 2)"], None),
        (["9007199254740993", "1"], [9007199254740993, 1], None),
    ],
)
def test_variables_are_numbers_only_if_all_values_are_of_one_kind(tmp_path, spelled, typed, unit):
    frame = read_scalars(write_sweep(tmp_path, {"v": spelled}, lambda *_: {}, repeat=1))
    assert frame["v"].tolist() == typed
    assert frame.attrs["units"].get("v") == unit


def test_a_unit_is_not_taken_from_a_line_that_matches_by_chance(tmp_path):
    path = write_run(tmp_path, {}, {"installedSas": 15}, settings={"**.link.delay": "15ms"})
    assert read_scalars(path).attrs["units"] == {}


def test_a_unit_is_found_under_a_key_with_another_name(tmp_path):
    for number, gap in enumerate((5, 15)):
        path = write_run(tmp_path, {}, {"gap": gap}, number=number, settings={"**.interval": f"{gap}us"})
        path.write_text(path.read_text().replace(f"config **.gap {gap}\n", ""))
    assert read_scalars(tmp_path).attrs["units"] == {"gap": "us"}


@pytest.mark.parametrize(
    ("line", "unit"),
    [
        ("2s - {}ms", "ms"),
        ('"1s.." + string(100s + {}s)', "s"),
        ("{}B - 28B", "B"),
        ("uniform(5ms, 15ms)", None),
        ("({} - 28) * 80bps", None),
        ("1s + 1e-{}s", None),
        ("1s + 0.{}s", None),
        ('"{}hosts"', None),
    ],
)
def test_a_unit_is_found_inside_an_expression(tmp_path, line, unit):
    for number, gap in enumerate((5, 15)):
        path = write_run(tmp_path, {}, {"gap": gap}, number=number, settings={"**.start": line.format(gap)})
        path.write_text(path.read_text().replace(f"config **.gap {gap}\n", ""))
    assert read_scalars(tmp_path).attrs["units"].get("gap") == unit


def test_a_variable_never_replaces_a_column(tmp_path):
    row = read_scalars(write_run(tmp_path, {"a": 7}, {"value": 2})).iloc[0]
    assert (row["value"], row["$value"]) == (7, 2)


def test_folders_are_searched_and_each_file_is_read_once(tmp_path):
    first = write_run(tmp_path / "a b", {})
    write_run(tmp_path / "a b" / "deeper", {}, repetition=1)
    write_run(tmp_path / ".unfinished", {}, repetition=2)
    assert read_scalars([str(tmp_path), first])["repetition"].tolist() == [0, 1]


def test_a_copy_of_a_run_is_refused(tmp_path):
    (tmp_path / "copy.sca").write_text(write_run(tmp_path, {}).read_text())
    with pytest.raises(RekeysimError, match=r"is in both .*copy\.sca"):
        read_scalars(tmp_path)


def test_paths_without_results_are_named(tmp_path):
    with pytest.raises(RekeysimError, match="absent: there is no such"):
        read_scalars(tmp_path / "absent")
    with pytest.raises(RekeysimError, match=r"no \.sca files"):
        read_scalars(tmp_path)


def test_crlf_a_byte_order_mark_and_accents_change_nothing(tmp_path):
    path = write_run(tmp_path, {"débit moyen": 2.5}, {"site": '"Zürich"'})
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_scalars(path)[["name", "value", "site"]].iloc[0].tolist() == ["débit moyen", 2.5, "Zürich"]


def test_a_file_cut_at_any_byte_is_refused(tmp_path):
    path = write_run(tmp_path, {"goodput": 1234}, {"keyInterval": 25})
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(RekeysimError, match=r"\.sca:\d+: the file is truncated"):
            read_scalars(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"goodput 12", b"goodput 1,2", "'1,2' is not a number"),
        (b"goodput 12", b"goodput 1_2", "'1_2' is not a number"),
        (b"goodput 12", b"goodput", "takes 3 fields"),
        (b"title goodput", b'title "goodput', "not closed"),
        (b"title goodput", b"title d\xe9bit", "not UTF-8"),
        (b"par Point", b"\0\0\0 Point", "cannot start with"),
        (b"attr repetition 0", b"attr repetition x", "whole number"),
        (b"version 3", b"version 4", "version 4 is unknown"),
        (b"version 3", b"run,module", "starts with 'version 2'"),
        (b"resultFormat 1", b"resultFormat 2", "format 2.*Upgrade"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    path = write_run(tmp_path, {"goodput": 12})
    whole = path.read_bytes()
    line = whole[: whole.index(old)].count(b"\n") + 1
    path.write_bytes(whole.replace(old, new))
    with pytest.raises(RekeysimError, match=rf"\.sca:{line}: .*{message}"):
        read_scalars(path)


def test_a_pickled_frame_can_still_be_summarized(tmp_path):
    frame = read_scalars(write_sweep(tmp_path, {}, lambda _, repetition: {"a": repetition}))
    assert summarize(pickle.loads(pickle.dumps(frame)))["mean"].tolist() == [0.5]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(alphabet='ab \t"\\#é\u00a0n', max_size=6), max_size=4))
def test_quoted_words_come_back_as_they_were(words):
    assert split_words(" \t".join(map(quote, words))) == words


@pytest.mark.inet
def test_opp_scavetool_exports_the_same_scalars(tmp_path, opp_env):
    write_sweep(tmp_path, {"t": ['"a b"', '"c"']}, lambda _, i: {"x y": i / 8, "empty": "nan", "top": "inf"})
    command = ["opp_scavetool", "export", "-T", "s", "-F", "CSV-R", "-o", "-", *tmp_path.glob("*.sca")]
    output = subprocess.run(command, env=opp_env, check=True, capture_output=True, text=True).stdout
    theirs = pd.read_csv(io.StringIO(output)).query("type == 'scalar'")
    keys = ["run", "module", "name"]
    expected = theirs.set_index(keys)["value"].to_dict()
    assert len(expected) == 16
    assert read_scalars(tmp_path).set_index(keys)["value"].to_dict() == pytest.approx(expected, nan_ok=True)
