import io
import math
import subprocess
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rekeysim import RekeysimError, read_vectors, stream_vectors, summarize
from rekeysim._results import vec

HEADER = """version 3
run Study-0-20250101-12:00:00-1
attr configname Study
attr iterationvars $keyInterval=25
attr repetition 2
itervar keyInterval 25
config **.keyInterval 25ms

"""
BODY = """vector 1 Net.alice.rrp masterKey:vector ETV
attr title "master's key"
vector 10 Net.host[3].app "délai moyen" TV
attr unit s
1\t4\t0.5\t7
10\t0.25\t1e-3
1\t9\t1.5\t8
vector 2 Net.host[12].app lost:vector ETV
vector 3 Net.idle unused:vector ETV
2\t11\t1.75\tnan
10\t2\t-inf
1\t12\t2.000000000001\tinf
"""
ROWS = [
    ("Net.alice.rrp", "masterKey:vector", 0.5, 7),
    ("Net.alice.rrp", "masterKey:vector", 1.5, 8),
    ("Net.alice.rrp", "masterKey:vector", 2.000000000001, math.inf),
    ("Net.host[3].app", "délai moyen", 0.25, 0.001),
    ("Net.host[3].app", "délai moyen", 2, -math.inf),
    ("Net.host[12].app", "lost:vector", 1.75, "nan"),
]


def write(folder, text=HEADER + BODY + "\n", name="run.vec"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode())
    return folder / name


def rows(frame):
    table = frame[["module", "name", "time", "value"]].itertuples(index=False)
    return [(*row[:3], "nan" if math.isnan(row.value) else row.value) for row in table]


@pytest.fixture(params=[16, vec.BLOCK_BYTES])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr(vec, "BLOCK_BYTES", request.param)


def test_interleaved_vectors_come_apart(tmp_path, any_block_size):
    frame = read_vectors(write(tmp_path))
    assert list(frame) == ["run", "config", "module", "name", "time", "value", "repetition", "keyInterval"]
    assert rows(frame) == ROWS
    assert frame[["config", "repetition", "keyInterval"]].iloc[-1].tolist() == ["Study", 2, 25]
    assert frame.attrs["units"] == {"keyInterval": "ms", "délai moyen": "s"}


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"name": "masterKey"}, ROWS[:3]),
        ({"name": "*:vector"}, ROWS[:3] + ROWS[5:]),
        ({"name": ["lost:vector", "délai*", "absent"]}, ROWS[3:]),
        ({"module": "Net.host[*].app"}, ROWS[3:]),
        ({"module": "**.host[0..9].*"}, ROWS[3:5]),
        ({"module": "**.app", "name": "lost"}, ROWS[5:]),
        ({"module": "Net.*"}, []),
    ],
)
def test_patterns_select_vectors(tmp_path, selection, expected):
    assert rows(read_vectors(write(tmp_path), **selection)) == expected


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"name": "masterkey"}, "Did you mean masterKey:vector"),
        ({"module": "*.rrp"}, r"Net.alice.rrp.*only \*\* matches across dots"),
        ({"module": "**.rrp", "name": "lost"}, "in the selected modules has the name 'lost'"),
        ({"name": "{a"}, "not closed"),
    ],
)
def test_a_selection_that_matches_nothing_is_an_error(tmp_path, selection, message):
    with pytest.raises(RekeysimError, match=message):
        read_vectors(write(tmp_path), **selection)


def test_version_2_has_default_columns_and_old_spellings(tmp_path):
    header = 'version 2\nrun Old-1\nattr iterationvars "$mean=0.5s"\nattr mean 0.5s\n\n'
    frame = read_vectors(write(tmp_path, header + "vector 0  Net.a  length\n0 1 1.#INF\n0 2 -1.#IND\n"))
    assert rows(frame) == [("Net.a", "length", 1, math.inf), ("Net.a", "length", 2, "nan")]
    assert (frame["mean"].tolist(), frame.attrs["units"]) == ([0.5, 0.5], {"mean": "s"})


def test_runs_in_one_file_number_their_vectors_apart(tmp_path, any_block_size):
    second = HEADER.replace("Study-0", "Study-1") + "vector 1 Net.b other TV\n1 3 4\n\n"
    frame = read_vectors(write(tmp_path, HEADER + BODY + "\n" + second))
    assert rows(frame) == [*ROWS, ("Net.b", "other", 3, 4)]
    assert [run[:7] for run in frame["run"]] == ["Study-0"] * 6 + ["Study-1"]


def test_a_run_may_record_no_vector(tmp_path):
    frame = read_vectors(write(tmp_path, HEADER + "\n"))
    assert (len(frame), frame["time"].dtype.kind, list(stream_vectors(tmp_path))) == (0, "f", [])


def test_a_file_as_people_save_it_reads_the_same(tmp_path, any_block_size):
    text = "\ufeff" + (HEADER + "# a note\n" + BODY + "\n").replace("\n1\t", "\n  1 ").replace("\n", " \r\n")
    assert rows(read_vectors(write(tmp_path / "mes résultats", text, "a b.VEC").parent)) == ROWS


def test_an_index_of_another_file_changes_nothing(tmp_path):
    status = write(tmp_path).stat()
    index = (
        f"file {status.st_size} {int(status.st_mtime)}\nversion 3\nvector 1 Net.old x ETV\n1\t0 9 0 0 0 0 1\n"
    )
    write(tmp_path, index, "run.vci")
    assert rows(read_vectors(tmp_path)) == ROWS


