import io
import math
import subprocess

import pandas as pd
import pytest

from rekeysim import RekeysimError, read_histograms, read_parameters, read_statistics
from sca_files import write_run

# The samples are 1, 2, 2 and 7; then 1 with weight 0.5 and 3 with weight 1.5.
RECORDS = """par Net.a label "\\"Zürich, 2\\""
par Net.a gap "exponential(0.5s)"
par Net.a rate 1.5Mbps
attr unit bps
par Net.a hosts 3
statistic Net.a "frame size:histogram"
field count 4
field mean 3
field stddev 2.7080128015453
field min 1
field max 7
field sum 12
field sqrsum 58
attr unit B
bin\t-inf\t0
bin\t0\t1
bin\t2\t2
bin\t4\t1
statistic Net.b load:stats
field count 2
field mean 2.5
field stddev 1.4142135623731
field min 1
field max 3
field weights 2
field weightedSum 5
field sqrSumWeights 2.5
field weightedSqrSum 14
scalar Net.b after 1
attr unit s
"""
READERS = [read_statistics, read_histograms, read_parameters]


def write(folder, records=RECORDS, **run):
    path = write_run(folder, {}, {"keyInterval": 25, "count": 9}, **run)
    path.write_text(path.read_text().replace("attr unit B\n", "attr unit B\n" + records), encoding="utf-8")
    return path


def test_a_statistic_is_one_row(tmp_path):
    frame = read_statistics(write(tmp_path))
    plain, weighted = frame.loc[:, "count":"weighted_sqrsum"].to_numpy().tolist()
    assert plain == pytest.approx([4, 3, math.sqrt(22 / 3), 1, 7, 12, 58, *[math.nan] * 4], nan_ok=True)
    assert weighted[5:] == pytest.approx([math.nan, math.nan, 2, 5, 2.5, 14], nan_ok=True)
    assert frame[["name", "keyInterval", "$count"]].iloc[1].tolist() == ["load:stats", 25, 9]
    assert frame.attrs["units"] == {"keyInterval": "ms", "frame size:histogram": "B"}


def test_a_bin_is_one_row_and_the_outer_bins_are_open(tmp_path):
    bins = read_histograms(write(tmp_path))[["lower", "upper", "value"]].to_numpy().tolist()
    assert bins == [[-math.inf, 0, 0], [0, 2, 1], [2, 4, 2], [4, math.inf, 1]]


def test_a_parameter_keeps_its_text_and_a_quantity_comes_apart(tmp_path):
    frame = read_parameters(write(tmp_path)).query("module == 'Net.a'")
    assert frame["text"].tolist() == ['"Zürich, 2"', "exponential(0.5s)", "1.5Mbps", "3"]
    assert frame["value"].tolist() == pytest.approx([math.nan, math.nan, 1.5, 3], nan_ok=True)
    assert frame["unit"].tolist() == ["", "", "Mbps", ""]


@pytest.mark.parametrize("read", READERS)
def test_rows_stay_with_their_runs_when_some_runs_have_none(tmp_path, read):
    for repetition, records in enumerate(["", RECORDS, "", RECORDS]):
        write(tmp_path, records, repetition=repetition)
    assert read(tmp_path).query("module == 'Net.a'")["repetition"].unique().tolist() == [1, 3]


def test_no_histograms_give_an_empty_frame_with_the_same_columns(tmp_path):
    empty, full = read_histograms(write(tmp_path, "")), read_histograms(write(tmp_path))
    assert empty.empty
    assert empty.dtypes.equals(full.dtypes)


@pytest.mark.parametrize("read", READERS)
def test_a_file_as_people_save_it_reads_the_same_and_a_cut_one_not_at_all(tmp_path, read):
    path = write(tmp_path)
    whole, expected = path.read_bytes(), read(path)
    path.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n").replace(b"field ", b"field\t"))
    assert read(path).equals(expected)
    for end in (whole.index(b"bin\t2"), whole.index("ü".encode()) + 1):
        path.write_bytes(whole[:end])
        with pytest.raises(RekeysimError, match="truncated"):
            read(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bin\t4", "bin\t1", "ascending"),
        ("bin\t4", "bin\tx", "'x' is not a number"),
        ("attr unit s", "field count 1", "follows no 'statistic'"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    text = write(tmp_path / "sound").read_text(encoding="utf-8")
    line = text[: text.index(old)].count("\n") + 1
    with pytest.raises(RekeysimError, match=rf"\.sca:{line}: .*{message}"):
        read_histograms(write(tmp_path, RECORDS.replace(old, new)))


@pytest.mark.inet
def test_opp_scavetool_exports_the_same_records(tmp_path, opp_env):
    path = write(tmp_path)
    command = ["opp_scavetool", "export", "-F", "CSV-R", "-o", "-", path]
    output = subprocess.run(command, env=opp_env, check=True, capture_output=True, text=True).stdout
    theirs = pd.read_csv(io.StringIO(output))

    parameters = theirs.query("type == 'param'").set_index("name")["value"].to_dict()
    assert read_parameters(path).set_index("name")["text"].to_dict() == parameters
    moments = ["count", "mean", "stddev", "min", "max"]
    statistics = theirs.query("type in ('statistic', 'histogram')").sort_values("name")
    assert read_statistics(path)[moments].to_numpy() == pytest.approx(statistics[moments].to_numpy())
    (histogram,) = theirs.query("type == 'histogram'").itertuples()
    bins = read_histograms(path)
    assert bins["lower"].tolist()[1:] == [*map(float, histogram.binedges.split())]
    inner = map(float, histogram.binvalues.split())
    assert bins["value"].tolist() == [histogram.underflows, *inner, histogram.overflows]
