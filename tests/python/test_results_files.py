"""Result files that were edited, compressed or copied on a Mac, and the choice of all metrics."""

import bz2
import codecs
import gzip
import json
import lzma
import re
import shutil
import tracemalloc
import warnings

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rekeysim
from rekeysim._cli import main
from rekeysim._results import vec
from rekeysim._results.tokens import is_quoted
from sca_files import quote, write_run, write_sweep
from sweeps import contents, sweep

pytestmark = pytest.mark.filterwarnings("error:.*(changed since|missing):UserWarning")

EDITED = "a result file has changed since `rekeysim run` wrote it: .*#1"
APPLE_DOUBLE = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \xff"


def traced(folder, *overrides, **options):
    where = "$installedSas==5 && $keyInterval==25"
    return sweep(folder, "--**.vector-recording=true", *overrides, filter=where, **options)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return traced(tmp_path_factory.mktemp("original"))


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def edit_a_digit(folder, suffix):
    (path,) = folder.glob(f"*#1{suffix}")
    line = r"^scalar \S+ goodput " if suffix == ".sca" else r"^\d+\t.*\t"
    text = re.sub(
        rf"({line})(\d)", lambda m: m[1] + str(int(m[2]) % 9 + 1), path.read_text(), count=1, flags=re.M
    )
    path.write_text(text)
    return path


def compress(folder, keep=False):
    for path in [*folder.glob("*.sca"), *folder.glob("*.vec")]:
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        if not keep:
            path.unlink()


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        (".sca", rekeysim.read_scalars),
        (".sca", rekeysim.read_statistics),
        (".sca", rekeysim.read_histograms),
        (".sca", rekeysim.read_parameters),
        (".sca", lambda folder: rekeysim.summarize(folder, metrics="goodput")),
        (".sca", rekeysim.plot),
        (".sca", rekeysim.report),
        (".sca", lambda folder: rekeysim.compare(folder, folder)),
        (".sca", lambda folder: rekeysim.timeline(folder, repetition=1)),
        (".vec", rekeysim.read_vectors),
        (".vec", rekeysim.stream_vectors),
    ],
)
def test_every_reader_warns_once_of_an_edited_digit(copy, suffix, read):
    edit_a_digit(copy, suffix)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        read(copy)
    (warning,) = [each for each in caught if re.match(EDITED, str(each.message))]
    assert warning.category is UserWarning


@pytest.mark.parametrize(
    ("suffix", "command"),
    [(".sca", ["summary"]), (".sca", ["compare", "."]), (".vec", ["timeline", "--repetition", "1"])],
)
def test_commands_warn_of_it_and_go_on(copy, suffix, command, capsys, monkeypatch):
    edit_a_digit(copy, suffix)
    monkeypatch.chdir(copy)
    assert main([*command, "."]) == 0
    assert re.search(f"^warning: {EDITED}", capsys.readouterr().err, re.M)


def test_an_edit_shows_through_a_link_and_through_compression(copy, tmp_path):
    (tmp_path / "link#1.sca").symlink_to(edit_a_digit(copy, ".sca"))
    with pytest.warns(UserWarning, match=EDITED):
        rekeysim.read_scalars(tmp_path / "link#1.sca")
    compress(copy)
    with pytest.warns(UserWarning, match=EDITED):
        rekeysim.read_scalars(copy)


def test_the_advice_mends_an_edited_vector_file(copy):
    edit_a_digit(copy, ".vec").unlink()
    assert len(rekeysim.read_vectors(traced(copy))["run"].unique()) == 3


def test_other_line_ends_and_a_byte_order_mark_are_no_edit(copy, original):
    for path in [*copy.glob("*.sca"), *copy.glob("*.vec")]:
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    for read in (rekeysim.read_scalars, rekeysim.read_vectors):
        assert read(copy).equals(read(original))


def test_a_damaged_journal_stops_no_reader(copy):
    (stem,) = (path.stem for path in copy.glob("*#0.sca"))
    lines = ['["torn', "7", json.dumps([stem, 3]), json.dumps([stem, {".sca": [1]}]), json.dumps([[], {}])]
    with (copy / ".rekeysim" / "done.jsonl").open("a") as journal:
        journal.write("\n" + "\n".join(lines))
    assert rekeysim.read_scalars(copy)["run"].nunique() == 3


