"""Folders that sweeps have filled: which of them may be read as one study."""

import re

import pytest

from rekeysim import RekeysimError, read_scalars, summarize
from rekeysim._results import pooling
from sca_files import write_run
from sweeps import mine, sweep

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """One repetition in each of the folders a, b and c, whose builds the test chooses."""
    builds = {}
    monkeypatch.setattr(pooling, "model_of", lambda path: builds.get(path.parent.name))
    for repetition, name in enumerate("abc"):
        write_run(tmp_path / name, {"x": repetition}, repetition=repetition)
    return builds


def test_two_builds_of_the_model_are_refused_even_through_links(tmp_path, folders):
    folders.update(b="1111", c="2222")
    (links := tmp_path / ".links").mkdir()
    for path in list(tmp_path.glob("?/*.sca")):
        (links / path.name).symlink_to(path)
    for results in (tmp_path, read_scalars(tmp_path), links):
        with pytest.raises(RekeysimError, match=r"build of the model:\n  1111 in .*\n  2222 in"):
            summarize(results)


def test_one_build_pools_across_folders_and_with_unrecorded_files(tmp_path, folders):
    folders.update(b="1111", c="1111")
    assert summarize(tmp_path)[["n", "mean"]].iloc[0].tolist() == [3, 1]


def test_a_grown_sweep_reads_with_stale_numbers_and_repeated_ids(tmp_path):
    # First v = 10, 20 with repeat = 1; then, in the same second, v = 5, 10, 20 with repeat = 2.
    first = [(10, 0, 0, 1), (20, 0, 1, 1)]
    second = [(5, 0, 0, 2), (5, 1, 1, 2), (10, 1, 3, 2), (20, 1, 5, 2)]
    for v, repetition, number, repeat in first + second:
        scalars = {"x": v + repetition}
        path = write_run(tmp_path, scalars, {"v": v}, repetition=repetition, number=number, repeat=repeat)
        path.write_text(re.sub(r"(12:00:00)-\d+", r"\1-77", path.read_text()))
    assert read_scalars(tmp_path)["run"].nunique() == 6
    assert summarize(tmp_path)[["v", "n", "mean"]].to_numpy().tolist() == [
        [5, 2, 5.5],
        [10, 2, 10.5],
        [20, 2, 20.5],
    ]


def test_a_folder_with_a_damaged_record_is_read_only_alone(tmp_path):
    one, other = (sweep(tmp_path / run, filter=run) for run in "01")
    record = other / ".rekeysim" / "runs.json"
    record.write_bytes(record.read_bytes()[:300])
    with pytest.raises(RekeysimError, match=r"1/\.rekeysim/runs\.json is damaged"):
        summarize([one, other])
    with pytest.warns(UserWarning):
        assert summarize(other)["n"].max() == 1


@pytest.mark.inet
def test_an_edited_data_file_mixes_neither_within_a_folder_nor_between_two(tmp_path):
    def run(drop, sas, folder):
        (tmp_path / "drop.json").write_text(drop)
        lines = ['**.link.dropProbability = readJSON("drop.json")', f"**.installedSas = ${{sas={sas}}}"]
        return mine(tmp_path, *lines, engine="inet", result_dir=tmp_path / folder)

    before = run("0.0", 5, "before")
    with pytest.raises(RekeysimError, match=r"drop\.json changed"):
        run("0.01", 15, "before")
    with pytest.raises(RekeysimError, match=r"contents of drop\.json"):
        summarize([before, run("0.01", 15, "after")])