def test_a_file_cut_at_any_byte_is_refused_before_anything_is_streamed(tmp_path):
    write(tmp_path, HEADER.replace("Study-0", "Study-1") + BODY + "\n", "a.vec")
    whole = (HEADER + BODY + "\n").encode()
    for size in range(len(whole)):
        (tmp_path / "cut.vec").write_bytes(whole[:size])
        with pytest.raises(RekeysimError, match=r"cut\.vec:\d+: the file is truncated"):
            stream_vectors(tmp_path, name="masterKey")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"1.5\t8", b"1,5\t8", "'1,5' is not a number"),
        (b"1.5\t8", b"1.5\t8_0", "'8_0' is not a number"),
        (b"1.5\t8", b"1.5", "take 4 fields, and this one has 3"),
        (b"2\t11\t1.75", b"2\t11\t0\t1.75", "take 4 fields, and this one has 5"),
        (b"2\t11", b"7\t11", "declares vector 7"),
        (b"2\t11", b"\0\0\t11", "cannot start with"),
        (b"2\t11", b"9" * 30 + b"\t11", "cannot start with"),
        (b"vector 3", b"vector 2", "declared twice"),
        (b"vector 3", b"vector x", "whole number"),
        (b"unused:vector ETV", b"unused:vector EV", "ETV or TV"),
        (b"attr unit s", b"attr unit \xb5s", "not UTF-8"),
        (b"attr unit s", b"scalar Net a 1", "this is a scalar file"),
        (b"version 3", b"version 4", "version 4 is unknown"),
        (b"version 3", b"1 2 3", "starts with 'version 2'"),
        (b"version 3", b"SQLite format 3", "SQLite"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, any_block_size, old, new, message):
    whole = write(tmp_path).read_bytes()
    line = whole[: whole.index(old)].count(b"\n") + 1
    (tmp_path / "run.vec").write_bytes(whole.replace(old, new))
    with pytest.raises(RekeysimError, match=rf"run\.vec:{line}: .*{message}"):
        read_vectors(tmp_path)


def test_a_file_without_line_ends_is_not_loaded(tmp_path):
    with pytest.raises(RekeysimError, match="longer than 1 MiB"):
        read_vectors(write(tmp_path, "x" * 3 * vec.BLOCK_BYTES))


def test_line_ends_of_cr_alone_are_named(tmp_path):
    with pytest.raises(RekeysimError, match="end in CR alone"):
        read_vectors(write(tmp_path, (HEADER + BODY + "\n").replace("\n", "\r")))


def test_a_file_replaced_while_it_streams_is_refused(tmp_path):
    pieces = stream_vectors(write(tmp_path))
    write(tmp_path, HEADER + "\n")
    with pytest.raises(RekeysimError, match="changed while it was read"):
        list(pieces)


def test_vectors_are_not_summarized_as_if_they_were_scalars(tmp_path):
    with pytest.raises(RekeysimError, match="only scalars"):
        summarize(read_vectors(write(tmp_path), name="lost"))


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(vec, "BLOCK_BYTES", 1 << 15)
    block = "1\t4\t0.123456789012\t0.1234567890123\n" * 1000 + "10\t1\t2\n"
    path = write(tmp_path, HEADER + BODY + block * 150 + "\n")
    read_vectors(path, name="lost")
    tracemalloc.start()
    sizes = [len(frame) for frame in stream_vectors(path, name="masterKey")]
    one = len(read_vectors(path, name="délai moyen"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sum(sizes), one) == (150_003, 152)
    assert max(sizes) <= 1000
    assert peak < path.stat().st_size / 4


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from([0, 1, 10, 11, 100]), st.floats(allow_nan=False)), min_size=1),
    st.integers(1, 200),
)
def test_any_samples_come_back_exactly_whole_or_streamed(tmp_path_factory, samples, block_bytes):
    text, expected = HEADER, {}
    for time, (number, value) in enumerate(samples):
        if number not in expected:
            text += f"vector {number} Net v{number} {'TV' if number % 2 else 'ETV'}\n"
        text += f"{number}\t{'' if number % 2 else '5 '}{time}\t{value!r}\n"
        expected.setdefault(number, []).append(("Net", f"v{number}", time, value))
    path = write(tmp_path_factory.mktemp("v"), text + "\n")
    everything = [row for own in expected.values() for row in own]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vec, "BLOCK_BYTES", block_bytes)
        whole, streamed = read_vectors(path), pd.concat(stream_vectors(path))
        assert rows(read_vectors(path, name=f"v{samples[0][0]}")) == expected[samples[0][0]]
    assert rows(whole) == everything
    assert rows(streamed) == sorted(everything, key=lambda row: row[2])
    assert streamed.dtypes.equals(whole.dtypes)


@pytest.mark.inet
def test_opp_scavetool_exports_the_same_vectors(tmp_path, opp_env, cli):
    options = ["-r", "0", "--sim-time-limit=5s", "--**.vector-recording=true", "--result-dir", "out"]
    assert cli("run", "rrp", "-c", "Quick", *options).returncode == 0
    for path in (*(tmp_path / "out").glob("*.vec"), write(tmp_path)):
        command = ["opp_scavetool", "export", "-F", "CSV-R", "-o", "-", path]
        output = subprocess.run(command, env=opp_env, check=True, capture_output=True, text=True).stdout
        theirs = (
            pd.read_csv(io.StringIO(output), dtype=str).query("type == 'vector'").dropna(subset="vectime")
        )
        ours = read_vectors(path).groupby(["module", "name"], observed=True)
        assert len(ours) == len(theirs) >= 3
        for vector in theirs.itertuples():
            samples = ours.get_group((vector.module, vector.name))
            for column, text in (("time", vector.vectime), ("value", vector.vecvalue)):
                expected = [float(word) for word in (text if isinstance(text, str) else "nan").split()]
                assert samples[column].tolist() == pytest.approx(expected, rel=1e-13, nan_ok=True)