@pytest.mark.parametrize("keep", [False, True])
def test_gzip_files_read_as_the_plain_ones(copy, original, keep, monkeypatch):
    monkeypatch.setattr(vec, "BLOCK_BYTES", 4096)
    compress(copy, keep)
    for read in (rekeysim.read_scalars, rekeysim.read_vectors):
        assert read(copy).equals(read(original))
    assert rekeysim.summarize(copy, metrics="goodput")["n"].tolist() == [3]
    assert rekeysim.timeline(next(copy.glob("*#1.vec.gz"))).axes


def test_compressed_results_are_not_mixed_with_another_sweep(copy):
    compress(copy)
    with pytest.raises(rekeysim.RekeysimError, match="different sweep"):
        traced(copy, "--**.link.delay=1ms")
    traced(copy, "--**.link.delay=1ms", move_aside=True)
    assert (len(list(copy.glob("*.gz"))), len(list(copy.parent.glob("copy.old-1/*.gz")))) == (0, 6)


@pytest.mark.parametrize(
    ("suffix", "read"), [(".sca", rekeysim.read_scalars), (".vec", rekeysim.read_vectors)]
)
@pytest.mark.parametrize(
    ("ending", "pack", "cause"),
    [
        (".xz", lzma.compress, "is compressed"),
        (".bz2", bz2.compress, "is compressed"),
        ("", gzip.compress, "is compressed"),
        (".gz", lambda data: gzip.compress(data)[:-20], "cannot unpack"),
        (".gz", lambda data: gzip.compress(data)[:30] + data, "cannot unpack"),
        (".gz", bytes, "cannot unpack"),
    ],
)
def test_other_and_broken_archives_are_named(original, tmp_path, suffix, read, ending, pack, cause):
    path = tmp_path / f"x{suffix}{ending}"
    path.write_bytes(pack(next(original.glob(f"*{suffix}")).read_bytes()))
    with pytest.raises(rekeysim.RekeysimError, match=f"{path.name}.*{cause}"):
        read(path)


def test_the_companion_files_of_macos_are_ignored(copy, original):
    for path in list(copy.glob("Quick*")):
        path.with_name(f"._{path.name}").write_bytes(APPLE_DOUBLE)
    assert rekeysim.read_scalars(copy.glob("*.sca")).equals(rekeysim.read_scalars(original))
    assert rekeysim.read_vectors(copy).equals(rekeysim.read_vectors(original))
    assert contents(original).items() < contents(traced(copy)).items()


def test_a_long_parameter_takes_memory_in_proportion(tmp_path):
    log = "".join(f"{second},1000\\n" for second in range(30_000))
    path = write_run(tmp_path, {"a": 1})
    path.write_text(path.read_text().replace("1400B", quote(f'"{log}"')))
    rekeysim.summarize(write_run(tmp_path / "imports", {"a": 1}))
    tracemalloc.start()
    try:
        rekeysim.summarize(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 15 * path.stat().st_size
    assert rekeysim.read_parameters(path)["text"].tolist() == [f'"{log}"']


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.text('"\\n ', max_size=8))
def test_a_string_is_closed_where_json_closes_it(inside):
    text = f'"{inside}"'
    try:
        is_closed = json.JSONDecoder().raw_decode(text.replace("\\ ", "\\n"))[1] == len(text)
    except ValueError:
        is_closed = False
    assert is_quoted(text) == is_closed


@pytest.mark.parametrize("metrics", ["all", ["all"], ["all", "b"]])
def test_all_means_every_metric_in_python_as_in_the_commands(tmp_path, metrics):
    write_sweep(tmp_path, {"v": [1, 2]}, lambda _, i: {"goodput": i, "b": 2 * i}, repeat=3)
    pd.testing.assert_frame_equal(rekeysim.summarize(tmp_path, metrics=metrics), rekeysim.summarize(tmp_path))
    assert set(rekeysim.compare(tmp_path, tmp_path, metrics=metrics).table["metric"]) == {"goodput", "b"}


def test_figures_take_all_too(tmp_path):
    write_sweep(tmp_path, {"v": [1, 2]}, lambda _, i: {"goodput": i, "b": 2 * i})
    assert main(["plot", str(tmp_path), "--metric", "all"]) == 0
    assert {path.name for path in tmp_path.glob("*.png")} == {"Study-goodput.png", "Study-b.png"}
    assert rekeysim.report(tmp_path, metrics="all").read_text().count("<figure") == 2
    with pytest.raises(rekeysim.RekeysimError, match="cannot show all metrics"):
        rekeysim.plot(tmp_path, "all")
